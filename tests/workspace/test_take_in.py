"""Files that were stored as bytes become source when the workspace is opened, and headers become C."""

import gzip
import sqlite3
from contextlib import closing

import pytest

from pando.backend.languages import registry
from pando.backend.languages.recognition import Recogniser
from pando.backend.maintenance.verify import verify
from pando.backend.store import history
from pando.backend.store.formats import unpack_delta, unpack_table
from pando.backend.workspace.locations import Locations
from support.forks import change, text_of
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.projects import Project, write_files
from support.reviews import edit, person
from support.siblings import sibling_of
from support.store_of_bytes import DRAFTED, FILES, GO, REVIEWED, STORE


def rows(locations, query):
    with closing(sqlite3.connect(locations.store)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture
def released(tmp_path):
    locations = Locations.of(write_files(tmp_path / "shop", FILES))
    locations.folder.mkdir(parents=True)
    locations.store.write_bytes(gzip.decompress(STORE.read_bytes()))
    return locations


def test_a_released_store_is_read_as_source_and_stays_as_it_was(released):
    stored = rows(released, "SELECT * FROM snapshot_data ORDER BY 1")
    captured = {entry.path: entry for entry in unpack_delta(stored[0][2]).written}
    assert rows(released, "PRAGMA user_version") == [(1,)] and captured["shop.go"].language is None
    ((header,),) = rows(released, f"SELECT data FROM trees WHERE version_id = {captured['shop.h'].version_id}")

    with closing(Project(released.checkout)) as opened:
        first = opened.workspace.view(1)
        assert {each.path: (each.document_id, each.language) for each in first.manifest} == {
            path: (entry.document_id, {"wide.go": None, "lib.rs": "rust"}.get(path, "go" if "go" in path else "c"))
            for path, entry in captured.items()
        }
        assert "UTF-16" in opened.entry("wide.go").opaque_reason and "renamed" in opened.entry("odd.rs").opaque_reason
        assert [each["path"] for each in opened.ok("change", action="status")["files"]] == ["odd.rs"]
        as_c = opened.source("shop.h")
        assert as_c.language == "c" and set(as_c.table.ids.tolist()) <= set(unpack_table(header).ids.tolist())
        total = opened.symbol_id("Total")

        opened.ok("history", select="2")
        assert (sibling_of(opened) / "shop.go").read_text() == DRAFTED
        assert opened.symbol_id("Total") == total and opened.symbol_id("Tax")
        assert_facts_match_fresh_ones(opened.view)
        assert person(opened, "approve", "1")["state"] == "approved"
        assert (released.checkout / "shop.go").read_text() == REVIEWED
        opened.ok("change", action="keep")
        assert (opened.text("shop.go"), opened.symbol_id("Total")) == (DRAFTED, total)
        assert_trees_match_a_fresh_parse(opened.view)

    assert rows(released, "SELECT * FROM snapshot_data ORDER BY 1")[: len(stored)] == stored
    assert verify(released).sound
    with closing(Project(released.checkout)) as again:
        assert again.symbol_id("Total") == total


def test_forks_that_changed_the_bytes_merge_by_identity(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "CHECKPOINT_INTERVAL", 2)
    folder = write_files(tmp_path / "shop", {"shop.go": GO})
    with monkeypatch.context() as before:
        before.delitem(registry.LISTINGS, "go")
        before.delitem(registry._BY_SUFFIX, ".go")
        with closing(Project(folder)) as opened:
            opened.workspace.new_fork("ash", 1)
            change(opened, "ash", {"shop.go": GO + "\nfunc Fee() {}\n"})
            edit(opened, {"shop.go": REVIEWED})
            edit(opened, {"shop.go": DRAFTED})
            assert opened.entry("shop.go").language is None
    with closing(Project(folder)) as opened:
        opened.ok("fork", action="merge", name="ash")
        assert text_of(opened, "main", "shop.go") == DRAFTED + "\nfunc Fee() {}\n"
        edit(opened, {"notes.txt": "A checkpoint that is made afterwards.\n"})
    assert verify(opened.workspace.locations).sound


@pytest.mark.parametrize(
    ("others", "text", "previous", "expected"),
    [
        ("lib/a.c lib/b.cpp lib/c.cc", "", None, "c"),
        ("lib/a.cc lib/b.c lib/c.c", "", None, "cpp"),
        ("src/b.c src/c.c fuzz/d.cc", "", None, "c"),
        ("lib/b.cpp src/c.c src/d.c", "", None, "cpp"),
        ("", "int class;", None, "c"),
        ("lib/a.c", "template <class T> T f();", "c", "cpp"),
        ("", "#include <vector>\r\n", None, "cpp"),
        ("lib/a.c", "#ifdef __cplusplus\nnamespace a {\n#endif\n", None, "c"),
        ("lib/a.cpp", "", "c", "c"),
    ],
)
def test_a_header_is_c_or_cpp(others, text, previous, expected):
    assert Recogniser(others.split()).recognise("lib/a.h", text.encode(), previous).language == expected


def test_every_way_to_make_a_header_reads_it_as_c(project):
    opened = project({"tsconfig.json": None, "a.c": "", "captured.h": "", "moved.txt": "int a;\n"})
    edit(opened, {"kept.h": "int new;\n"})
    opened.ok("insert", createNewFile=True, parentDirectoryId="root", name="inserted.h", code="int class;\n")
    move = {"documentId": str(opened.entry("moved.txt").document_id), "parentDirectoryId": "root"}
    opened.ok("move-entry", move, name="moved.h", compilerCheck=False)
    assert opened.view.manifest.languages == {"c"} and len(opened.view.manifest.managed) == 5
    opened.ok("move-entry", move, name="moved.txt", compilerCheck=False)
    assert opened.entry("moved.txt").language is None
