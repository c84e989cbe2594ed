"""Builds that are judged by the project's own mypy, pyright and basedpyright."""

import subprocess
import sys
import venv

import pytest

from benchmarks.corpora import cached
from pando.backend.languages.checkers.interface import Invocation
from pando.backend.languages.checkers.mypy import Mypy
from support.projects import write_files
from support.reviews import build, commit, edit, errors, person, refusal

PRICES = "def price() -> int:\n    return 1\n"
TOTALS = "from shop.prices import price\n\ntotal: int = price()\n"
OLD = "class Cart: ...\n\n\ncart: int = Cart()\n"


def with_environment(folder, requirement, editable):
    """A .venv that holds this checker, and into which the folder `editable` is installed in place."""

    def download(target):
        subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--target", target, requirement], check=True)

    venv.create(folder / ".venv", symlinks=True)
    (packages,) = folder.glob(".venv/lib/python*/site-packages")
    source = cached(f"{requirement}-{packages.parent.name}", download)
    subprocess.run(["cp", "-R", f"{source}/.", packages], check=True)
    (packages / "shop.pth").write_text(f"{editable}\n")


@pytest.mark.parametrize(
    ("requirement", "config", "code"),
    [
        ("mypy==2.5.0", '[tool.mypy]\nfiles = ["app"]\npretty = true\n', "assignment"),
        ("pyright==1.1.414", '[tool.pyright]\ninclude = ["app"]\n', "reportAssignmentType"),
        ("basedpyright==1.40.2", '[tool.basedpyright]\ninclude = ["app"]\n', "reportAssignmentType"),
    ],
)
def test_a_type_error_in_an_unchanged_dependant(project, tmp_path, requirement, config, code):
    files = {"library/shop/__init__.py": "", "library/shop/py.typed": "", "library/shop/prices.py": PRICES}
    files |= {"server/pyproject.toml": config, "server/app/totals.py": TOTALS, "server/app/old.py": OLD}
    folder = write_files(tmp_path / "project", files)
    with_environment(folder / "server", requirement, folder / "library")
    opened = project(folder)

    # The old error moves and has a new name, and the project does not check its scripts.
    edit(opened, {"server/app/old.py": "\n" + OLD.replace("Cart", "Basket"), "server/script.py": 'n: int = ""\n'})
    built = build(opened)
    assert built["status"] == "passed"
    assert f"{requirement.replace('==', ' ')} (the project's own)" in built["exactCompilerVersions"]

    # The same size as before, and only the editable install leads here.
    edit(opened, {"library/shop/prices.py": "def price() -> str:\n    return''\n"})
    assert errors(opened.refused("change", action="commit", message="x")) == [("server/app/totals.py", 3, code)]


@pytest.mark.parametrize("forced", [False, True])
def test_an_approval_that_merges_is_judged_by_the_projects_checker(project, tmp_path, forced):
    """Pando's own checker has nothing against a call of an untyped function."""
    files = {"mypy.ini": "[mypy]\ndisallow_untyped_calls = True\n", "prices.py": PRICES, "old.py": OLD}
    folder = write_files(tmp_path / "project", files)
    with_environment(folder, "mypy==2.5.0", folder)
    opened = project(folder)
    edit(opened, {"prices.py": PRICES.replace(" -> int", "")} | ({"own.py": OLD} if forced else {}))
    review = commit(opened, force=forced)
    write_files(folder, {"totals.py": TOTALS.replace("shop.", "")})
    assert errors(refusal(opened, review)) == [("totals.py", 3, "no-untyped-call")]
    assert (folder / "prices.py").read_text() == PRICES

    write_files(folder, {"totals.py": "total = 1\n"})
    assert person(opened, "approve", review)["decision"]["merged"]
    assert "int" not in (folder / "prices.py").read_text().partition("\n")[0]


def test_mypy_that_stops_early_gives_no_pass_and_lets_its_repair_in(project, tmp_path):
    files = {"mypy.ini": "[mypy]\n", "broken.py": "def f(:\n", "old.py": OLD}
    folder = write_files(tmp_path / "project", files)
    with_environment(folder, "mypy==2.5.0", folder)
    opened = project(folder)
    edit(opened, {"new.py": "n = 1\n"})
    built = build(opened)
    assert built["status"] == "unchecked" and "mypy stops at an error that the base has too" in built["notes"][0]
    edit(opened, {"broken.py": 'n: int = ""\n'})
    assert errors(build(opened)) == [("broken.py", 1, "assignment")]


def test_a_checker_counts_only_if_it_is_both_used_and_installed(project, tmp_path):
    folder = write_files(tmp_path / "project", {"pyproject.toml": "[tool.pyright]\n", "a.py": "n = 1\n"})
    with_environment(folder, "mypy==2.5.0", folder)
    opened = project(folder)
    edit(opened, {"a.py": 'n: int = ""\n'})
    built = build(opened)
    assert built["status"] == "passed" and len(built["exactCompilerVersions"]) == 1
    assert [note.partition(",")[0] for note in built["notes"]] == ["pyright was not used"]


STRICT = {"pyproject.toml": "[tool.mypy]\nstrict = true\n"}
NO_CONFIG, CONFIG = "--config-file=", "--config-file=pyproject.toml"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (STRICT, [("", CONFIG, ".")]),
        (STRICT | {"scripts/lint.sh": "set -e\nmypy app && ruff check .\n"}, [("", CONFIG, "app")]),
        (
            {"Makefile": "SRC = app\ncheck: mypy\nmypy:\n\t@uv run mypy --strict $(SRC)\n"},
            [("", NO_CONFIG, "--strict", "app")],
        ),
        ({"tox.ini": "[testenv]\ndeps =\n  mypy\ncommands =\n  types: mypy {posargs:app}\n"}, [("", NO_CONFIG, "app")]),
        (
            {"noxfile.py": 'session.install("mypy", "app")\nsession.run("mypy", "-p", "app")\n'},
            [("", NO_CONFIG, "-p", "app")],
        ),
        (
            {"pyproject.toml": '[tool.tox.env.a]\ncommands = [["mypy", "--install-types", "app"]]\n'},
            [("", NO_CONFIG, "app")],
        ),
        ({"setup.sh": "pip install mypy app\n# mypy app\necho mypy app\nmypy gone\n"}, []),
        (
            {
                "api/mypy.ini": "[mypy]\n",
                "api/src/a.py": "",
                ".github/workflows/ci.yml": "  - run: python -m mypy src\n",
            },
            [("api", "--config-file=mypy.ini", "src")],
        ),
    ],
)
def test_mypys_scope_comes_from_the_projects_scripts(project, tmp_path, files, expected):
    installed = {".venv/pyvenv.cfg": "", ".venv/lib/python3.12/site-packages/mypy-1.0.dist-info/METADATA": ""}
    opened = project(write_files(tmp_path / "project", files | installed | {"app/a.py": ""}))
    found = [each for each in Mypy().invocations(opened.view) if isinstance(each, Invocation)]
    assert [(each.folder, *each.commands[0][3 : each.commands[0].index("--no-pretty")]) for each in found] == expected
