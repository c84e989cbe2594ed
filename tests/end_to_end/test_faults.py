"""A slice of the fault suite, and the faults that need no dice."""

import contextlib
import json
import os
import random
import signal
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pando.backend.host.client import HostClient
from pando.backend.host.gc import run_gc
from pando.backend.host.launcher import stop_host
from pando.backend.maintenance.verify import verify
from pando.backend.model.limits import MAX_FILE_BYTES, MAX_LINE_MARKS, MAX_NESTING
from pando.backend.model.refusal import Refusal
from pando.backend.sibling.placement import Placement
from pando.backend.store import history
from pando.backend.store.database import StoreDatabase
from pando.backend.tools.registry import all_tools
from pando.backend.workspace.locations import Locations
from support.faults import fork_phases, phases
from support.faults.crowd import crowd, directly
from support.faults.machine import Disk, assert_nothing_is_left, compilers_stopped, has_unread_input
from support.faults.requests import Bombardment
from support.faults.strikes import HostKill
from support.faults.trial import Trial, host_server
from support.guide_project import FILES
from support.processes import eventually
from support.projects import write_files
from support.reviews import commit, edit
from support.siblings import sibling_of, skip_without
from support.workstation import asynchronous

NOTE = {"parentDirectoryId": "root", "name": "note.txt", "kind": "file", "text": "kept"}


@pytest.fixture
def disk(tmp_path):
    with Disk(tmp_path / "disk") as small:
        skip_without(small.why_not)
        yield small


def test_a_kill_of_the_host_in_each_phase_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PANDO_HOME", str(tmp_path / "home"))
    fault = HostKill(capture=60, edits=40, select=30, sync=30, commit=30, approval=60, fork=40, merge=40, drop=40)
    life = (phases.capture, phases.edits, phases.select, phases.sync, phases.review, fork_phases.forks)
    with host_server() as server:
        Trial(tmp_path / "home", tmp_path / "project", tmp_path, random.Random(1), fault, server).run(life)
    assert any(outcome == "host-lost" for _, outcome in fault.outcomes)
    assert_nothing_is_left(tmp_path)


def test_a_compiler_that_is_killed_in_mid_call_is_replaced(project):
    opened = project(FILES)
    opened.rename("getUser", "findUser")
    with ThreadPoolExecutor() as pool, compilers_stopped(os.getpid()) as compilers:
        renaming = pool.submit(opened.rename, "findUser", "loadUser")
        eventually(lambda: any(map(has_unread_input, compilers)))
        for process_id in compilers:
            os.kill(process_id, signal.SIGKILL)
    assert renaming.result()["semanticStatus"] == "checked"
    assert "loadUser(1)" in opened.text("src/main.ts") and verify(opened.workspace.locations).sound


def test_a_read_only_or_full_disk_is_named_and_can_be_verified_and_freed(disk, checkout):
    locations = Locations.of(checkout({"tsconfig.json": None, "a.txt": "a"}), disk.folder / "home")
    try:
        with HostClient(locations) as client:
            client.require("write-entry", NOTE)
        stop_host(locations)
        write_files(locations.folder, {"jobs/output/old/both": bytes(2_000_000)})
        with disk.read_only(), HostClient(locations) as client:
            assert "Read-only file system" in client.call("history", {})["refusal"]["message"]
            with pytest.raises(Refusal, match="is read-only"):
                StoreDatabase(locations.store)
            assert verify(locations).checked["snapshot"] == 2
        with disk.full():
            with HostClient(locations) as client:
                refusal = client.call("write-entry", NOTE | {"name": "more.txt"})["refusal"]
            assert refusal["code"] == "store-unavailable" and "room" in refusal["hint"]
            assert verify(locations).sound
            assert run_gc(locations).freed["jobOutput"] == 2_000_000
        assert verify(locations).checked["snapshot"] == 2
    finally:
        stop_host(locations)


@asynchronous
async def test_eight_agents_and_the_workstation_start_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("PANDO_HOME", str(tmp_path / "home"))
    assert await crowd(tmp_path / "project", directly, agents=8, rounds=1) == 17
    assert_nothing_is_left(tmp_path)


def test_generated_requests_never_give_an_internal_error(project):
    bombardment = Bombardment(project(FILES), random.Random(1))
    bombardment.run(200)
    assert not bombardment.failures, "\n\n".join(bombardment.failures)
    assert bombardment.sent.keys() == all_tools().keys() and bombardment.accepted.total() > 50


def test_damaged_rows_are_refused_with_a_way_on(project):
    opened = project({"a.ts": "export const one = 1;", "b.txt": "b"})
    symbol_id, document_id = opened.symbol_id("one"), str(opened.entry("b.txt").document_id)
    opened.close()
    with contextlib.closing(sqlite3.connect(opened.workspace.locations.store, isolation_level=None)) as connection:
        connection.executescript("UPDATE trees SET data = x'00'; DELETE FROM blobs WHERE id = 2")
    opened.reopen()
    assert "pando verify" in opened.refused("read-entry", documentId=document_id)["hint"]
    assert "pando verify" in opened.refused("rename-symbol-and-refs", symbolId=symbol_id, newName="two")["hint"]


def test_a_commit_that_fails_leaves_nothing_in_memory(project, monkeypatch):
    """The second snapshot of a series reads the first's manifest, which must not outlive their transaction."""
    monkeypatch.setattr(history, "CHECKPOINT_INTERVAL", 1)
    opened = project({"tsconfig.json": None, "a.txt": "a"})
    (draft := sibling_of(opened) / "draft.txt").write_text("draft")
    database = opened.workspace.store.database
    database.rows("CREATE TEMP TRIGGER t BEFORE INSERT ON snapshots WHEN new.id = 3 BEGIN SELECT abs(1 << 63); END")
    assert opened.refused("write-entry", NOTE)["code"] == "store-unavailable"
    database.rows("DROP TRIGGER t")
    draft.unlink()
    opened.ok("write-entry", NOTE)
    assert list(opened.view.manifest.by_path) == ["a.txt", "note.txt"]


def test_a_folder_that_was_not_yet_marked_at_a_crash_does_not_block_the_siblings_place(tmp_path, monkeypatch):
    placement = Placement(Locations.of(tmp_path / "shop"))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("pando.backend.sibling.placement.put_mark", lambda *_: sys.exit())
        patch.setattr("shutil.rmtree", lambda *_, **__: None)
        placement.make_files(placement.beside)
    placement.make_files(placement.beside)
    assert placement.files() == placement.beside and os.listdir(tmp_path) == ["shop-pando"]


def test_extreme_files_are_kept_exactly_and_hold_nothing_up(project, checkout):
    def nested(depth):
        return f"export const deep = {'(' * depth}1{')' * depth};\n"

    files = {
        "a.ts": 'import f from "./bundle";\nimport deep from "./deeper";\nexport const one = f(deep);\n',
        "deep.ts": nested(MAX_NESTING),
        "deeper.ts": nested(MAX_NESTING + 1),
        "prose.ts": f"export const faces = {json.dumps(':(' * 2 * MAX_LINE_MARKS)};\n",
        "bundle.js": "f(a,b);" * (MAX_LINE_MARKS // 3),
        "huge.bin": b"",
    }
    os.truncate((folder := checkout(files)) / "huge.bin", MAX_FILE_BYTES + 1)
    opened = project(folder)
    reasons = {entry.path: entry.opaque_reason for entry in opened.view.manifest.unmanaged_source}
    assert reasons.keys() == {"bundle.js", "deeper.ts"} and "minified" in reasons["bundle.js"]
    assert opened.text("bundle.js") == files["bundle.js"]
    assert "larger than" in opened.workspace.store.history.receipt(1)["skipped"][0]["reason"]
    problems = opened.ok("browse-code", queries=[{"key": "all", "select": "diagnostics"}])["results"][0]
    assert problems["outcome"] == "ok" and problems["items"] == []
    assert opened.rename("deep", "shallow", at="deep.ts")["semanticStatus"] == "checked"
    edit(opened, {"deep.ts": nested(MAX_NESTING - 1)})
    commit(opened)
    with pytest.raises(Refusal, match="nest more than"):
        opened.source("deeper.ts")
