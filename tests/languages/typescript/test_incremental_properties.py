"""Over random edits of every kind, what is computed step by step equals what is computed from scratch."""

import random
from collections import Counter

import pytest

from pando.backend.workspace.export import export
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse

FILES = {
    "shapes.ts": """export interface Shape { area(): number; label?: string }
export class Square implements Shape {
  private scale = 1;
  constructor(public side: number) { this.scale = 2; }
  area() { return this.side * this.side * this.scale; }
}
const small = { width: 1 }, large = { width: 2 };
export function pick() { return small; }
export function guess() { return 1; }
export const unit: Shape = { area: () => 1 };
export const spare = large.width;
""",
    "index.ts": 'export * from "./shapes";\nexport { guess as estimate } from "./shapes";\n',
    "sizes.ts": """import { estimate, pick, Square } from "./index";
export const first = estimate();
export function describe(side: number): string { const area = new Square(side).area(); return `${area}`; }
export const widest = () => pick();
""",
    "main.ts": """import { describe, first, widest } from "./sizes";
import { unit } from "./shapes";
export const text = describe(3) + first.toFixed(4) + widest().width + unit.area() + BUILD;
""",
    "whole.ts": 'import * as all from "./index";\nexport const kept = { ...all }, picked = all.pick();\n',
    "keys.ts": """import { kept } from "./whole";
export type Kept = (typeof kept)[`spa${"re"}` | `esti${"mate"}` | `un${"it"}`];
""",
    "globals.d.ts": "declare const BUILD: number;\n",
}
EXPRESSIONS = ["0", "7", "'text'", "large", "small", "{ width: 3 }", "null", "[1]", "guess()", "true"]
STATEMENTS = ["const extra = 1;", "void 0;", "if (BUILD) return 'early';", "if (BUILD) return large;", "let small = 2;"]


def random_edit(opened, pick, step):
    view = opened.view
    source = pick.choice(view.sources(view.manifest.managed))
    declarations = view.language(source).declarations(source)
    literals = source.root.descendants("NumericLiteral", "StringLiteral")
    returned = [node.child("expression") for node in source.root.descendants("ReturnStatement")]
    values = [node for node in (*literals, *returned) if node and node.field != "moduleSpecifier"]
    kind = pick.choice(["value", "value", "value", "statement", "type", "rename", "delete", "move"])
    if kind == "value" and values:
        return "insert", {
            "nodeId": str(pick.choice(values).id),
            "position": "replace",
            "code": pick.choice(EXPRESSIONS),
        }
    if kind == "statement" and (blocks := source.root.descendants("Block")):
        return "insert", {
            "nodeId": str(pick.choice(blocks).id),
            "position": "body-start",
            "code": pick.choice(STATEMENTS),
        }
    if kind == "type" and (types := source.root.descendants("NumberKeyword", "StringKeyword")):
        return "insert", {
            "nodeId": str(pick.choice(types).id),
            "position": "replace",
            "code": pick.choice(["string", "any"]),
        }
    if not declarations:
        return random_edit(opened, pick, step)
    declared = pick.choice(declarations)
    symbol_id = opened.symbol_id(declared.name, source.path)
    if kind == "delete":
        return "delete-symbol-and-refs", {"symbolIds": [symbol_id]}
    if kind == "move":
        return "move-symbol", {"symbolId": symbol_id, "targetDocumentId": str(opened.entry("sizes.ts").document_id)}
    return "rename-symbol-and-refs", {"symbolId": symbol_id, "newName": pick.choice([f"name{step}", "large", "width"])}


def errors(opened):
    view = opened.view
    found = opened.workspace.languages["ts"].diagnostics(view, view.manifest.managed)
    return Counter((each.path, each.line, each.code) for each in found)


@pytest.mark.parametrize("seed", range(3))
def test_incremental_results_equal_those_from_scratch(project, tmp_path, seed):
    opened, pick, outcomes = project(FILES), random.Random(seed), Counter()
    assert not errors(opened)
    for step in range(35):
        opened.workspace.indexer.index_head()
        before = opened.workspace.head
        tool, request = random_edit(opened, pick, step)
        result = opened.call(tool, request)
        outcomes[result.get("refusal", {}).get("code", "applied")] += 1
        if result["status"] == "refused":
            assert opened.workspace.head == before
            # The same edit, forced through, must be indexed as well as any other; and a refusal for errors is true.
            forced = opened.call(tool, request, compilerCheck=False)
            if forced["status"] == "applied" and forced["semanticStatus"] != "unavailable":
                assert errors(opened) or result["refusal"]["code"] != "new-diagnostics", (tool, request)
                assert_facts_match_fresh_ones(opened.view)
            opened.ok("history", select=str(before))
        elif result["semanticStatus"] == "unavailable":
            opened.ok("history", select=str(before))
        else:
            assert not errors(opened), (tool, request)
            assert_trees_match_a_fresh_parse(opened.view)
            assert_facts_match_fresh_ones(opened.view)
    assert outcomes["applied"] > 5 and outcomes["new-diagnostics"] > 2, outcomes
    export(opened.view, tmp_path / "again")
    assert not errors(project(tmp_path / "again"))
