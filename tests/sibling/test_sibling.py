"""The sibling follows the head and holds drafts, in both modes."""

import os
import shutil
from dataclasses import replace

import pytest

from pando.backend.model.manifest import Delta
from pando.backend.model.replies.events import HeadMoved
from pando.backend.sibling.fuse.control import missing_for_fuse
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.capture.scan import scan_checkout
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.locations import Locations, project_around
from support.projects import tree_of, write_files
from support.siblings import mode, sibling_of, skip_without  # noqa: F401

FILES = {
    "src/a.ts": "export function one() { return 1; }\n",
    "src/b.ts": 'import { one } from "./a.js";\nexport const two = one() + 1;\n',
    "notes.txt": "notes\n",
    ".gitignore": "dist/\n*.log\n",
}

pytestmark = pytest.mark.usefixtures("mode")


def drafts_of(opened):
    return {each.path: each.content if each.kind == "file" else each.kind for each in drafts(opened).read()}


def drafts(opened):
    return opened.workspace.service(Drafts)


def test_it_shows_the_head_exactly_and_follows_it(project, checkout):
    folder = checkout({**FILES, "run.sh": "#!/bin/sh\n", os.fsdecode(b"odd \xff\n.txt"): b"\xef\xbb\xbfa\r\n"})
    (folder / "run.sh").chmod(0o755)
    (folder / "link").symlink_to("src/a.ts")
    (folder / "empty").mkdir()
    os.link(folder / "notes.txt", folder / "twin.txt")
    opened = project(folder)
    sibling = sibling_of(opened)
    assert sibling == folder.with_name(folder.name + "-pando")
    assert tree_of(sibling) == tree_of(folder)
    assert drafts_of(opened) == {}
    assert project_around(sibling / "src") == folder
    assert not [found for found in scan_checkout(Locations.of(folder.parent)).found if "-pando" in found.path]

    untouched = (sibling / "notes.txt").stat().st_mtime_ns
    for name in ("uno", "ein", "one"):
        (sibling / "built.log").write_text(name)
        opened.rename(opened.text("src/a.ts")[16:19], name)
        assert f"function {name}(" in (sibling / "link").read_text()
        assert (sibling / "src/b.ts").stat().st_mtime_ns > (sibling / "built.log").stat().st_mtime_ns
    opened.ok("history", select="2")
    assert "uno() + 1" in (sibling / "src/b.ts").read_text()
    assert (sibling / "notes.txt").stat().st_mtime_ns == untouched


def test_drafts_are_what_is_not_ignored_and_go_aside_with_their_snapshot(project):
    opened = project(FILES)
    sibling = sibling_of(opened)
    opened.rename("one", "uno")
    write_files(
        sibling,
        {"notes.txt": "NOTES\n", "new/c.txt": "c", "dist/out.js": "", "only/x.log": "", ".a.swp": "", ".env": ""},
    )
    (sibling / "src/b.ts").unlink()
    (sibling / "link").symlink_to("notes.txt")
    expected = {"link": "symlink", "new": "directory", "new/c.txt": b"c", "notes.txt": b"NOTES\n", "src/b.ts": None}
    assert drafts_of(opened) == expected
    assert "4 drafts" in drafts(opened).notices()[0]["message"]

    selected = opened.ok("history", select="1")
    assert "drafts-set-aside" in [notice["kind"] for notice in selected["notices"]]
    assert drafts_of(opened) == {}
    assert (sibling / "notes.txt").read_text() == "notes\n"
    assert not (sibling / "new").exists()

    opened.reopen()
    assert (sibling_of(opened) / "dist/out.js").exists()
    opened.ok("history", select="2")
    assert drafts_of(opened) == expected
    opened.reopen()
    sibling_of(opened)
    assert drafts_of(opened) == expected


def test_a_link_in_place_of_a_folder_is_never_written_through(project):
    opened = project(FILES)
    sibling, before = sibling_of(opened), tree_of(opened.checkout)
    opened.rename("one", "uno")
    shutil.rmtree(sibling / "src")
    (sibling / "src").symlink_to(opened.checkout / "src")
    opened.ok("history", select="1")
    assert not (sibling / "src").is_symlink()
    opened.ok("history", select="2")
    assert drafts_of(opened) == {"src": "symlink", "src/a.ts": None, "src/b.ts": None}
    assert tree_of(opened.checkout) == before


@pytest.mark.parametrize("writes", range(4))
def test_a_move_that_is_cut_short_loses_and_invents_no_draft(project, monkeypatch, writes):
    opened = project(FILES)
    sibling = sibling_of(opened)
    opened.rename("one", "uno")
    (sibling / "second.txt").write_text("2")
    opened.ok("history", select="1")
    write_files(sibling, {"src/a.ts": "// first", "notes.txt": "1"})
    allowed, put = iter(range(writes)), Tree.put

    def put_until_the_disk_fills(*arguments):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")
        return put(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(Tree, "put", put_until_the_disk_fills)
        opened.ok("history", select="2")
        opened.reopen()
    sibling_of(opened)
    assert drafts_of(opened) == {"second.txt": b"2"}
    opened.ok("history", select="1")
    assert drafts_of(opened) == {"notes.txt": b"1", "src/a.ts": b"// first"}


def test_a_folder_that_is_not_ours_is_left_alone(project, checkout):
    folder = checkout(FILES)
    taken = write_files(folder.with_name(folder.name + "-pando"), {"mine.txt": "mine"})
    opened = project(folder)
    assert (sibling_of(opened) / "notes.txt").read_text() == "notes\n"
    opened.rename("one", "uno")
    opened.close()
    assert os.listdir(taken) == ["mine.txt"]


def add_snapshot(workspace, operation, texts):
    """Straight into the store, as if the drafts had been written while an edit was being checked."""
    documents, parent, written = workspace.store.documents, workspace.snapshot(workspace.head), []
    for path, text in texts.items():
        entry = replace(workspace.view().manifest.by_path[path], version_id=documents.allocate_one(), size=len(text))
        documents.add_version(entry.version_id, entry.document_id, text)
        written.append(entry)
    snapshot = replace(parent, id=workspace.store.history.next_id, parent_id=parent.id, operation=operation)
    workspace.store.history.add(snapshot, Delta(tuple(written)), {})


@pytest.mark.parametrize("crashed", [False, True])
def test_new_snapshots_drop_kept_drafts_carry_others_and_overwrite_none(project, crashed):
    opened = project({"kept": "", "collides": "", "carried": ""})
    sibling = write_files(sibling_of(opened), {"kept": "draft", "collides": "draft", "carried": "draft"})
    with opened.workspace.store.database.transaction():
        add_snapshot(opened.workspace, "keep", {"kept": b"draft"})
        add_snapshot(opened.workspace, "edit", {"kept": b"edited", "collides": b"edited"})
    if crashed:
        opened.reopen()
        sibling_of(opened)
    else:
        opened.workspace.events.publish(HeadMoved("3", "tester"))
    assert [(sibling / name).read_text() for name in ("kept", "collides", "carried")] == ["edited", "edited", "draft"]
    opened.ok("history", select="2")
    assert drafts_of(opened) == {"collides": b"draft"}


def test_drafts_survive_a_change_of_mode_and_a_deleted_sibling_is_made_again(project, pando_home, mode):  # noqa: F811
    skip_without(missing_for_fuse())
    opened = project({**FILES, "node_modules/a/index.js": "original"})
    (sibling_of(opened) / "notes.txt").write_text("draft")
    (pando_home / "config.toml").write_text(f'[sibling]\nmode = "{"folder" if mode == "fuse" else "fuse"}"\n')
    opened.reopen()
    sibling = sibling_of(opened)
    assert os.path.ismount(sibling) == (mode == "folder")
    (sibling / "node_modules/a/index.js").write_text("patched")
    assert (opened.view.surroundings.root / "node_modules/a/index.js").read_text() == "original"
    assert drafts_of(opened) == {"notes.txt": b"draft"}
    if mode == "fuse":
        with opened.workspace.service(Sibling).extras.held():
            shutil.rmtree(sibling)
        assert drafts_of(opened) == {}
        assert (sibling_of(opened) / "node_modules/a/index.js").read_text() == "original"
