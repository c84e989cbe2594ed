"""Approval against a checkout that has a life of its own: edits, links, git and crashes."""

import os
import signal
import subprocess
import sys

import pytest

from pando.backend.host.client import HostClient
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.locations import Locations
from support.paths import TESTS
from support.processes import eventually
from support.projects import tree_of
from support.reviews import LINES, commit, edit, person, refusal, status
from support.siblings import sibling_of

FILES = {"tsconfig.json": None, "a.txt": LINES, "sub/b.txt": "b\n", ".gitignore": "*.log\n"}


def changed(*numbers):
    return "".join(line.upper() if number in numbers else line for number, line in enumerate(LINES.splitlines(True), 1))


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def hook(folder, name, script):
    (folder / ".git/hooks").mkdir(exist_ok=True)
    (folder / ".git/hooks" / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / ".git/hooks" / name).chmod(0o755)


@pytest.fixture
def repository(checkout, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    folder = checkout(FILES)
    git(folder, "init", "-qb", "main")
    for setting in (("user.name", "Test"), ("user.email", "test@example.invalid")):
        git(folder, "config", *setting)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "First")
    return folder


def test_a_checkout_that_has_moved_on_is_merged(project):
    opened = project(FILES)
    edit(opened, {"a.txt": changed(2), "sub": None})
    review = commit(opened)
    (opened.checkout / "a.txt").write_text(changed(30))
    (opened.checkout / "sub/kept.log").write_text("ignored\n")
    before = tree_of(opened.checkout)
    assert person(opened, "approve", review, dryRun=True)["state"] == "open" and tree_of(opened.checkout) == before
    assert person(opened, "approve", review)["decision"]["merged"]
    assert (opened.checkout / "a.txt").read_text() == changed(2, 30) == opened.text("a.txt")
    assert os.listdir(opened.checkout / "sub") == ["kept.log"]
    assert status(opened) == {} and not opened.ok("divergence", by=None)["diverged"]


def test_a_use_that_was_pulled_since_follows_the_rename(project):
    opened = project({"a.ts": "export const one = 1;\n"})
    opened.rename("one", "uno")
    review = commit(opened)
    (opened.checkout / "b.ts").write_text('import { one } from "./a";\nconsole.log(one);\n')
    person(opened, "approve", review)
    assert (opened.checkout / "b.ts").read_text() == 'import { uno } from "./a";\nconsole.log(uno);\n'


def test_a_merge_that_does_not_compile_needs_force(project):
    opened = project({"a.ts": "export const one = 1;\n"})
    opened.ok("edit", file_path="a.ts", content="export function uno() {}\n")
    review = commit(opened)
    (opened.checkout / "b.ts").write_text('export { one } from "./a";\n')
    (opened.checkout / "c.ts").write_text('export const broken: number = "by the pull alone";\n')
    before = tree_of(opened.checkout)
    refused = opened.refused("review-approve", reviewId=review, by=None)
    assert (refused["code"], [each["path"] for each in refused["places"]]) == ("new-diagnostics", ["b.ts"])
    assert tree_of(opened.checkout) == before
    (opened.checkout / "c.ts").unlink()
    assert [each["path"] for each in person(opened, "approve", review, force=True)["decision"]["warnings"]] == ["b.ts"]
    assert "first at b.ts:1" in str(opened.ok("change", action="status")["notices"])


def test_a_review_that_builds_on_an_approved_one_does_not_conflict_with_it(project):
    opened = project(FILES)
    edit(opened, {"a.txt": changed(2), "new.txt": "one\n"}, by="ada")
    first = commit(opened, by="ada")
    edit(opened, {"a.txt": changed(2, 3), "new.txt": "two\n"})
    second = commit(opened, paths=["."])
    person(opened, "approve", first)
    (opened.checkout / "new.txt").write_text("mine\n")
    assert [each["path"] for each in refusal(opened, second)["conflicts"]] == ["new.txt"]
    (opened.checkout / "new.txt").write_text("one\n")
    person(opened, "approve", second)
    assert [(opened.checkout / name).read_text() for name in ("a.txt", "new.txt")] == [changed(2, 3), "two\n"]
    assert status(opened) == {}


def test_a_git_commit_never_replaces_a_submodule(project, repository):
    git(repository, "init", "-q", "sub")
    opened = project(repository)
    edit(opened, {"sub/b.txt": "changed\n"})
    review, before = commit(opened), tree_of(repository)
    assert "repository in sub" in refusal(opened, review, gitCommit=True)["message"]
    assert tree_of(repository) == before


def test_a_conflict_writes_nothing_and_comes_in_as_marked_drafts(project):
    opened = project(FILES)
    sibling = sibling_of(opened)
    edit(opened, {"a.txt": changed(2), "sub/b.txt": "B\n"})
    review = commit(opened)
    assert opened.refused("review-conflicts", reviewId=review, by=None)["code"] == "invalid-request"
    (opened.checkout / "a.txt").write_text(LINES.replace("line 2\n", "mine\n"))
    before = tree_of(opened.checkout)
    assert [each["path"] for each in refusal(opened, review)["conflicts"]] == ["a.txt"]
    assert person(opened, "conflicts", review)["state"] == "conflicted"
    assert tree_of(opened.checkout) == before and "<<<<<<<" in (sibling / "a.txt").read_text()
    assert opened.refused("change", action="commit", message="x")["code"] == "conflict-markers"
    (sibling / "a.txt").write_text("resolved\n")
    person(opened, "approve", commit(opened))
    assert tree_of(opened.checkout) == tree_of(sibling) and status(opened) == {}


def test_a_review_outlives_a_sync_and_a_move_of_the_head(project):
    opened = project(FILES)
    edit(opened, {"a.txt": changed(2)})
    review = commit(opened)
    (opened.checkout / "a.txt").write_text(changed(20))
    opened.ok("sync", by=None)
    edit(opened, {"a.txt": changed(2, 3, 20)})
    person(opened, "approve", review)
    assert (opened.checkout / "a.txt").read_text() == changed(2, 20) and opened.text("a.txt") == changed(2, 3, 20)

    base = opened.workspace.snapshot(opened.workspace.head).base_id
    review = commit(opened)
    opened.workspace.select(base, PERSON)
    person(opened, "approve", review)
    assert (opened.checkout / "a.txt").read_text() == changed(2, 3, 20) and status(opened) == {}


def test_no_link_is_followed_and_no_ignored_file_replaced(project, tmp_path):
    opened, outside = project(FILES), tmp_path / "outside"
    edit(opened, {"sub/b.txt": "B\n", "a.txt": "A\n"})
    review = commit(opened)
    (opened.checkout / "sub").rename(outside)
    (opened.checkout / "sub").symlink_to(outside)
    assert refusal(opened, review)["code"] == "conflict"
    opened.ok("change", action="revert", all=True)

    for path in ("link.log/new.txt", "mine.log"):
        (opened.checkout / "link.log").unlink(missing_ok=True)
        (opened.checkout / "link.log").symlink_to(outside)
        (opened.checkout / "mine.log").write_text("mine\n")
        before = tree_of(opened.checkout)
        edit(opened, {"a.txt": "A\n", path: "theirs\n"})
        assert refusal(opened, commit(opened, paths=["a.txt", path]))["code"] == "checkout-changed"
        assert tree_of(opened.checkout) == before
    assert {each.name: each.read_text() for each in outside.iterdir()} == {"b.txt": "b\n"}


def test_a_git_commit_has_just_the_review_and_leaves_the_persons_work(project, repository):
    (repository / "a.txt").write_text(changed(20))
    (repository / "staged.txt").write_text("staged\n")
    git(repository, "add", ".")
    (repository / "a.txt").write_text(changed(20, 30))
    opened = project(repository)
    edit(opened, {"a.txt": changed(2, 20, 30), "sub": None, "moved *.txt": "b\n"})
    hook(repository, "commit-msg", 'echo "Hooked" >> "$1"')
    review = commit(opened, "Shout")
    assert refusal(opened, review, gitCommit=True, newBranch="main")["code"] == "git-failed"
    assert refusal(opened, review, gitCommit=True, newBranch="-x")["code"] == "invalid-request"

    made = person(opened, "approve", review, gitCommit=True, newBranch="topic")["decision"]["git"]
    assert made == {"commit": git(repository, "rev-parse", "topic"), "branch": "topic"}
    assert git(repository, "log", "--format=%B", "main..") == "Shout\nHooked"
    assert git(repository, "ls-tree", "-r", "--name-only", "HEAD").splitlines() == [
        ".gitignore",
        "a.txt",
        "moved *.txt",
    ]
    assert [git(repository, "show", name) + "\n" for name in ("HEAD:a.txt", ":a.txt")] == [changed(2), changed(2, 20)]
    assert git(repository, "status", "--short").splitlines() == ["MM a.txt", "A  staged.txt"]
    assert not opened.ok("divergence", by=None)["diverged"]

    edit(opened, {"a.txt": changed(2, 20, 30).replace("LINE 30", "other")})
    assert "cannot be told apart" in refusal(opened, commit(opened), gitCommit=True)["message"]
    edit(opened, {"a.txt": changed(2, 10, 20, 30)})
    hook(repository, "pre-commit", "echo Not today; exit 1")
    index = git(repository, "ls-files", "-s")
    assert "Not today" in person(opened, "approve", commit(opened), gitCommit=True)["decision"]["git"]["error"]
    assert git(repository, "ls-files", "-s") == index and (repository / "a.txt").read_text() == changed(2, 10, 20, 30)


def test_after_a_switch_of_branch_it_asks_first(project, repository):
    opened = project(repository)
    edit(opened, {"a.txt": changed(2)})
    review = commit(opened)
    git(repository, "checkout", "-qb", "other")
    assert [refusal(opened, review)[key] for key in ("code", "baseBranch", "branch")] == [
        "branch-switched",
        "main",
        "other",
    ]
    assert person(opened, "approve", review, anyBranch=True)["state"] == "approved"


def test_killed_at_any_step_the_checkout_is_wholly_old_or_wholly_new(tmp_path):
    command = [sys.executable, "-m", "support.crashing", tmp_path]
    done = subprocess.run(command, cwd=TESTS, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    states = done.stdout.split()
    assert states == sorted(states, reverse=True) and states.count("open") > 15 and "approved" in states


def test_a_host_killed_with_the_files_written_takes_them_back_when_it_starts(project, repository, tmp_path):
    opened, before = project(repository), tree_of(repository)
    edit(opened, {"a.txt": changed(2), "new.txt": "new\n"})
    request = {"reviewId": commit(opened)}
    opened.close()
    reached = tmp_path / "reached"
    hook(repository, "post-checkout", f"touch {reached}; while [ -e {reached} ]; do sleep 0.1; done")
    with HostClient(Locations.of(repository)) as client:
        approving = client.submit("review-approve", request | {"gitCommit": True, "newBranch": "topic"})
        try:
            eventually(reached.exists)
            assert (repository / "new.txt").exists()
            os.kill(client.host_pid, signal.SIGKILL)
        finally:
            reached.unlink(missing_ok=True)
        assert approving.result()["refusal"]["code"] == "host-lost"
    with HostClient(Locations.of(repository)) as client:
        assert client.require("review-show", request)["state"] == "open" and tree_of(repository) == before
