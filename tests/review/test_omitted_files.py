"""Ignored and withheld files that came with a change: named, included on request, and never collected."""

import subprocess
import time

import pytest

from support.reviews import commit, edit, person
from support.siblings import output_of, sibling_of

FILES = {
    ".gitignore": "lib/\ndist\nreport\ndata/\n*.log\nbuild/\n",
    "package.json": "{}\n",
    "src/main.js": "export {};\n",
    "src/index.ts": "export {};\n",
    "make.sh": "mkdir -p dist report lib; echo 1 | tee dist/app.js report/index.html lib/index.js run.log\n",
}
ADDING = """mkdir -p src/lib test/fixtures; echo 'export const one = 1;' > src/lib/util.js
echo decoy > test/fixtures/ca.pem; echo 'import "./lib/util.js"; // not dist/app.js' > src/main.js"""


def omitted(reply):
    return {file["path"]: (file["reason"], file["isUsed"]) for file in reply.get("omitted", ())}


def staged(opened, **fields):
    return opened.ok("change", action="commit", message="Add it", **fields)


def test_what_the_agent_added_is_named_and_outlives_gc_but_output_does_not(project):
    opened = project(FILES)
    sibling = sibling_of(opened)
    output_of(opened, ADDING)
    output_of(opened, "sh make.sh")
    # Until the clock that stamps files has passed the job's end.
    time.sleep(0.05)
    (sibling / "src/build").mkdir()
    (sibling / "src/build/by_hand.js").write_text("export {};\n")
    added = {
        "src/lib/util.js": ("ignored", True),
        "src/build/by_hand.js": ("ignored", False),
        "test/fixtures/ca.pem": ("secret", False),
    }
    reply = staged(opened)
    assert omitted(reply) == omitted(person(opened, "show", reply["reviewId"])) == added
    person(opened, "approve", reply["reviewId"])
    assert opened.ok("gc", by=None)["derivedPaths"] == ["dist", "lib", "report", "run.log"]
    assert all((sibling / path).exists() for path in added)
    edit(opened, {"other.txt": "other\n"})
    assert not omitted(staged(opened))


def test_a_scripts_file_that_the_change_uses_is_spared_before_and_after_its_review(project):
    opened = project(FILES | {"scaffold.sh": "mkdir data; echo 1 > data/cases.json\n"})
    output_of(opened, "sh scaffold.sh; echo 'read(\"cases.json\")' > notes.txt")
    assert not opened.ok("gc", by=None)["derivedPaths"]
    person(opened, "approve", commit(opened))
    assert not opened.ok("gc", by=None)["derivedPaths"]


@pytest.mark.parametrize("with_git", [False, True])
def test_included_files_are_approved_and_stay_part_of_the_project(project, checkout, monkeypatch, with_git):
    folder = checkout(FILES)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    setup = "git init -q; git config user.name Test; git config user.email test@example.invalid"
    subprocess.run(f"{setup}; git add .; git commit -qm First", shell=True, cwd=folder, check=True)
    opened = project(folder)
    output_of(opened, ADDING)
    first = commit(opened)
    assert opened.refused("review-include", reviewId=first)["code"] == "not-found"
    assert opened.refused("review-include", reviewId=first, paths=["src/none.js"], by=None)["code"] == "not-found"
    second = person(opened, "include", first, paths=["src/lib"])
    assert second["superseded"] == [first] and second["author"] == "tester"
    assert list(omitted(second)) == ["test/fixtures/ca.pem"]
    third = person(opened, "include", second["reviewId"])
    assert third["fileCount"] == 3 and not omitted(third)
    person(opened, "approve", third["reviewId"], gitCommit=with_git)
    assert (folder / "src/lib/util.js").exists() and (folder / "test/fixtures/ca.pem").read_text() == "decoy\n"
    assert not opened.ok("divergence", by=None)["diverged"] and not opened.ok("change", action="status")["files"]
    tracked = subprocess.run(["git", "ls-files", "src/lib", "test"], cwd=folder, capture_output=True, text=True).stdout
    assert tracked.split() == (["src/lib/util.js", "test/fixtures/ca.pem"] if with_git else [])
    assert output_of(opened, "ls src/lib test/fixtures").split() == ["src/lib:", "util.js", "test/fixtures:", "ca.pem"]


@pytest.mark.parametrize("name", ["util.ts", "util.js"])
def test_a_dropped_fork_and_gc_leave_them(project, pando_home, name):
    opened = project(FILES)
    opened.ok("fork", action="new", name="ash")
    opened.ok("fork", action="switch", name="ash")
    output_of(opened, ADDING.replace("> src/lib/util.js", f"> src/lib/{name}"))
    opened.ok("fork", action="drop", name="ash", by=None)
    opened.ok("gc", by=None)
    assert all(list(pando_home.glob(f"workspaces/*/dropped/*/{path}")) for path in (f"src/lib/{name}", "test/*/ca.pem"))
