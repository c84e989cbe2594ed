"""Drafts that were destroyed or set aside can be listed and restored."""

import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from pando.backend.maintenance.gc import collect
from pando.backend.maintenance.verify import verify
from pando.backend.sibling import copy_drafts
from pando.backend.store.formats import compress
from pando.backend.workspace import draft_copies
from pando.backend.workspace.drafts import Drafts
from support.projects import tree_of, write_files
from support.siblings import mode, run, sibling_of  # noqa: F401

LINES = "one\ntwo\nthree\nfour\n"
FILES = {"a.txt": LINES, "gone.txt": "gone\n"}


def copies(opened):
    return opened.ok("change", action="drafts")["copies"]


def restore(opened, copy_id, **fields):
    return opened.ok("change", action="restore", copyId=copy_id, **fields)


def loss_in(job):
    return next((each["message"] for each in job.get("warnings", ()) if each["code"] == "drafts-destroyed"), None)


@pytest.mark.usefixtures("mode")
def test_a_job_that_destroys_drafts_says_so_and_they_come_back(project, checkout):
    folder = checkout(FILES)
    commit = "git init -q; git add .; git -c user.name=A -c user.email=a@example.invalid commit -qm First"
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    opened = project(folder)
    sibling = write_files(sibling_of(opened), {"a.txt": "mine\n", os.fsdecode(b"new/\xff.bin"): b"\0\1"})
    assert not loss_in(run(opened, "rm gone.txt; ln -s a.txt link; touch run.sh; chmod +x run.sh", by="other"))
    before = tree_of(sibling)

    loss = loss_in(run(opened, "touch own.txt; git checkout -- . && git clean -fd"))
    assert tree_of(sibling) == tree_of(folder)
    newest = copies(opened)[0]
    assert "5 drafts" in loss and f"drafts restore {newest['copyId']}" in loss
    assert (newest["reason"], newest["author"], newest["fileCount"]) == ("job-end", "other", 5)
    told = opened.ok("change", action="drafts", copyId=newest["copyId"], by="other")
    assert "drafts-destroyed" in [notice["kind"] for notice in told["notices"]]
    assert told["files"][1] == {"path": "gone.txt", "kind": "deleted", "byteLength": 0}

    opened.reopen()
    assert restore(opened, newest["copyId"], paths=["new"])["paths"] == ["new/\\xff.bin"]
    assert restore(opened, newest["copyId"])["fileCount"] == 4
    assert (tree_of(sibling_of(opened)), opened.workspace.head) == (before, 1)


def test_drafts_that_are_changed_renamed_or_kept_are_not_destroyed(project):
    opened = project(FILES)
    sibling = write_files(sibling_of(opened), {"a.txt": "mine\n", "b.txt": "b\n"})
    assert not loss_in(run(opened, "echo more >> a.txt; mv b.txt c.txt"))
    job = opened.ok("shell", action="start", command="touch begun; until [[ -e go ]]; do sleep 0.01; done")
    while not (sibling / "begun").exists():
        opened.ok("shell", action="status", jobId=job["jobId"], waitMs=5)
    opened.ok("change", action="keep")
    (sibling / "go").touch()
    assert not loss_in(opened.ok("shell", action="status", jobId=job["jobId"], waitMs=30_000))


@pytest.mark.usefixtures("mode")
def test_restoring_keeps_later_edits_and_the_drafts_that_are_there(project):
    opened = project(FILES)
    opened.ok("edit", file_path="gone.txt", delete=True)
    sibling = write_files(sibling_of(opened), {"a.txt": LINES.replace("four", "4"), "b.txt": "set aside"})
    opened.ok("history", select="1")
    assert [(copy["copyId"], copy["reason"]) for copy in copies(opened)] == [
        ("aside-2", "set-aside"),
        ("1", "head-move"),
    ]
    opened.ok("edit", file_path="a.txt", old_string="one", new_string="1")
    write_files(sibling, {"b.txt": "present", "c.txt": "unrelated"})

    previous = restore(opened, "aside-2")["previousCopyId"]
    texts = [(sibling / name).read_text() for name in ("a.txt", "b.txt", "c.txt")]
    assert texts == ["1\ntwo\nthree\n4\n", "set aside", "unrelated"]
    assert restore(opened, previous)["paths"] == ["b.txt"] and (sibling / "b.txt").read_text() == "present"
    opened.ok("edit", file_path="a.txt", old_string="4", new_string="vier")
    assert restore(opened, "aside-2", paths=["a.txt"])["conflicts"] == ["a.txt"]
    assert "vier\n=======\n4\n" in (sibling / "a.txt").read_text()


def test_a_draft_that_no_copy_has_room_for_is_renamed_before_a_restore(project, monkeypatch):
    monkeypatch.setattr(copy_drafts, "MAX_DRAFT_COPY_BYTES", 10)
    opened = project(FILES)
    sibling = sibling_of(opened)
    run(opened, "echo small > b.txt")
    (sibling / "b.txt").write_text("far too large")
    restore(opened, "1")
    assert sorted(path.read_text() for path in sibling.glob("b.txt*")) == ["far too large", "small\n"]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"copyId": "9"}, "not-found"),
        ({"copyId": "aside-1"}, "not-found"),
        ({"copyId": "1", "paths": ["a.txt"]}, "not-found"),
        ({"copyId": "1", "paths": ["../b.txt"]}, "invalid-request"),
        ({"copyId": "9" * 30}, "invalid-request"),
        ({}, "invalid-request"),
    ],
)
def test_a_restore_of_what_is_not_there_is_refused(project, fields, code):
    opened = project(FILES)
    write_files(sibling_of(opened), {"b.txt": "b"})
    opened.ok("change", action="keep")
    assert opened.refused("change", action="restore", **fields)["code"] == code
    assert opened.workspace.service(Drafts).paths() == []


def test_copies_share_their_bytes_are_bounded_and_are_known_to_gc_and_verify(project, monkeypatch):
    monkeypatch.setattr(draft_copies, "MAX_DRAFT_COPIES", 3)
    now = [datetime.now(UTC)]
    opened = project(FILES, clock=lambda: now[0])
    database = opened.workspace.store.database

    def stored():
        return [copy["copyId"] for copy in copies(opened)], database.value("SELECT count(*) FROM draft_contents")

    run(opened, "true")
    assert stored() == ([], 0)
    run(opened, "echo same | tee b.txt > c.txt")
    run(opened, "touch b.txt")
    assert stored() == (["1"], 1)
    for number in range(4):
        run(opened, f"echo {number} > d.txt")
    collect(opened.workspace)
    assert stored() == (["5", "4", "3"], 4)
    now[0] += timedelta(days=15)
    collect(opened.workspace)
    assert stored() == (["5"], 2)
    monkeypatch.setattr(draft_copies, "MAX_KEPT_DRAFT_BYTES", 1)
    run(opened, "rm d.txt")
    assert stored() == (["6"], 1)

    assert verify(opened.workspace.locations).sound
    database.write("UPDATE draft_contents SET data = ?", compress(b"other"))
    assert "copy of drafts" in verify(opened.workspace.locations).problems[0].message
