"""The folders of several forks share their dependencies, and nothing that is done in one reaches another."""

import os
import sys

import pytest

from pando.backend.model.snapshots import PERSON
from pando.backend.sibling.service import Sibling
from pando.backend.workspace.capture.scan import scan_checkout
from pando.backend.workspace.locations import Locations
from support.environments import SHOP, installers, machine, sh, wheel  # noqa: F401
from support.forks import change, commit
from support.projects import write_files
from support.siblings import mode  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")

PACKAGES = {".gitignore": "node_modules\n", "package.json": "{}", "node_modules/a/lib/index.js": "original"}


def two_forks(opened):
    return opened.workspace, opened.workspace.new_fork("ash", 1)


def location_of(fork):
    return fork.service(Sibling).extras.ready()[0]


def test_closing_one_folder_leaves_the_other_and_capture_takes_neither(project, checkout):
    opened = project(checkout(PACKAGES))
    main, ash = two_forks(opened)
    folders = [location_of(fork).path for fork in (main, ash)]
    assert not [found for found in scan_checkout(Locations.of(opened.checkout.parent)).found if "-pando" in found.path]
    ash.close()
    assert not os.path.ismount(folders[1]) and (folders[0] / "node_modules/a/lib/index.js").read_text() == "original"
    assert location_of(main.on_fork("ash")).path == folders[1]


@pytest.mark.parametrize("moved", ["", "node_modules/a/lib/index.js", "node_modules/a", "node_modules"])
def test_a_package_that_is_written_in_one_folder_stays_as_it_was_in_the_other(project, mode, moved):  # noqa: F811
    opened, path = project(PACKAGES), "node_modules/a/lib/index.js"
    own, other = map(location_of, two_forks(opened))
    assert (own.files / path).samefile(other.files / path) == (mode == "fuse")
    if moved:
        (own.path / moved).rename(own.path / "vendor")
        opened.reopen()
    written = location_of(opened.workspace).path / (path.replace(moved, "vendor") if moved else path)
    written.write_text("patched")
    assert (written.read_text(), (other.files / path).read_text()) == ("patched", "original")


def test_a_lock_file_that_one_fork_rewrites_leaves_the_others_in_agreement(project):
    main, ash = two_forks(project({**PACKAGES, "package-lock.json": '{"lockfileVersion": 2}'}))
    write_files(location_of(ash).path, {"package-lock.json": '{"lockfileVersion": 3}'})
    assert ash.service(Sibling).extras.ready()[1] == ["package-lock.json"]
    ash.service(Sibling).extras.after_job(PERSON, installed=True)
    assert [fork.service(Sibling).extras.ready()[1] for fork in (main, ash)] == [[], []]


@pytest.mark.usefixtures("machine")
def test_each_folder_runs_its_own_python_code_and_packages(project, tmp_path):
    checkout = write_files(tmp_path / "shop", SHOP)
    sh(checkout, "uv sync -q")
    main, ash = two_forks(project(checkout))
    folders = [location_of(fork).path for fork in (main, ash)]
    write_files(folders[1], {"src/shop/__init__.py": SHOP["src/shop/__init__.py"].replace("old", "newer")})
    sh(folders[1], f"UV_LINK_MODE=copy uv pip install -q {wheel(tmp_path, 'extra')}")
    ash.service(Sibling).extras.after_job(PERSON, installed=False)
    ask = ".venv/bin/shop; .venv/bin/python -c 'import extra; print(extra.__file__)' 2> /dev/null || echo none"
    assert sh(folders[0], ask).split() == ["old", "none"] and sh(folders[1], ask).startswith(f"newer\n{folders[1]}/")
    main.select(ash.head, PERSON)
    assert sh(location_of(main).path, ask).startswith(f"old\n{folders[0]}/")


@pytest.mark.usefixtures("machine")
def test_a_forks_environment_is_not_taken_for_the_checkouts(project, checkout, monkeypatch):
    opened = project(checkout({"a.py": "", ".gitignore": ".venv\n"}))
    folder = location_of(two_forks(opened)[1]).path
    sh(folder, f"{sys.executable} -m venv --without-pip .venv")
    monkeypatch.setenv("VIRTUAL_ENV", str(folder / ".venv"))
    workspace = opened.workspace
    assert workspace.dependencies.generations.checkout_environments(scan_checkout(workspace.locations)) == []


@pytest.mark.parametrize("first", ["main", "ash"])
def test_a_forks_own_packages_stay_when_anothers_install_is_approved(project, first):
    opened, second = project({**PACKAGES, "package-lock.json": "{}"}), {"main": "ash", "ash": "main"}[first]
    opened.ok("fork", action="new", name="idle", by=None)

    def run(fork, command):
        return opened.ok("shell", action="run", command=command, by=fork, fork=fork)["text"].split()

    for fork in (first, second):
        module = f"node_modules/of-{fork}"
        run(fork, f"mkdir {module}; echo {{}} > {module}/package.json; echo {fork} > {fork}.txt")
    opened.ok("review-approve", reviewId=commit(opened, first), by=None)
    assert run(second, "ls *.txt") == ["ash.txt", "main.txt"]
    assert run(second, "ls node_modules") == ["a", "of-ash", "of-main"]
    assert run("idle", "ls node_modules") == ["a", f"of-{first}"]
    opened.ok("review-approve", reviewId=commit(opened, second), by=None)
    assert [run(fork, "ls node_modules") for fork in (first, second, "idle")] == [["a", "of-ash", "of-main"]] * 3


@pytest.mark.usefixtures("machine")
def test_two_forks_that_each_install_and_import_a_python_package_both_land(project, tmp_path):
    checkout = write_files(tmp_path / "shop", SHOP)
    sh(checkout, "uv sync -q")
    opened, reviews = project(checkout), []
    for fork in two_forks(opened):
        name = f"of_{fork.fork}"
        sh(location_of(fork).path, f"UV_LINK_MODE=copy uv pip install -q {wheel(tmp_path, name)}")
        fork.service(Sibling).extras.after_job(PERSON, installed=False)
        change(opened, fork.fork, {f"src/shop/{fork.fork}.py": f"import {name}\n\nprint({name}.answer())\n"})
        reviews.append(commit(opened, fork.fork))
    for review in reviews:
        opened.ok("review-approve", reviewId=review, by=None)
    for fork in opened.workspace.open_forks:
        folder = location_of(fork).path
        ask = ".venv/bin/shop; .venv/bin/python -c 'import shop.main, shop.ash; print(shop.__file__)'"
        assert sh(folder, ask).startswith(f"old\n42\n42\n{folder}/")
