"""`pando purge` leaves no copy, and the rest whole. All secrets here are decoys, made by the test."""

import contextlib
import json
import os
import re
import sqlite3
import sys
import zlib

import pytest
import zstandard

from pando.backend.checkout.git_plan import CommitPlan
from pando.backend.host.client import HostClient
from pando.backend.host.launcher import stop_host
from pando.backend.maintenance.purge.run import purge
from pando.backend.maintenance.verify import verify
from pando.backend.model.replies.started import StartedAgent
from pando.backend.review.git_commits import COMMIT_PLAN
from pando.backend.started.conversations import Conversations
from pando.backend.started.roster import Roster
from pando.backend.store import history
from pando.backend.workspace.locations import Locations
from support.processes import pando
from support.projects import write_files
from support.repositories import git, repository
from support.siblings import mode, output_of, sibling_of  # noqa: F401

DECOY = re.compile(rb"decoy\dx9", re.IGNORECASE)
FILES = {
    ".gitignore": "dist\n",
    "conf/keys.ts": 'export const decoy1x9 = "decoy2x9";\n',
    "notes.txt": "one\n",
    "z.ts": "export const z = 1;\n",
}


def files_with_decoys(*folders):
    """By their bytes, and by what is compressed in the store and in git's loose objects."""
    found = []
    for file in (path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink()):
        data = file.read_bytes()
        contents = [data]
        with contextlib.suppress(zlib.error):
            contents.append(zlib.decompress(data))
        for frame in re.finditer(re.escape(b"\x28\xb5\x2f\xfd"), data):
            with contextlib.suppress(zstandard.ZstdError):
                contents.append(zstandard.ZstdDecompressor().decompressobj().decompress(data[frame.start() :]))
        found += [str(file)] if any(map(DECOY.search, contents)) else []
    return found


def test_no_copy_is_left_and_the_rest_is_whole(project, checkout, pando_home, mode, monkeypatch):  # noqa: F811
    monkeypatch.setattr(history, "CHECKPOINT_INTERVAL", 2)
    opened = project(repository(checkout(FILES)))
    locations, notes_id = opened.workspace.locations, opened.entry("notes.txt").document_id
    opened.rename("decoy1x9", "decoy3x9")
    opened.ok("edit", file_path="notes.txt", content="two\n")
    opened.ok("edit", file_path="z.ts", content="export const z = 2;\n")
    opened.ok("grep", pattern="decoy2x9")
    opened.ok("change", action="commit", message="Use decoy2x9 now")
    for path in ("conf/keys.ts", "z.ts"):
        opened.ok("review-comment", reviewId="1", text="Why?", path=path, line=1, by=None)
    work = "echo '// decoy4x9' >> conf/keys.ts; git add conf; git -c user.name=A -c user.email=a@b commit -qm Own; "
    work += "git gc -q; echo '// decoy5x9' >> conf/keys.ts; git add conf; mkdir dist; cp conf/keys.ts dist/a.js; "
    output_of(opened, f"{work} cat conf/keys.ts; cp conf/keys.ts ~/copy; echo mine > dist/b.js; echo draft > new.txt")
    opened.ok("fork", action="new", name="ash", by=None)
    opened.ok(
        "move-entry",
        documentId=str(opened.entry("conf/keys.ts").document_id),
        parentDirectoryId="root",
        name="moved.ts",
        fork="ash",
        by="ash",
    )
    output_of(opened, "true", fork="ash", by="ash")
    opened.close()
    folders = [pando_home, *locations.checkout.parent.glob("*-pando*")]
    assert files_with_decoys(*folders)

    report = purge(locations, ["conf/keys.ts"])
    assert (report.paths, report.quoting) == (["conf/keys.ts", "moved.ts"], [])
    assert files_with_decoys(*folders) == [] and verify(locations).sound

    opened.reopen()
    assert not opened.ok("sync", by=None)["synced"] and "conf/keys.ts" not in opened.view.manifest.by_path
    assert (opened.entry("notes.txt").document_id, opened.text("notes.txt")) == (notes_id, "two\n")
    assert output_of(opened, "cat dist/b.js new.txt; git log -1 --format=%s") == "mine\ndraft\nOwn\n"
    assert not DECOY.search(
        output_of(opened, "git cat-file --batch-all-objects --batch | strings; git log -p").encode()
    )
    review = opened.ok("review-show", reviewId="1", by=None)
    assert [(file["fileId"], file["path"]) for file in review["files"]] == [("1", "notes.txt"), ("2", "z.ts")]
    assert [(each["fileId"], each["path"]) for each in review["comments"]] == [("2", "z.ts")]
    assert review["message"] == "Use [purged] now"
    assert opened.ok("history", include=["effects"])["entries"]
    opened.ok("review-approve", reviewId="1", by=None)
    assert git(opened.checkout, "status", "--short") == " M notes.txt\n M z.ts\n"
    opened.close()
    assert files_with_decoys(*folders) == []


def test_the_persons_marks_stay_with_their_files_and_typed_commands_and_diffs_lose_their_quotations(project):
    names = ("a.txt", "b.txt", "c.txt", "d.txt")
    opened = project({"tsconfig.json": None, **dict.fromkeys(names, "old\n")})
    for name in names:
        opened.ok("edit", file_path=name, content="decoy1x9\nopen the gate\n" if name == "a.txt" else "new\n")
    opened.ok("change", action="commit", message="All")
    opened.ok("review-mark", reviewId="1", rejected=True, parts=["1", "2"], by=None)
    opened.ok("review-look", reviewId="1", fileIds=["1", "4"], viewed=True, by=None)
    opened.ok("pane-remember-command", command="login decoy1x9", terminal=True, by=None)
    opened.workspace.store.database.set_setting(COMMIT_PLAN, CommitPlan([], "Add decoy1x9", None, None, [], []))
    diff = "-old\n+decoy1x9\n+open the gate\n2\topen the gate\nrun -decoy1x9"
    opened.workspace.service(Roster).add(StartedAgent("ash", "scripted", "main", "stopped", "Edit.", "2026-01-01"))
    opened.workspace.service(Conversations).add("ash", "tool", "Edit", detail=diff)
    locations = opened.workspace.locations
    opened.close()

    purge(locations, ["a.txt"])
    assert files_with_decoys(locations.home) == [] and verify(locations).sound

    opened.reopen()
    (entry,) = opened.workspace.service(Conversations).page("ash", 1).entries
    assert entry.detail == "-old\n[purged]\n[purged]\n[purged]\nrun [purged]"
    assert opened.ok("pane-commands", by=None)["commands"] == [{"command": "login [purged]", "terminal": True}]
    marks = [
        (each.get("rejected"), each.get("viewed")) for each in opened.ok("review-show", reviewId="1", by=None)["files"]
    ]
    assert marks == [("wholly", None), (None, None), (None, True)]
    opened.ok("review-approve", reviewId="1", by=None)
    assert [(opened.checkout / name).read_text() for name in names] == ["old\n", "old\n", "new\n", "new\n"]
    opened.ok("edit", file_path="c.txt", content="newer\n")
    opened.ok("change", action="commit", message="More")
    files = opened.ok("review-show", reviewId="2", by=None)["files"]
    assert {each["path"]: each.get("rejected") for each in files} == {"b.txt": "wholly", "c.txt": None}


def test_the_command_asks_and_names_what_stays(checkout):
    files = {
        "tsconfig.json": None,
        "private/a.txt": "PASSWORD=decoy1x9\n",
        "twin.txt": "PASSWORD=decoy1x9\n",
        "b.txt": "",
    }
    folder = checkout(files)
    pando(folder, "log")
    asked = pando(folder, "purge", "private", input="n\n", status=1)
    assert (
        "private/a.txt" in asked.stderr
        and "private/a.txt" in pando(folder, "call", "grep", '{"pattern": "PASS"}').stdout
    )
    for path in ("missing.txt", ".", "../other"):
        pando(folder, "purge", path, "--yes", status=1)
    assert json.loads(pando(folder, "purge", "private", "--yes", "--json").stdout)["copies"] == ["twin.txt"]
    pando(folder, "purge", "twin.txt", "private", "--yes")
    locations = Locations.of(folder)
    assert files_with_decoys(locations.home) == [] and os.path.exists(folder / "private/a.txt")
    with contextlib.closing(sqlite3.connect(locations.store)) as store:
        assert store.execute("PRAGMA freelist_count").fetchone() == (0,)
    write_files(folder, {"private/b.txt": "new\n"})
    assert "nothing new" in pando(folder, "sync").stdout
    pando(folder, "grant", "history", "twin.txt")
    assert json.loads(pando(folder, "sync", "--json").stdout)["changedPaths"] == ["twin.txt"]


@pytest.mark.parametrize("step", ["purge_records", "finish_purge"])
def test_a_purge_that_is_cut_short_is_made_whole_or_not_at_all(step, project, monkeypatch):
    """A file that had only left the fork's folder would be a draft, whose approval deletes it from the checkout."""
    opened = project({"tsconfig.json": None, "keys.txt": "decoy1x9\n", "b.txt": "b\n"})
    write_files(sibling_of(opened), {"draft/keys.txt": "decoy2x9\n"})
    opened.ok("history", annotate="1", title="Has decoy2x9")
    opened.close()
    locations, paths = opened.workspace.locations, ["keys.txt", "draft"]
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(f"pando.backend.maintenance.purge.run.{step}", lambda *_: sys.exit())
        purge(locations, paths)

    with HostClient(locations) as client:
        drafts = set(client.require("sibling", {})["drafts"]) - {"draft"}
    stop_host(locations)
    assert drafts == ({"draft/keys.txt"} if step == "purge_records" else set())
    if drafts:
        purge(locations, paths)
    assert files_with_decoys(locations.home) == [] and verify(locations).sound
