"""move-symbol: what tests/cases/moves.toml cannot say, such as IDs, packages and transactions."""

import json

from support.invariants import assert_facts_match_fresh_ones

BUNDLED = json.dumps({"compilerOptions": {"module": "preserve", "types": [], "allowJs": True, "checkJs": True}})


def request(project, name, to, at=None):
    return {"symbolId": project.symbol_id(name, at), "targetDocumentId": str(project.entry(to).document_id)}


def node_ids(node):
    return node.source.table.ids[node.row : node.row + node.size].tolist()


def test_ids_survive_and_moving_back_restores_the_files(project):
    files = {
        "c.ts": "export const FACTOR = 3;\n",
        "a.ts": 'import { FACTOR } from "./c";\n\nexport const stays = 1;\n\n'
        "/** Scales. */\nexport function scale(n: number) {\n  return n * FACTOR;\n}\n",
        "b.ts": "export const other = 2;\n",
        "main.ts": 'import { stays, scale } from "./a";\n\nconsole.log(scale(stays));\n',
    }
    opened = project(files)
    nodes = node_ids(opened.node("a.ts", "FunctionDeclaration"))
    symbols = [opened.symbol_id("scale", "a.ts"), opened.symbol_id("n"), opened.symbol_id("scale", "main.ts")]

    result = opened.ok("move-symbol", request(opened, "scale", "b.ts"))

    assert (result["symbolId"], result["oldPath"], result["path"]) == (symbols[0], "a.ts", "b.ts")
    assert node_ids(opened.node("b.ts", "FunctionDeclaration")) == nodes
    assert [opened.symbol_id("scale", "b.ts"), opened.symbol_id("n"), opened.symbol_id("scale", "main.ts")] == symbols
    assert_facts_match_fresh_ones(opened.view)
    opened.ok("move-symbol", request(opened, "scale", "a.ts"))
    assert {path: opened.text(path) for path in files} == files


def test_what_cannot_move_is_refused(project):
    opened = project(
        {
            "a.ts": 'import { c } from "./c";\nexport function f(inner = c) {}\n'
            "export const { x, y } = { x: 1, y: 2 };\n"
            "export interface Open {}\nexport let count = 0;\nexport const tick = () => count++;\n",
            "b.ts": "export const f = 1;\n",
            "c.ts": 'export const c = 1;\ndeclare module "./a" { interface Open { more: 1 } }\n',
            "client.ts": '"use client";\nexport {};\n',
            "view.tsx": "declare const h: any;\nexport const View = () => <p />;\n",
            "notes.txt": "",
        }
    )
    expected = {
        ("inner", "b.ts", None): "not-movable",
        ("x", "b.ts", None): "not-movable",
        ("c", "b.ts", "a.ts"): "not-movable",
        ("Open", "b.ts", "a.ts"): "not-movable",
        ("f", "b.ts", "a.ts"): "name-clash",
        ("count", "b.ts", None): "shared-variable",
        ("f", "client.ts", "a.ts"): "file-mismatch",
        ("View", "b.ts", None): "file-mismatch",
        ("tick", "a.ts", None): "invalid-request",
        ("tick", "notes.txt", None): "invalid-request",
    }
    assert {each: opened.refused("move-symbol", request(opened, *each))["code"] for each in expected} == expected
    unchecked = opened.ok("move-symbol", request(opened, "count", "b.ts"), compilerCheck=False)
    assert [(each["code"], each["line"]) for each in unchecked["warnings"]] == [("shared-variable", 6)]


def test_packages_keep_their_exports_and_their_names(project):
    opened = project(
        {
            "tsconfig.json": BUNDLED,
            "kit/package.json": '{"name": "kit", "exports": "./index.ts"}',
            "kit/index.ts": "export const tool = 1;\n",
            "kit/inner.ts": "",
            "app/package.json": '{"name": "app"}',
            "app/main.ts": 'import { tool } from "kit";\nexport const own = 2, both = () => tool + own;\n',
        }
    )
    result = opened.ok("move-symbol", request(opened, "tool", "kit/inner.ts"))
    assert result["changedPaths"] == ["kit/index.ts", "kit/inner.ts"]
    assert opened.text("kit/index.ts") == 'export { tool } from "./inner";\n'
    assert opened.refused("move-symbol", request(opened, "own", "kit/inner.ts"))["code"] == "unresolvable-specifier"


def test_javascript_types_assets_templates_and_mocks(project):
    opened = project(
        {
            "tsconfig.json": BUNDLED,
            "box.js": "export class Box {}\n",
            "a.js": 'import { Box } from "./box.js";\n// @ts-ignore\nimport missing from "missing";\n\n'
            '/** @param {Box} box @param {import("./box.js").Box} other */\n'
            'export const open = (box, other) => [box, other, new URL("logo.svg", import.meta.url), missing];\n',
            "sub/b.js": "// @ts-nocheck\nexport const other = 2;\n",
            "App.vue": '<script>import { open } from "./a.js"</script>\n',
            "a.test.ts": 'declare const vi: any;\nvi.mock("./a.js");\n',
        }
    )
    result = opened.ok("move-symbol", request(opened, "open", "sub/b.js"), accept=["mocked-module"])
    assert [(each["code"], each["path"]) for each in result["warnings"]] == [("re-exported", "App.vue")]
    assert [each["path"] for each in result["acceptedRisks"][0]["places"]] == ["a.test.ts"]
    assert opened.text("a.js") == 'export { open } from "./sub/b.js";\n'
    for text in ('import { Box } from "../box.js";', 'import("../box.js")', '"../logo.svg"', 'missing from "missing"'):
        assert text in opened.text("sub/b.js")


def test_moves_are_steps_of_a_transaction(project):
    opened = project(
        {
            "tsconfig.json": BUNDLED,
            "a.ts": "const base = 2;\nexport const doubled = base * 2;\n",
            "b.ts": "",
            "main.ts": 'import { doubled } from "./a";\nconsole.log(doubled);\n',
        }
    )
    moves = [{"tool": "move-symbol", "arguments": request(opened, name, "b.ts")} for name in ("doubled", "base")]
    rename = {"documentId": str(opened.entry("b.ts").document_id), "parentDirectoryId": "root", "name": "c.ts"}
    opened.ok("transaction", steps=[*moves, {"tool": "move-entry", "arguments": rename}])
    assert opened.text("c.ts") == "export const base = 2;\n\nexport const doubled = base * 2;\n"
    assert opened.text("main.ts").startswith('import { doubled } from "./c";\nconsole')
    assert opened.text("a.ts") == "export {};\n"
