"""verify, gc, remove and relocate."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from pando.app.cli import pando as command_line
from pando.backend.attachments.staged_files import Stage
from pando.backend.host.client import HostClient
from pando.backend.maintenance.verify import verify
from pando.backend.model.refusal import Refusal
from pando.backend.sibling.placement import Placement
from pando.backend.store import history
from pando.backend.store.formats import compress
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace
from support.faults.machine import assert_nothing_is_left
from support.projects import tree_of, write_files
from support.reviews import commit, edit, status
from support.siblings import mode, output_of, run, sibling_of  # noqa: F401

FILES = {
    "a.ts": "export const one = 1;\n",
    "b.ts": 'import { one } from "./a";\nconsole.log(one + 1);\n',
    "n.txt": "n\n",
}
_OF_A = "(SELECT min(version_id) FROM trees)"
DAMAGE = {
    "UPDATE blobs SET data = substr(data, 1, length(data) - 1) WHERE id = 1": "contents: The bytes of a.ts",
    f"UPDATE blobs SET data = x'{compress(b'export const one = 2;' + bytes([10])).hex()}' WHERE id = 1": "contents:",
    "UPDATE versions SET blob_id = 3 WHERE blob_id = 1": "contents: The bytes of a.ts",
    "DELETE FROM versions WHERE blob_id = 3": "contents: The bytes of n.txt",
    "DELETE FROM blobs WHERE id = 3": "sqlite: The store has a row of versions",
    f"UPDATE trees SET data = (SELECT data FROM trees ORDER BY rowid DESC) WHERE rowid = {_OF_A}": "not match",
    f"UPDATE trees SET data = 'x' WHERE version_id = {_OF_A}": "trees: The tree of a.ts",
    "DELETE FROM node_runs": "their IDs do not lead to",
    "UPDATE settings SET value = '2' WHERE key = 'next-id'": "history: The counter of IDs",
    "DELETE FROM heads": "history: The head is no snapshot",
    "DELETE FROM snapshots WHERE id = 2": "history: Snapshot 2 is missing",
    "UPDATE snapshots SET parent_id = 3 WHERE id = 2": "history: Snapshot 2 has an impossible parent",
    "UPDATE snapshot_data SET delta = 'x' WHERE snapshot_id = 2": "history: Snapshot 2 cannot be read",
    "UPDATE snapshot_data SET checkpoint = (SELECT max(checkpoint) FROM snapshot_data)": "history: The list of files",
    "UPDATE snapshot_data SET receipt = x'00'": "records: A record of snapshot_data",
    "UPDATE drafts SET content = x'00'": "records: A record of drafts",
    "UPDATE facts SET data = x'00'": "records: A record of facts",
    "UPDATE reviews SET staged = '{'": "records: A record of reviews",
    "DELETE FROM settings WHERE key = 'dependencies-1'": "dependencies: The record of generation 1",
    "DROP TABLE results": "records: A record of results",
}


def pando(project, *arguments, status=0, answer=None):
    """What it prints, or the refusal. It runs in this process, which is quicker."""
    done = CliRunner().invoke(command_line, ["-C", str(project), *map(str, arguments)], input=answer)
    assert done.exit_code == status, (done.output, done.exception)
    assert isinstance(done.exception, Refusal | SystemExit | None), done.exception
    return done.exception if isinstance(done.exception, Refusal) else done.output


def problems(locations):
    return "\n".join(f"{each.check}: {each.message}" for each in verify(locations).problems)


def test_verify_finds_each_kind_of_damage_and_changes_nothing(project, monkeypatch):
    monkeypatch.setattr(history, "CHECKPOINT_INTERVAL", 2)
    opened = project(FILES)
    opened.rename("one", "two")
    edit(opened, {"n.txt": "changed\n"})
    commit(opened)
    opened.ok("delete-symbol-and-refs", symbolIds=[opened.symbol_id("two")])
    opened.workspace.service(Drafts).set_aside(2, [Draft("d.txt", "file", 0o644, b"draft")])
    opened.ok("pano", action="save", payload={"title": "Plan", "markdown": "Text"})
    locations = opened.workspace.locations
    assert opened.view.incomplete and "is sound: checked 4 snapshots" in pando(opened.checkout, "verify")
    opened.close()
    whole = locations.store.read_bytes()

    def put(content):
        for each in locations.folder.glob("store.sqlite-*"):
            each.unlink()
        locations.store.write_bytes(content)

    for statement, expected in DAMAGE.items():
        put(whole)
        with contextlib.closing(sqlite3.connect(locations.store, isolation_level=None)) as connection:
            connection.execute(statement)
        assert expected in problems(locations), statement
    for damaged in (b"x" * 16 + whole[16:], whole[:-4096], whole[:16384] + bytes(4096) + whole[20480:], b""):
        put(damaged)
        assert "sqlite: " in problems(locations) and locations.store.read_bytes() == damaged
    assert "pando export" in pando(opened.checkout, "verify", status=1)
    with pytest.raises(Refusal, match="missing or empty"):
        Workspace(locations)

    put(whole)
    monkeypatch.setenv("PANDO_TSC", "/nonexistent")
    report = json.loads(pando(opened.checkout, "verify", "--json"))
    assert report["sound"] and "not held against their bytes" in report["gaps"][0]
    (locations.home / "pano/board.sqlite").write_bytes(b"x" * 5000)
    assert "sqlite: The Pano" in problems(locations)


def test_verify_finds_lost_attachments_and_ways_into_the_checkout(project, tmp_path):
    opened = project(FILES | {".gitignore": "node_modules\n", "node_modules/dep/index.js": "1\n"})
    opened.workspace.dependencies.wait()
    sibling_of(opened)
    opened.workspace.service(Stage).add(opened.checkout / "n.txt", "notes.txt")
    picture = {"filename": "a.txt", "mimeType": "text/plain", "data": "YWJj"}
    opened.ok("pano", action="save", payload={"title": "Plan", "markdown": "[a](a.txt)", "files": [picture]})
    locations = opened.workspace.locations
    opened.close()
    checked = verify(locations).checked
    assert not problems(locations) and (checked["folder"], checked["generation"], checked["attachment"]) == (1, 1, 2)

    copy, folder = locations.folder / "dependencies/1", Placement(locations).files()
    for root, path in ((folder, "a.ts"), (copy, "node_modules/dep/index.js")):
        (root / path).unlink()
        os.link(opened.checkout / path, root / path)
    (copy / "node_modules/own").symlink_to(opened.checkout)
    (locations.folder / "annex/stage/notes.txt").unlink()
    next(locations.home.glob("pano/u-*/*/*")).write_text("a")
    kinds = sorted(each.check for each in verify(locations).problems)
    assert kinds == ["attachments", "attachments", "dependencies", "dependencies", "folders"]


def test_what_a_damaged_store_still_holds_can_be_exported(project, tmp_path):
    opened = project(FILES)
    locations = opened.workspace.locations
    opened.close()
    with contextlib.closing(sqlite3.connect(locations.store, isolation_level=None)) as connection:
        connection.execute("UPDATE blobs SET data = 'x' WHERE id = 1")
    refusal = pando(opened.checkout, "export", tmp_path / "out", status=1)
    assert "a.ts" in refusal.message and "--skip-damaged" in refusal.hint and not (tmp_path / "out").exists()
    said = pando(opened.checkout, "export", tmp_path / "out", "--skip-damaged")
    assert "Wrote 3 files" in said and "Left out 1 damaged file: a.ts." in said
    written = {each.name: each.read_text() for each in (tmp_path / "out").iterdir()}
    assert sorted(written) == ["b.ts", "n.txt", "tsconfig.json"] and written["b.ts"] == FILES["b.ts"]
    pando(opened.checkout, "stop")


@pytest.mark.parametrize("deleted", ["store.sqlite*", "store.sqlite-wal"])
def test_nothing_is_acknowledged_once_the_store_is_deleted(project, tmp_path, deleted):
    opened = project(FILES)
    opened.rename("one", "two")
    symbol_id, locations = opened.symbol_id("two"), opened.workspace.locations
    for file in locations.folder.glob(deleted):
        file.unlink()
    refusal = opened.refused("rename-symbol-and-refs", symbolId=symbol_id, newName="three")
    assert refusal["code"] == "store-unavailable" and "pando export" in refusal["hint"]
    opened.ok("export", folder=str(tmp_path / "out"), by=None)
    assert (tmp_path / "out/a.ts").read_text() == "export const two = 1;\n"
    for name in () if locations.store.exists() else ("verify", "gc"):
        assert "missing or empty" in pando(opened.checkout, name, status=1).message


def test_none_of_them_captures_a_project(checkout, pando_home):
    folder = checkout(FILES)
    for name in ("verify", "gc", "remove"):
        assert "has no workspace" in pando(folder, name, status=1).message
    assert not list(pando_home.iterdir())


def test_gc_frees_what_can_be_made_again_and_nothing_else(project, mode):  # noqa: F811
    package = {"node_modules/dep/package.json": "{}", "generated/client.js": "seeded"}
    opened = project(FILES | package | {".gitignore": "dist\ngenerated\nnode_modules\n.env\n", "package.json": "{}"})
    folder, sibling = opened.workspace.locations.folder, sibling_of(opened)
    opened.workspace.indexer.index_head()
    uses = {"queries": [{"key": "k", "select": "relationships", "scope": {"files": ["**"]}}], "snapshot": "1"}
    search = {"queries": [{"key": "k", "select": "text-matches", "scope": {"files": ["**"]}, "ftsQuery": "console"}]}
    old_uses, found = opened.ok("browse-code", uses)["results"], opened.ok("browse-code", search)["results"]
    old_job = run(opened, "seq 1000; cp -r node_modules/dep node_modules/new; mkdir dist; seq 1000 > dist/out")
    write_files(opened.checkout, {"node_modules/pulled/package.json": "{}"})
    opened.ok("sync", by=None)
    write_files(sibling_of(opened), {"draft.txt": "mine\n", ".env": "secret"})
    for path in (folder / "jobs/output" / old_job["jobId"]).glob("**/*"), folder.glob("jobs/output/*"):
        for each in path:
            os.utime(each, (0, 0))
    running = opened.ok("shell", action="start", command="echo new; sleep 60")
    before = tree_of(sibling)

    first = opened.ok("gc", by=None)
    assert "A job is running" in first["skipped"][0] and tree_of(sibling) == before
    assert first["freed"]["jobOutput"] == 2 * 3893 and first["freed"]["caches"] and not list(folder.glob("text-index*"))
    opened.ok("shell", action="cancel", jobId=running["jobId"])
    second = opened.ok("gc", by=None)

    assert second["derivedPaths"] == ["dist"] and second["freed"]["derivedOutput"] == 3893 and not second["skipped"]
    assert second["freed"]["dependencies"] and os.listdir(folder / "dependencies") == ["3"]
    freed = ("dist", ".pando~packages-2")
    assert tree_of(sibling) == {path: held for path, held in before.items() if not path.startswith(freed)}
    assert status(opened) == {"draft.txt": "added"} and (sibling / "node_modules/pulled/package.json").exists()
    assert "no longer kept" in opened.refused("shell", action="read", jobId=old_job["jobId"])["message"]
    opened.ok("shell", action="read", jobId=running["jobId"])
    assert old_uses[0]["items"] and opened.ok("browse-code", uses)["results"] == old_uses
    assert found[0]["items"] and opened.ok("browse-code", search)["results"] == found
    opened.ok("history", select="1")
    assert output_of(opened, "cat a.ts node_modules/dep/package.json") == FILES["a.ts"] + "{}"
    assert verify(opened.workspace.locations).sound


def test_remove_asks_waits_for_users_and_leaves_only_the_checkout(checkout, mode, tmp_path, pando_home):  # noqa: F811
    folder = checkout(FILES)
    locations, before = Locations.of(folder), tree_of(folder)
    with HostClient(locations, "helper") as agent, HostClient(locations) as person:
        sibling = Path(person.require("sibling", {})["path"])
        (sibling / "way-out").symlink_to(folder)
        person.close()
        agent.require("history", {})
        assert "in use by helper" in pando(folder, "remove", "--yes", status=1).message
    assert "1 snapshot" in pando(folder, "remove", status=1, answer="n\n") and locations.store.exists()
    if mode == "fuse":
        os.kill(agent.host_pid, signal.SIGKILL)

    assert "Removed" in pando(folder, "remove", answer="y\n")

    assert tree_of(folder) == before and list(tmp_path.iterdir()) == [folder]
    assert not list(pando_home.glob("workspaces/*")) and not locations.socket.exists()
    assert_nothing_is_left(tmp_path)


def test_a_moved_checkout_is_recognised_and_takes_its_workspace_along(project, checkout, pando_home, tmp_path):
    (pando_home / "config.toml").write_text('[sibling]\nmode = "folder"\n')
    old, new, copy = checkout(FILES), tmp_path / "moved", tmp_path / "copy"
    author = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "First"]):
        subprocess.run(["git", "-C", old, *arguments], check=True)
    opened = project(old)
    opened.rename("one", "two")
    review = commit(opened)
    (sibling_of(opened) / "draft.txt").write_text("mine\n")
    task = opened.ok("task", action="create", payload={"title": "Do it", "workspace": old.name}, by=None)
    shutil.copytree(old, copy)
    assert "still there" in pando(copy, "relocate", old, status=1).message
    old.rename(new)

    for tool, arguments in (("sync", {}), ("review-approve", {"reviewId": review})):
        assert "moved or deleted" in opened.refused(tool, arguments, by=None)["message"]
    assert opened.rename("two", "three")["semanticStatus"] == "checked" and not old.exists()
    opened.close()
    refusal = pando(new, "log", status=1)
    assert refusal.code == "checkout-moved" and str(old) in refusal.message and "relocate" in refusal.hint
    pando(copy, "relocate", "--fresh")
    assert "capture" in pando(copy, "log")
    pando(new, "relocate")

    opened = project(new)
    assert "three" in opened.text("a.ts") and status(opened)["draft.txt"] == "added"
    assert opened.ok("task", action="list")["tasks"][0]["id"] == task["id"]
    assert "First" in output_of(opened, "git log")
    opened.ok("review-approve", reviewId=review, by=None)
    assert "two" in (new / "a.ts").read_text()
    assert not old.with_name(f"{old.name}-pando").exists()
