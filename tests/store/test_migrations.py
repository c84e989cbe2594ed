"""Migrations are made whole or not at all, and format 1 stays what was released."""

import itertools
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import pytest

from pando.backend.maintenance.relocate import relocate
from pando.backend.maintenance.verify import verify
from pando.backend.pano.board import Board
from pando.backend.pano.database import board_file
from pando.backend.pano.schema import BOARD_SCHEMA
from pando.backend.store.database import StoreDatabase
from pando.backend.store.migrations import Schema
from pando.backend.store.schema import STORE_SCHEMA
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import system_clock
from support.faults.fork_server import KILLED, ForkServer
from support.migrating import migrate
from support.paths import TESTS
from support.release_store import unpack
from support.siblings import output_of, sibling_of

FIRST = ("CREATE TABLE notes (text)", "INSERT INTO notes VALUES ('a')")


def read(path, query, *formats):
    with closing(StoreDatabase(path, Schema("store", formats))) as database:
        return database.rows(query)


def test_steps_of_sql_and_of_python_run_once_and_in_order(tmp_path):
    second = ("ALTER TABLE notes ADD size", lambda connection: connection.execute("UPDATE notes SET size = 1"))
    assert read(tmp_path / "a", "SELECT * FROM notes", FIRST) == [("a",)]
    for _ in range(2):
        assert read(tmp_path / "a", "SELECT * FROM notes", FIRST, second) == [("a", 1)]


def test_a_migration_that_fails_leaves_the_old_format(tmp_path):
    read(tmp_path / "a", "SELECT 1", FIRST)
    with pytest.raises(ZeroDivisionError):
        read(tmp_path / "a", "SELECT 1", FIRST, ("DELETE FROM notes",), (lambda _: 1 / 0,))
    assert read(tmp_path / "a", "SELECT * FROM notes", FIRST) == [("a",)]


@pytest.mark.parametrize(("name", "schema"), [("store.sqlite", STORE_SCHEMA), ("board.sqlite", BOARD_SCHEMA)])
def test_format_1_is_what_was_released(tmp_path, name, schema):
    def described(path):
        with closing(sqlite3.connect(path)) as connection:
            rows = connection.execute("SELECT sql FROM sqlite_master WHERE sql NOT LIKE '%_sqlite_migrations%'")
            return {" ".join(sql.split()) for (sql,) in rows}

    with tarfile.open(TESTS / "releases/0.1.0.tar.gz") as archive:
        member = next(path for path in archive.getnames() if path.endswith(name))
        (tmp_path / "released").write_bytes(archive.extractfile(member).read())
    read(tmp_path / "new", "SELECT 1", schema.formats[0])
    assert described(tmp_path / "new") == described(tmp_path / "released")


def test_drafts_that_a_format_1_store_has_set_aside_come_back_on_main_alone(project, pando_home, tmp_path):
    subprocess.run(["tar", "-xpzf", TESTS / "releases/0.1.0.tar.gz", "-C", pando_home], check=True)
    old, new = Locations(tmp_path / "gone", next(pando_home.glob("workspaces/*"))), Locations.of(tmp_path / "shop")
    assert verify(old).sound
    relocate(old, new)
    opened = project(new.checkout)
    folder = sibling_of(opened)
    opened.ok("history", select="2", fork="ash")
    assert output_of(opened, "test ! -e aside.txt", fork="ash") == ""
    opened.ok("history", select="2")
    assert (folder / "aside.txt").read_text() == "Set aside with snapshot 2.\n"


def test_a_task_of_a_format_1_pano_is_for_anybody_and_can_be_given_to_an_agent(pando_home):
    subprocess.run(["tar", "-xpzf", TESTS / "releases/0.1.0.tar.gz", "-C", pando_home], check=True)
    with closing(sqlite3.connect(board_file(pando_home))) as released:
        assert released.execute("PRAGMA user_version").fetchone() == (1,)
        before = released.execute("SELECT * FROM tasks").fetchall()
    board = Board(pando_home, system_clock)
    with closing(board.database) as database:
        assert database.value("PRAGMA user_version") == 2
        assert [tuple(row) for row in database.rows("SELECT * FROM tasks")] == [(*row, 0, "") for row in before]
        task = board.tasks.whole(1)
        member = board.members.with_id(int(task.workspace_id))
        assert (task.title, task.given_to, [reply.text for reply in task.replies]) == ("Tidy up", [], ["Begun."])
        assert len(board.tasks.newest_for(member, "elm", task.status, 9)) == 1
        board.tasks.give(1, ["ash"], followed=False)
        assert [len(board.tasks.newest_for(member, name, task.status, 9)) for name in ("ash", "elm")] == [1, 0]


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("PRAGMA user_version").fetchone()[0], list(connection.iterdump())


@pytest.mark.skipif(sys.platform != "linux", reason="The fault suite is for Linux")
def test_a_migration_that_is_killed_at_any_statement_leaves_one_format_or_the_other(pando_home, tmp_path):
    unpack("0.1.0", locations := Locations.of(tmp_path / "shop"))
    with ForkServer("support.migrating") as server:
        for path, schema in ((locations.store, STORE_SCHEMA), (board_file(pando_home), BOARD_SCHEMA)):
            released, old = shutil.copy(path, tmp_path / "released"), dump(path)
            migrate(path)
            new = dump(path)
            for step in itertools.count(1):
                shutil.copy(released, path)
                server.die_at(step)
                server.start("support.migrating:main", [path], {}, tmp_path / "log")
                if server.wait() not in KILLED:
                    break
                assert dump(path) == old, step
                migrate(path)
                assert dump(path) == new, step
            assert server.wait() == 0 and dump(path) == new and step > len(schema.formats[1])


def test_a_pano_whose_writer_died_in_mid_commit_is_verified_as_it_was_and_not_touched(pando_home, tmp_path):
    unpack("0.1.0", locations := Locations.of(tmp_path / "shop"))
    dying = """if True:
        import os, sqlite3, sys
        connection = sqlite3.connect(sys.argv[1])
        connection.execute("PRAGMA cache_size = 1")
        connection.execute("UPDATE files SET size = 0, secret = zeroblob(100000)")
        os._exit(0)"""
    before = (board := board_file(pando_home)).read_bytes()
    subprocess.run([sys.executable, "-c", dying, board], check=True)
    assert (torn := board.read_bytes()) != before
    report = verify(locations)
    assert report.sound and report.checked["attachment"] == 1 and board.read_bytes() == torn, report
