"""What the host works out for the panes, and the layout and colours that need no host."""

import random

import pytest
from rich.color import Color
from textual.theme import BUILTIN_THEMES

from pando.backend.model.limits import MAX_SHOWN_LINE_BYTES
from pando.themes.meanings import Meanings
from pando.themes.palettes import PANDO_CONTRAST, PANDO_DARK, PANDO_LIGHT
from pando.widgets.lanes import MOST_LANES, Edge, lay_out

SOURCE = """\ufeffimport { helper as aid } from "./helper.js";\r
/* two\r
   lines é */ export class Cart<T> {\r
\titems: T[] = [];\r
  add(item: T) { const local = `a${aid()}\r
b`; return local; }\r
}\r
export namespace Shop { export const options = { open: true, close() { let inner; } }; }\r
[1].forEach((each) => { const hidden = each; });\r
export const run = (given: { field: 1 }) => new Cart().add(aid());"""
FILES = {"cart.ts": SOURCE, "helper.ts": "/** Like {@link helper}. */\nexport function helper() { return 1; }\n"}


def pane(shop, name, snapshot="1", **arguments):
    return shop.ok(f"pane-{name}", snapshotId=snapshot, by=None, **arguments)


def document(shop, path):
    return str(shop.entry(path).document_id)


def text_of(runs):
    return "".join(text for text, _ in runs)


def test_lines_keep_their_text_whoever_colours_them(project):
    shop = project(FILES | {"long.js": f"'{'é' * 3000}'", "logo.png": b"\x89PNG\0\0\0\1"})
    for parsed in (False, True):
        if parsed:
            shop.source("cart.ts")
        lines = pane(shop, "source", documentId=document(shop, "cart.ts"))["lines"]
        assert list(map(text_of, lines)) == SOURCE[1:].split("\r\n")
        assert lines[0][0] == ["import", "keyword"]
    assert lines[2][0] == ["   lines é */ ", "comment"] and ["Cart", "type"] in lines[2]
    assert lines[5][0] == ["b`", "string"]
    (line,) = pane(shop, "source", documentId=document(shop, "long.js"))["lines"]
    assert len(text_of(line[:-1]).encode()) <= MAX_SHOWN_LINE_BYTES and "4,003 more bytes" in line[-1][0]
    assert pane(shop, "source", documentId=document(shop, "logo.png"))["note"] == "A binary file of 8 bytes."


def test_the_outline_holds_declarations_and_members_but_no_locals(project):
    shop, opened = project(FILES), []
    for _ in range(4):
        rows = pane(shop, "nodes", opened=opened)["rows"]
        opened = [row["id"] for row in rows]
    assert [" " * row["depth"] + row["name"] for row in rows] == [
        *("cart.ts", " Cart", "  items", "  add", " Shop", "  options", "   open", "   close", " run"),
        *("helper.ts", " helper", "tsconfig.json"),
    ]
    assert rows[1]["at"] == [3, 27]


def test_names_lead_through_aliases_to_their_symbol(project):
    shop = project(FILES)
    cart = document(shop, "cart.ts")
    for line, column in ((1, 9), (1, 19), (5, 35)):
        found = pane(shop, "definition", at={"documentId": cart, "line": line, "column": column})
        assert (found["path"], found["line"], found["column"]) == ("helper.ts", 2, 16)
    assert pane(shop, "definition", at={"documentId": cart, "line": 1, "column": 33})["path"] == "helper.ts"
    uses = pane(shop, "uses", at={"documentId": cart, "line": 1, "column": 9})["places"]
    assert [(use["line"], use["kind"], use["within"]) for use in uses] == [
        *((1, "import", ""), (5, "call", "Cart.add"), (10, "call", "run")),
        *((1, "comment", ""), (2, "declaration", "")),
    ]
    outside = {"documentId": cart, "line": 9, "column": 5}
    assert "`forEach` names nothing" in shop.refused("pane-definition", snapshotId="1", at=outside, by=None)["message"]


def test_symbols_files_ids_and_text_are_found(project):
    shop = project(FILES)
    shop.workspace.indexer.index_head()

    def found(text):
        return [place["name"] for place in pane(shop, "find", text=text)["places"]]

    assert found("Cart") == ["Cart", "cart.ts"]
    assert found("hlpr") == ["helper", "helper.ts"]
    assert found("local") == found("[^\\") == []
    assert found(f"#{shop.symbol_id('add')}") == ["add"]
    assert found(document(shop, "cart.ts")) == ["cart.ts"]
    asked = {"documentId": document(shop, "cart.ts"), "text": "cart", "line": 3, "column": 27}
    assert pane(shop, "find-text", **asked) == {"count": 2, "number": 2, "line": 10, "column": 48}
    assert pane(shop, "find-text", **asked, backwards=True)["line"] == 10


def test_a_long_change_comes_in_pages_of_whole_files(project):
    users = {f"use{number:02}.ts": 'import { helper } from "./helper.js";\n\nhelper();' for number in range(40)}
    shop = project({"helper.ts": FILES["helper.ts"], **users})
    shop.rename("helper", "assistant")
    rows, pages, offset = [], 0, 0
    while offset is not None:
        page = pane(shop, "change", "2", offset=offset)
        rows, pages, offset = rows + page["rows"], pages + 1, page["nextOffset"]
    assert pages > 1
    assert [row["path"] for row in rows if row["kind"] == "file"] == ["helper.ts", *users]
    assert [(row["mark"], row["number"], text_of(row["runs"]), row["stressed"]) for row in rows[-2:]] == [
        ("-", 3, "helper();", [[0, 6]]),
        ("+", 3, "assistant();", [[0, 9]]),
    ]


def test_added_deleted_and_binary_files_are_described(project):
    shop = project({"gone.txt": "one\ntwo\n"})
    shop.ok("write-entry", kind="file", parentDirectoryId="root", name="new.bin", contentBase64="AAEC")
    shop.ok(
        "write-entry",
        action="delete",
        documentId=document(shop, "gone.txt"),
        expectedDocumentVersionId=str(shop.entry("gone.txt").version_id),
    )
    rows = pane(shop, "change", "3", againstId="1")["rows"]
    assert [(row["path"], row["change"]) for row in rows if "path" in row] == [
        ("gone.txt", "deleted"),
        ("new.bin", "added"),
    ]
    assert [text_of(row["runs"]) for row in rows if "runs" in row] == ["one", "two"]
    assert rows[-1]["text"] == "A binary file of 3 bytes."


def test_redo_returns_along_the_branch_that_was_undone(project):
    shop = project(FILES)
    shop.rename("helper", "first")
    shop.ok("undo", by=None)
    shop.rename("helper", "second")
    shop.ok("history", select="2")
    assert [shop.ok(tool, by=None)["head"] for tool in ("undo", "redo")] == ["1", "2"]
    assert shop.refused("undo")["code"] == "not-found"


def test_each_lane_leads_to_its_parent():
    chance = random.Random(2)
    parents = {1: None} | {each: chance.randint(max(1, each - 30), each - 1) for each in range(2, 2000)}
    merged = {each: chance.randint(each - 30, each - 1) for each in range(40, 2000, 7)}
    awaiting, second = {}, None
    for row in lay_out(Edge(each, parents[each], merged=merged.get(each)) for each in reversed(parents)):
        assert len(row.cells()) <= MOST_LANES
        if row.snapshot is not None:
            assert second is None and awaiting.pop(row.lane, row.snapshot) == row.snapshot
            assert row.snapshot not in awaiting.values()
            own, awaiting[row.lane] = row.lane, parents[row.snapshot]
            second = merged.get(row.snapshot) if merged.get(row.snapshot) != parents[row.snapshot] else None
            assert row.busy == sum(1 << lane for lane in awaiting)
        elif second:
            (other,) = {row.lane, row.joining} - {own}
            assert (row.corners == "├┤") == (other in awaiting) and awaiting.setdefault(other, second) == second
            second = None
        else:
            assert awaiting.pop(row.joining) == awaiting[row.lane]


def brightness(colour):
    parts = [part / 255 for part in colour.get_truecolor()]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.05 + sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("theme", [PANDO_DARK, PANDO_LIGHT, PANDO_CONTRAST], ids=lambda theme: theme.name)
def test_text_stands_out_in_each_of_our_themes(theme):
    for meaning in ("muted", "head", "person", "agent", "added", "removed", "modified", "keyword", "type"):
        pair = brightness(Meanings(theme).style(meaning).color), brightness(Color.parse(theme.background))
        assert max(pair) / min(pair) >= 4.5, meaning


def test_every_theme_of_textual_tells_added_from_removed():
    for theme in BUILTIN_THEMES.values():
        meanings = Meanings(theme)
        assert meanings.style("cursor added muted") != meanings.style("resting added muted")
        assert meanings.style("added") != meanings.style("removed"), theme.name
