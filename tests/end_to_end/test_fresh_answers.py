"""After any edits, every query answers as it does on a fresh capture of the same files."""

import itertools
import random
import re
from collections import Counter

import pytest

from pando.backend.workspace.export import export
from support.browsing import pages_of

TYPESCRIPT = {
    "package.json": '{"name": "shop", "scripts": {"test": "vitest"}}',
    "lib/shapes.ts": """export interface Shape { area(): number }
export class Square implements Shape {
  constructor(public side: number) {}
  area() { return this.side * 2; }
}
export enum Size { Small = 1, Large = 2 }
/** @param side of the {@link Square} */
export function make<T>(side: number, label?: T) { const square = new Square(side); return square; }
export const { width, height: tall } = { width: 1, height: 2 };
""",
    "lib/index.ts": 'export * from "./shapes";\nexport { make as build } from "./shapes";\n',
    "lib/spare.ts": "export const spare = (count = 1) => count + 3;\n",
    "main.ts": """import { build, Size, width } from "./lib/index";
import * as extra from "./lib/spare";
export function total(rate: number) { for (const step of [1]) rate += step; return build(width).area() * rate; }
export const last = extra.spare(Size.Large);
""",
}
PYTHON = {
    "tsconfig.json": None,
    "pyproject.toml": '[project]\nname = "shop"\n',
    "lib/__init__.py": "from lib.shapes import make as build\n\n__all__ = ['build']\n",
    "lib/shapes.py": """class Shape:
    def area(self):
        return 0


class Square(Shape):
    def __init__(self, side, *rest, unit=1, **options):
        self.side = side

    def area(self):
        return self.side * 2


def make(side: int, label=None):
    square = Square(side, unit=3)
    return square
""",
    "lib/spare.py": "LIMIT = 4\nspare = lambda count: [step for step in range(count + LIMIT)]\n",
    "conftest.py": "import pytest\n\nfrom lib import build\n\n\n@pytest.fixture\ndef tile():\n    return build(5)\n",
    "test_shapes.py": "def test_area(tile):\n    assert tile.area() == 10\n",
    "main.py": """import lib.spare as extra
from lib import build


def total(rate):
    first, second = extra.spare(1), 2
    return build(side=second).area() * rate + len(first)
""",
}
SAMPLES = {
    "ts": (TYPESCRIPT, "NumericLiteral", ["7", "new Square(1)", "width"], "export function {0}(given: number) {{ }}\n"),
    "python": (PYTHON, "integer", ["7", "Shape()", "LIMIT"], "def {0}(given):\n    return given\n"),
}
KINDS = ["rename"] * 5 + [
    "value",
    "delete",
    "move",
    "move-file",
    "append",
    "respell",
    "remove-file",
    "select",
    "reopen",
]


def change(opened, pick, language, name):
    """One change by any route. It may be refused, and some edits are not checked."""
    _, literal, values, definition = SAMPLES[language]
    view, kind, terms = opened.view, pick.choice(KINDS), {"compilerCheck": pick.random() < 0.6}
    source, other = (pick.choice(view.sources(view.manifest.managed)) for _ in range(2))
    here = [item for item in items_of(opened, "symbols") if item["path"] == source.path]
    symbol, literals = pick.choice(here or [None]), source.root.descendants(literal)
    if kind == "rename" and symbol:
        opened.call("rename-symbol-and-refs", terms, symbolId=symbol["symbolId"], newName=name)
    elif kind == "value" and literals:
        opened.call("insert", terms, nodeId=str(pick.choice(literals).id), position="replace", code=pick.choice(values))
    elif kind == "delete" and symbol:
        opened.call("delete-symbol-and-refs", terms, symbolIds=[symbol["symbolId"]])
    elif kind == "move" and symbol:
        opened.call("move-symbol", terms, symbolId=symbol["symbolId"], targetDocumentId=str(other.document_id))
    elif kind == "move-file":
        place = {"parentDirectoryId": "root", "name": f"{name}.{source.path.rpartition('.')[2]}"}
        opened.call("move-entry", terms | place, documentId=str(source.document_id))
    elif kind == "select":
        opened.ok("history", select=str(pick.randint(1, opened.workspace.head)))
    elif kind == "reopen":
        opened.reopen()
    else:
        path = pick.choice(sorted(opened.checkout.rglob(f"*.{source.path.rpartition('.')[2]}")))
        if kind == "remove-file" and "spare" in path.name:
            path.unlink()
        elif kind == "respell" and symbol:
            path.write_text(re.sub(rf"\b{re.escape(symbol['name'])}\b", name, path.read_text()))
        else:
            path.write_text(path.read_text() + definition.format(name))
        opened.call("sync", by=None)
        return "sync"
    return kind


def items_of(opened, select, **query):
    request = {"queries": [{"key": "only", "select": select, **query}]}
    results = [reply["results"][0] for reply in pages_of(opened, request)]
    assert not [result["refusal"] for result in results if result["outcome"] == "refused"]
    return [item for result in results for item in (*result["items"], *result.get("uncertain", ()))]


def answers(opened, names):
    """With each ID replaced by the place of what it stands for."""
    view, symbols = opened.view, items_of(opened, "symbols")

    def place(node_id):
        node = view.node(int(node_id))
        return node.source.path, node.row

    places = {each["symbolId"]: [place(node_id) for node_id in each["declarationNodeIds"]] for each in symbols}

    def plain(item):
        fields = {key: value for key, value in item.items() if not key.endswith(("Id", "Ids"))}
        fields |= {key: place(value) for key, value in item.items() if key.endswith(("nodeId", "NodeId")) and value}
        return fields | {key: places.get(value) for key, value in item.items() if key.lower().endswith("symbolid")}

    asked = {select: (select, {}) for select in ("files", "entities", "constructs", "diagnostics", "relationships")}
    for name in names:
        asked[f"symbols {name}"] = ("symbols", {"where": {"name": {"exact": name}}})
        asked[f"nodes {name}"] = ("nodes", {"where": {"name": {"exact": name}}})
        asked[f"text {name}"] = ("text-matches", {"scope": {"files": ["**"]}, "ftsQuery": f'"{name}"'})
    for each in symbols:
        for predicate, select in (("references", "relationships"), ("calls", "symbols")):
            where = {predicate: {"symbolId": each["symbolId"]}}
            asked[f"{predicate} {places[each['symbolId']]}"] = (select, {"where": where})
    found = {key: list(map(plain, items_of(opened, select, **query))) for key, (select, query) in asked.items()}
    return found | {"symbols": list(map(plain, symbols)), "graph": opened.ok("graph-count")["counts"] | {"Snapshot": 0}}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("language", SAMPLES)
def test_every_query_answers_as_on_a_fresh_capture(project, tmp_path, language, seed):
    opened, pick, done = project(SAMPLES[language][0]), random.Random(seed), Counter()
    names = {item["name"] for item in items_of(opened, "symbols") if len(item["name"]) > 2}
    for step in itertools.count(1):
        if pick.random() < 0.7:
            opened.workspace.indexer.index_head()
        before = opened.workspace.head
        names.add(f"name{step}")
        kind = change(opened, pick, language, f"name{step}")
        if opened.view.incomplete:
            opened.ok("history", select=str(before))
        if opened.workspace.head == before:
            continue
        done[kind] += 1
        if done.total() % 4 == 0:
            export(opened.view, tmp_path / f"again{step}")
            fresh = project(tmp_path / f"again{step}")
            stepwise, afresh = answers(opened, names), answers(fresh, names)
            fresh.close()
            assert stepwise.keys() == afresh.keys()
            for key, found in stepwise.items():
                assert found == afresh[key], key
        if done.total() == 16:
            break
    assert done["rename"] and len(done) > 2, done


def test_a_renamed_python_parameter_is_found_by_its_new_name(python_project):
    opened = python_project({"a.py": "def double(size):\n    return size * 2\n"})
    assert opened.rename("size", "width")["status"] == "applied"
    assert [each["kind"] for each in items_of(opened, "symbols", where={"name": {"exact": "width"}})] == ["parameter"]
