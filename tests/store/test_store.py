"""The store keeps what it is given, and refuses what it cannot read."""

import sqlite3
from contextlib import closing

import pytest

from pando.backend.model.refusal import Refusal
from pando.backend.store.history import CHECKPOINT_INTERVAL
from pando.backend.store.schema import STORE_SCHEMA
from pando.backend.workspace.workspace import Workspace
from support.projects import tree_of


def test_a_store_of_a_newer_format_is_refused_untouched(project):
    opened = project({"a.ts": ""})
    opened.close()
    locations = opened.workspace.locations
    with closing(sqlite3.connect(locations.store)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (STORE_SCHEMA.newest,)
        connection.execute(f"PRAGMA user_version = {STORE_SCHEMA.newest + 1}")
    before = tree_of(locations.folder)
    with pytest.raises(Refusal, match="Pando reads formats up to"):
        Workspace(locations)
    assert tree_of(locations.folder) == before


def test_a_damaged_store_is_refused_untouched(project):
    opened = project({"a.ts": ""})
    opened.close()
    opened.workspace.locations.store.write_bytes(b"not a database" * 500)
    with pytest.raises(Refusal, match="not a database"):
        Workspace(opened.workspace.locations)
    assert opened.workspace.locations.store.read_bytes() == b"not a database" * 500


def test_only_one_writer_opens_a_store(project):
    with pytest.raises(Refusal, match="Another process"):
        Workspace(project({}).workspace.locations)


def test_every_snapshot_of_a_long_branching_history_reads_back(project):
    opened = project({"a.ts": "export const n1 = 1;", "b.ts": "export {};"})
    symbol_id, count = opened.symbol_id("n1"), CHECKPOINT_INTERVAL + 8
    for number in range(2, count + 1):
        if number == count - 2:
            opened.ok("history", select="3")
        opened.ok("rename-symbol-and-refs", symbolId=symbol_id, newName=f"n{number}", compilerCheck=False)
    opened.reopen()
    for number in range(count, 0, -1):
        view = opened.workspace.view(number)
        assert view.content(view.manifest.by_path["a.ts"]) == b"export const n%d = 1;" % number
    assert opened.workspace.snapshot(count - 2).parent_id == 3
    assert [tip["snapshotId"] for tip in opened.ok("history")["branchTips"]] == [str(count), str(count - 3)]

    opened.workspace.store.database.write("DELETE FROM snapshot_data WHERE snapshot_id = 50")
    opened.reopen()
    for number in (50, 51):
        with pytest.raises(Refusal, match="missing from the store"):
            opened.workspace.view(number)


def test_no_id_is_reused_on_any_branch_or_after_a_restart(project):
    opened = project({"a.ts": "const port = 1; export const options = { port };"})
    original = set(opened.source("a.ts").table.ids.tolist())
    created = []
    for name in ("first", "second"):
        opened.ok("history", select="1")
        opened.rename("port", name)
        ids = set(opened.source("a.ts").table.ids.tolist())
        assert original < ids
        created.append(ids - original)
        opened.reopen()
    assert not created[0] & created[1]


def test_a_symbol_has_one_id_whatever_is_indexed_first(project):
    opened = project({"a.d.ts": "interface Merged { a: 1 }", "b.d.ts": "interface Merged { b: 1 }"})
    opened.source("b.d.ts")
    symbol = opened.symbol("Merged", "a.d.ts")
    assert [each.node.source.path for each in symbol.declarations] == ["a.d.ts", "b.d.ts"]
    opened.rename("Merged", "Joined", compilerCheck=False)
    opened.reopen()
    assert opened.symbol("Joined", "b.d.ts").id == symbol.id
