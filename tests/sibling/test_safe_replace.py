"""A move of the head destroys nothing that was written in the sibling, and makes no drafts of derived output."""

import os
import sys

import pytest

from pando.backend.sibling import atomic_rename, safe_replace
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Drafts
from support.projects import write_files
from support.siblings import mode, sibling_of  # noqa: F401

pytestmark = pytest.mark.usefixtures("mode")


def drafts_of(opened):
    return {each.path: each.content for each in opened.workspace.service(Drafts).read()}


def change(opened, path, **request):
    entry = opened.entry(path)
    named = {"documentId": str(entry.document_id), "expectedDocumentVersionId": str(entry.version_id)}
    return opened.ok("write-entry", **named, **(request or {"action": "delete"}))


def rewrite(opened, path, text):
    return change(opened, path, action="replace", text=text)


def create(opened, name, text="head"):
    return opened.ok("write-entry", parentDirectoryId="root", name=name, kind="file", text=text)


def select(opened, snapshot):
    return opened.ok("history", select=str(snapshot))


def rescue_notice(reply):
    return next((each["message"] for each in reply.get("notices", ()) if each["kind"] == "files-rescued"), None)


def test_an_ignored_file_makes_way_for_the_head_s_and_returns(project):
    opened = project({"settings.json": "default", ".gitignore": ""})
    sibling = sibling_of(opened)
    change(opened, "settings.json")
    rewrite(opened, ".gitignore", "settings.json\n")
    (sibling / "settings.json").write_text("mine")
    assert "settings.json is now settings.json.pando-rescued" in rescue_notice(select(opened, 1))
    assert [(sibling / f"settings.json{end}").read_text() for end in ("", ".pando-rescued")] == ["default", "mine"]
    assert drafts_of(opened) == {}
    opened.reopen()
    sibling_of(opened)
    for snapshot in (2, 3):
        assert not rescue_notice(select(opened, snapshot))
        assert (sibling / "settings.json").read_text() == "mine" and drafts_of(opened) == {}
    assert not list(sibling.glob("*rescued*"))


def test_edits_and_returning_drafts_overwrite_no_derived_output(project):
    opened = project({".gitignore": "dist/\n*.log\n", "doc/a.txt": "a"})
    own = {".env": "secret", "dist/deep/out.js": "built", "doc/own.log": "log"}
    sibling = write_files(sibling_of(opened), own)
    assert rescue_notice(create(opened, ".env", "secret")) and rescue_notice(create(opened, "dist"))
    change(opened, "doc/a.txt")
    change(opened, "doc")
    assert rescue_notice(create(opened, "doc")) and drafts_of(opened) == {}
    select(opened, 1)
    assert {path: (sibling / path).read_text() for path in own} == own

    write_files(sibling, {".gitignore": "", "new.log": "draft"})
    for path in ("dist/deep/out.js", "doc/own.log"):
        (sibling / path).unlink()
    select(opened, 2)
    (sibling / "new.log").write_text("output")
    assert rescue_notice(select(opened, 1)) and (sibling / "new.log").read_text() == "draft"
    select(opened, 2)
    assert (sibling / "new.log").read_text() == "output"


def test_what_was_ignored_when_written_stays_derived_output(project):
    opened = project({".gitignore": "", "a.txt": "a"})
    rewrite(opened, ".gitignore", "out/\ntoken.txt\n")
    own = {"out/deep/bundle.txt": "built", "token.txt": "private"}
    sibling = write_files(sibling_of(opened), own)
    for snapshot in (1, 2, 1):
        select(opened, snapshot)
        assert drafts_of(opened) == {} and {path: (sibling / path).read_text() for path in own} == own
    opened.reopen()
    sibling_of(opened)
    assert "keptDrafts" not in rewrite(opened, "a.txt", "b")
    (sibling / "token.txt").write_text("public")
    (sibling / "a.txt").rename(sibling / "out/a.txt")
    assert drafts_of(opened) == {"a.txt": b"", "out": b"", "out/a.txt": b"b", "token.txt": b"public"}


@pytest.mark.parametrize("moment", ["before the first look", "between the looks", "with plain renames"])
def test_a_save_during_a_select_goes_aside_too(project, monkeypatch, moment):
    opened = project({"changed.txt": "1", "drafted.txt": "1"})
    rewrite(opened, "changed.txt", "2")
    sibling = write_files(sibling_of(opened), {"drafted.txt": "early", "new.txt": "early"})
    is_expendable = safe_replace.SafeTree._may_be_destroyed

    def saving_meanwhile(tree, place, path):
        if moment == "before the first look":
            (sibling / path).write_text("later")
        verdict = is_expendable(tree, place, path)
        (sibling / path).write_text("later")
        return verdict

    with monkeypatch.context() as patched:
        patched.setattr(safe_replace.SafeTree, "_may_be_destroyed", saving_meanwhile)
        if moment == "with plain renames":
            patched.setattr(atomic_rename, "_RENAME", None)
        select(opened, 1)
    assert drafts_of(opened) == {}
    select(opened, 2)
    assert drafts_of(opened) == dict.fromkeys(["changed.txt", "drafted.txt", "new.txt"], b"later")


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells that a file is open")
def test_a_draft_that_is_held_open_keeps_its_later_writes(project, monkeypatch):
    monkeypatch.setattr(safe_replace, "_WAIT_SECONDS", 0)
    opened = project({"a.txt": "a"})
    sibling = sibling_of(opened)
    create(opened, "b.txt")
    with open(sibling / "notes.txt", "wb", buffering=0) as held:
        held.write(b"first ")
        notice = rescue_notice(select(opened, 1))
        held.write(b"second")
    (spare,) = sibling.glob("notes.txt*")
    assert spare.name in notice and spare.read_text() == "first second" and drafts_of(opened) == {}


def test_a_move_that_is_cut_short_rescues_once(project, monkeypatch):
    opened = project({".gitignore": "", "a.cfg": "head", "z.txt": "1"})
    sibling = sibling_of(opened)
    change(opened, "a.cfg")
    change(opened, "z.txt")
    rewrite(opened, ".gitignore", "*.cfg\n")
    write_files(sibling, {"a.cfg": "mine", "b.cfg": "mine"})
    put = Tree.put

    def put_until_the_disk_fills(tree, wanted, *rest):
        if wanted.path == "z.txt":
            raise OSError(28, "No space left on device")
        return put(tree, wanted, *rest)

    with monkeypatch.context() as patched:
        patched.setattr(Tree, "put", put_until_the_disk_fills)
        select(opened, 1)
        opened.reopen()
    assert sorted(name for name in os.listdir(sibling_of(opened)) if "rescued" in name) == ["a.cfg.pando-rescued"]
    select(opened, 4)
    assert [(sibling / name).read_text() for name in ("a.cfg", "b.cfg")] == ["mine", "mine"]
    select(opened, 1)
    assert drafts_of(opened) == {}
