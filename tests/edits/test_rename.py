"""What holds of renames beyond the cases in tests/cases/."""

import random

from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse

FILES = {
    "shapes.ts": """\ufeff/** A {@link Shape} has an {@link Shape.area}. */\r
export interface Shape { area(scale?: number): number; "label": string }\r
export enum Unit { Metre, Foot }\r
export class Square<Tag> implements Shape {\r
  #uses = 0;\r
  label = "😀";\r
  constructor(private side: number, readonly tag?: Tag) {}\r
  /** @param scale how much larger */\r
  area(scale = 1) { this.#uses++; return this.side * this["side"] * scale; }\r
}""",
    "main.ts": """import { Square as Box, Unit, type Shape } from "./shapes";
const all: Shape[] = [new Box(2, Unit.Foot), { area: () => 0, label: "dot" }];
export const total = all.reduce((sum, each) => sum + each.area(), 0);
""",
}
NAMES = ["Shape", "area", "label", "Unit", "Foot", "Square", "Tag", "#uses", "side", "scale", "Box", "all", "sum"]


def state(opened):
    return {path: (opened.text(path), opened.source(path).table.ids.tolist()) for path in FILES}


def test_renames_and_their_inverses_restore_bytes_and_ids(project):
    opened = project(FILES)
    original = state(opened)
    chance = random.Random(4)
    symbols = {name: opened.symbol_id(name) for name in chance.sample(NAMES, len(NAMES))}
    # Words that are keywords elsewhere take the path with a parse, and the others the one without.
    fresh = chance.sample(["type", "async", "of", "get", "größe", "$", *(f"fresh{n}" for n in range(7))], len(NAMES))
    for (name, symbol_id), new in zip(symbols.items(), fresh, strict=True):
        opened.ok("rename-symbol-and-refs", symbolId=symbol_id, newName=new.title() if name[0].isupper() else new)
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)
    assert "area" not in opened.text("shapes.ts") + opened.text("main.ts")
    for name, symbol_id in symbols.items():
        opened.ok("rename-symbol-and-refs", symbolId=symbol_id, newName=name)
    assert state(opened) == original


def test_previews_bad_names_and_unchecked_renames(project):
    opened = project(
        {"main.ts": "export const a = 1;\nexport class C { constructor() {} }\nexport const f = (b = 2) => a + b;"}
    )
    request = {"symbolId": opened.symbol_id("a"), "newName": "b"}

    preview = opened.ok("rename-symbol-and-refs", request, newName="c", dryRun=True)
    assert (preview["status"], preview["occurrenceCount"], opened.workspace.head) == ("previewed", 2, 1)
    assert "+export const c = 1;" in preview["diff"]
    assert opened.ok("rename-symbol-and-refs", request, newName="a")["changedFileCount"] == 0

    for name in ("1a", "a b", "a;b", "#a", "class", "a\n", "😀"):
        for check in (True, False):
            assert (
                opened.refused("rename-symbol-and-refs", request, newName=name, compilerCheck=check)["code"]
                == "invalid-name"
            )
    assert opened.rename("constructor", "make")["refusal"]["code"] == "not-renamable"

    refusal = opened.refused("rename-symbol-and-refs", request)
    assert (refusal["code"], refusal["places"][0]["line"]) == ("binding-changed", 3)
    assert opened.ok("rename-symbol-and-refs", request, compilerCheck=False)["semanticStatus"] == "unchecked"
    assert opened.text("main.ts").endswith("b + b;")
    assert_facts_match_fresh_ones(opened.view)


def test_a_search_for_shapes_that_is_cut_short_says_so(project, monkeypatch):
    opened = project(
        {
            "a.ts": "export interface A { size?: 1 }\nexport interface B { size?: 1 }\nexport const a: A = {};",
            "b.ts": 'import { a } from "./a";\nexport const b = a;',
        }
    )
    monkeypatch.setattr("pando.backend.languages.typescript.rename.shapes.MAX_FLOWS", 1)
    assert "warnings" not in opened.rename("size", "bytes", "a.ts:1", dryRun=True)
    monkeypatch.setattr("pando.backend.languages.typescript.rename.shapes.MAX_DECIDING_FLOWS", 1)
    [risk] = opened.rename("size", "bytes", "a.ts:1", accept=["unchecked-flow"])["acceptedRisks"]
    assert risk["places"][0]["path"] == "b.ts"


def test_no_search_is_cut_short_in_files_that_cannot_see_the_type(project, monkeypatch):
    opened = project(
        {
            "a.ts": "interface A { size?: 1 }\nexport interface B { size?: 1 }\nconst a: A = {};\n"
            "export function size(): number { return a.size ?? 0; }\nexport const b: B = {};",
            "b.ts": 'import { b } from "./a";\nexport const c = b;',
        }
    )
    monkeypatch.setattr("pando.backend.languages.typescript.rename.shapes.MAX_DECIDING_FLOWS", 1)
    assert opened.rename("size", "bytes", "a.ts:1")["status"] == "applied"


def test_source_that_capture_skipped_is_warned_about(checkout, project):
    folder = checkout({"a.ts": "export const one = 1;"})
    with open(folder / "huge.js", "wb") as sparse:
        sparse.truncate(257 * 2**20)
    warnings = project(folder).rename("one", "two")["warnings"]
    assert [(each["code"], each["path"]) for each in warnings] == [("skipped-source", "huge.js")]
