"""move-entry: what tests/cases/moves.toml cannot say, such as IDs, links, settings and warnings."""

import json
import os
import posixpath

import pytest

from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse


def request(project, path, to):
    folder, name = posixpath.split(to)
    parent = str(project.entry(folder).document_id) if folder else "root"
    return {"documentId": str(project.entry(path).document_id), "parentDirectoryId": parent, "name": name}


def move(project, path, to, **fields):
    return project.ok("move-entry", request(project, path, to), **fields)


def refused(project, path, to, **fields):
    return project.refused("move-entry", request(project, path, to), **fields)


def warned(result):
    risks = {(risk["code"], at["path"]) for risk in result.get("acceptedRisks", []) for at in risk["places"]}
    return risks | {(warning["code"], warning["path"]) for warning in result.get("warnings", [])}


def config(**options):
    usual = {"strict": True, "module": "esnext", "moduleResolution": "bundler", "types": [], "allowJs": True}
    return json.dumps({"compilerOptions": usual | options})


def identities(project):
    view = project.view
    return {entry.document_id: entry.language and view.source(entry).table.ids.tolist() for entry in view.manifest}


def test_every_way_of_naming_a_file_follows_it_and_comes_back(project):
    main = """/// <reference path="lib/globals.d.ts" />
import { a } from './lib/a';
import type { A } from "./lib/a.js";
import index from "./lib";
import again from "./lib/index";
import data from "./lib/data.json";
import "./lib/style.css";
import raw from "./lib/logo.svg?raw";
export * from "./lib/a";
type B = import("./lib/a").A;
declare module "./lib/a" { interface A { more?: 1 } }
const later = () => import(`./lib/a`), some = (name: string) => import(`./lib/${name}.js`);
const url = new URL("./lib/logo.svg#top", import.meta.url);
vi.mock("./lib/a");
"""
    files = {
        "tsconfig.json": config(resolveJsonModule=True),
        "main.ts": main,
        "old.js": '/** @import { A } from "./lib/a" */\n/** @type {import("./lib/a").A} */\n'
        'const a = require("./lib/a");\n',
        "App.vue": '<script>import { a } from "./lib/a"</script><img src="./lib/logo.svg">\n',
        "site.css": '@import "./lib/style.css";\na { background: url(lib/logo.svg) }\n',
        "top.ts": "// import { a } from './lib/a'\nexport const top = 'from \"./lib/a\"';\n",
        "lib/a.ts": 'import { top } from "../top";\nexport const a = top;\nexport interface A { a: 1 }\n',
        "lib/index.ts": 'export { a as default } from "./a";\n',
        "lib/globals.d.ts": 'declare const vi: any;\ndeclare module "*?raw";\ndeclare module "*.css";\n',
        "lib/data.json": "{}\n",
        "lib/style.css": "a { background: url(./logo.svg) }\n",
        "lib/logo.svg": "<svg/>",
        "src/keep.txt": "",
    }
    opened = project(files)
    before, symbol = identities(opened), opened.symbol_id("a", "lib/a.ts")

    result = move(opened, "lib", "src/core", accept=["path-mention"])

    for path in ("main.ts", "old.js", "App.vue", "site.css"):
        assert opened.text(path) == files[path].replace("lib", "src/core")
    assert opened.text("src/core/a.ts") == files["lib/a.ts"].replace("../top", "../../top")
    assert opened.text("top.ts") == files["top.ts"]
    assert (result["path"], result["movedEntryCount"], warned(result)) == ("src/core", 7, {("path-mention", "top.ts")})
    assert identities(opened) == before and opened.symbol_id("a", "src/core/a.ts") == symbol
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)

    move(opened, "src/core", "lib")
    assert {path: opened.text(path) for path in files} == files


def test_aliases_keep_their_style(project):
    imports = ["@/a", "@lib/b.js", "lib/c", "#d", "#lib/e", "@only", "@/look.css"]
    opened = project(
        {
            "tsconfig.json": config(baseUrl="src", paths={"@/*": ["*"], "@lib/*": ["lib/*"], "@only": ["lib/only"]}),
            "package.json": '{"imports": {"#d": "./src/lib/d.ts", "#lib/*": "./src/lib/*.ts"}}',
            "src/main.ts": "".join(f'import "{each}";\n' for each in imports),
            **{f"src/{name}.ts": "export {};\n" for name in ("a", "lib/b", "lib/c", "lib/d", "lib/e", "lib/only")},
            "src/look.css": "",
            "src/lib/deep/x.txt": "",
        }
    )
    for name in ("a.ts", "look.css", "lib/c.ts", "lib/d.ts", "lib/e.ts", "lib/only.ts"):
        move(opened, f"src/{name}", f"src/lib/deep/{posixpath.basename(name)}")
    move(opened, "src/lib/b.ts", "src/b.ts")

    after = ["@/lib/deep/a", "@/b.js", "lib/deep/c", "#d", "#lib/deep/e", "@only", "@/lib/deep/look.css"]
    assert opened.text("src/main.ts") == "".join(f'import "{each}";\n' for each in after)
    assert '"#d": "./src/lib/deep/d.ts"' in opened.text("package.json")
    assert '"@only": ["lib/deep/only"]' in opened.text("tsconfig.json")


def test_settings_and_entry_points_follow(project):
    settings = """{
  // "files": ["src/a.ts"]
  "extends": "../../base",
  "compilerOptions": {"outDir": "dist", "rootDir": "src", "paths": {"~/*": ["./src/*"]}},
  "include": ["src/**/*"], "files": ["src/tool.ts"],
}"""
    manifest = {"name": "kit", "exports": {"./tool": "./dist/tool.js", "./*": "./dist/*.js"}, "source": "src/tool.ts"}
    opened = project(
        {
            "base.json": config(),
            "tsconfig.json": '{"files": [], "references": [{"path": "./packages/kit"}]}',
            "package.json": '{"workspaces": ["packages/kit", "app"], "scripts": {"x": "tsx packages/kit/src/tool.ts"}}',
            "packages/kit/tsconfig.json": settings,
            "packages/kit/package.json": json.dumps(manifest),
            "packages/kit/src/tool.ts": 'export * from "~/part";\nexport const tool = 1;\n',
            "packages/kit/src/part.ts": "export const part = 1;\n",
            "packages/kit/src/deep/x.txt": "",
            "app/package.json": '{"name": "app"}',
            "app/main.ts": 'export { tool } from "kit/tool";\nexport { part } from "kit/part";\n',
        }
    )
    assert refused(opened, "packages/kit/src/tool.ts", "app/tool.ts")["code"] == "entry-point"
    assert refused(opened, "packages/kit/src/part.ts", "packages/kit/part.ts")["placeCount"] == 2

    assert warned(
        move(opened, "packages/kit/src/tool.ts", "packages/kit/src/deep/tool.ts", accept=["path-mention"])
    ) == {("path-mention", "package.json")}
    move(opened, "packages/kit/src/part.ts", "packages/kit/src/deep/part.ts")
    move(opened, "packages/kit/src", "packages/kit/code", accept=["path-mention"])
    move(opened, "packages/kit", "kit", accept=["path-mention"])

    assert opened.text("app/main.ts") == 'export { tool } from "kit/tool";\nexport { part } from "kit/deep/part";\n'
    assert json.loads(opened.text("kit/package.json")) == {
        "name": "kit",
        "exports": {"./tool": "./dist/deep/tool.js", "./*": "./dist/*.js"},
        "source": "code/deep/tool.ts",
    }
    expected = settings.replace("src/tool", "src/deep/tool").replace("src", "code").replace("code/a.ts", "src/a.ts")
    assert opened.text("kit/tsconfig.json") == expected.replace("../../", "../")
    assert '"./kit"' in opened.text("tsconfig.json") and '["kit", "app"]' in opened.text("package.json")


def test_links_keep_leading_to_the_same_place(project, checkout):
    folder = checkout({"a.ts": "export const a = 1;\n", "main.ts": 'export { a } from "./sub/link";\n', "sub/x/y": ""})
    os.symlink("../a.ts", folder / "sub/link.ts")
    os.symlink("gone/../../a.ts", folder / "sub/dangling")
    os.symlink("..", folder / "sub/up")
    opened = project(folder)

    move(opened, "a.ts", "sub/x/b.ts")
    assert opened.text("sub/link.ts") == "./x/b.ts" and "./sub/link" in opened.text("main.ts")
    move(opened, "sub/link.ts", "link.ts")
    assert opened.text("link.ts") == "./sub/x/b.ts" and '"./link"' in opened.text("main.ts")


def test_a_link_that_would_lead_out_through_another_is_refused(project, checkout):
    folder = checkout({"sub/x": ""})
    os.symlink("..", folder / "sub/up")
    os.symlink("later/../sub/x", folder / "through")
    assert refused(project(folder), "sub/up", "later")["code"] == "link-escapes"


def test_module_format_changes_only_when_the_suffix_says_so(project):
    opened = project(
        {
            "esm/package.json": '{"type": "module"}',
            "esm/own.js": "export const own = 1;\n",
            "plain.ts": "export const plain = 1;\n",
            "old.js": "module.exports = 1;\n",
        }
    )
    for path, to in [("plain.ts", "esm/plain.ts"), ("old.js", "old.mjs"), ("esm/package.json", "esm/other.json")]:
        assert refused(opened, path, to)["code"] == "module-format-changed"
    assert warned(move(opened, "old.js", "esm/old.cjs")) == set()
    assert warned(move(opened, "plain.ts", "plain.mts")) == {("module-format-changed", "plain.mts")}
    assert warned(move(opened, "esm/own.js", "own.js", compilerCheck=False)) == {
        ("module-format-changed", "esm/own.js")
    }


def test_a_new_suffix_keeps_ids_or_is_refused(project):
    opened = project(
        {
            "tsconfig.json": config(allowImportingTsExtensions=True, noEmit=True, jsx="preserve"),
            "a.js": "export const a = 1;\n",
            "cast.ts": "export const n = <number>1;\n",
            "view.ts": "export const view = 1;\n",
            "main.ts": 'export * from "./a.js";\nexport * from "./view.ts";\n',
            "draft.txt": "export const draft = 1;\n",
        }
    )
    before = identities(opened)
    move(opened, "a.js", "a.ts")
    move(opened, "view.ts", "view.tsx")
    assert identities(opened) == before and opened.entry("a.ts").language == "ts"
    assert opened.text("main.ts") == 'export * from "./a.js";\nexport * from "./view.tsx";\n'
    assert refused(opened, "cast.ts", "cast.tsx")["code"] == "shape-changed"
    assert refused(opened, "a.ts", "a.txt")["places"][0]["path"] == "main.ts"
    move(opened, "draft.txt", "draft.ts")
    move(opened, "cast.ts", "cast.bak")
    assert opened.symbol("draft").kind == "variable" and opened.entry("cast.bak").language is None
    assert_trees_match_a_fresh_parse(opened.view)


def test_what_cannot_be_followed_is_a_risk(project):
    opened = project(
        {
            "load.js": 'exports.load = (name) => [require("./locales/" + name), require(name), __dirname];\n',
            "locales/de.js": "exports.yes = 'ja';\n",
            "locales/de.d.ts": "export const yes: string;\n",
            "App.svelte": '<script>import { yes } from "@/locales/de"</script>\n',
            "README.md": "See [German](locales/de.js).\n",
            "sub/x": "",
        }
    )
    codes = [risk["code"] for risk in refused(opened, "locales/de.js", "sub/de.js")["risks"]]
    assert warned(move(opened, "locales/de.js", "sub/de.js", accept=codes)) == {
        ("computed-specifier", "load.js"),
        ("found-by-name", "locales/de.d.ts"),
        ("path-mention", "App.svelte"),
        ("path-mention", "README.md"),
    }
    assert move(opened, "load.js", "sub/load.js", accept=codes)["acceptedRisks"][0]["placeCount"] == 2
    assert '"../locales/" + name' in opened.text("sub/load.js")


def test_bad_destinations_odd_names_and_transactions(project):
    opened = project({"a/b/c.ts": "export const c = 1;\n", "main.ts": "export { c } from './a/b/c';\n"})
    assert "itself" in refused(opened, "a", "a/b/a")["message"]
    assert refused(opened, "a/b/c.ts", "main.ts")["code"] == "already-exists"
    assert refused(opened, "main.ts", "main.ts")["code"] == "invalid-request"
    assert "./c'" in move(opened, "a/b/c.ts", "c.ts", dryRun=True)["diff"] and opened.workspace.head == 1

    steps = [
        {"tool": "move-entry", "arguments": request(opened, "a/b/c.ts", "a/it's é.ts")},
        {"tool": "rename-symbol-and-refs", "arguments": {"symbolId": opened.symbol_id("c"), "newName": "d"}},
        {"tool": "move-entry", "arguments": request(opened, "a", "A")},
    ]
    opened.ok("transaction", steps=steps)
    assert "'./A/it\\'s é'" in opened.text("main.ts") and "const d" in opened.text("A/it's é.ts")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_wide_page_follows_a_move_in_its_own_encoding(project, encoding):
    page = '\ufeff<p>é😀</p><script type="module" src="./a.js"></script>\r\n'
    opened = project({"a.js": "export const a = 1;\n", "index.html": page.encode(encoding)})
    move(opened, "a.js", "b.js")
    assert opened.workspace.view().content(opened.entry("index.html")) == page.replace("a.js", "b.js").encode(encoding)
