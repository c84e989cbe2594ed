"""Every source file belongs to a program, however the project is configured."""

import json

import pytest

from support.projects import write_files


def errors(opened):
    view = opened.view
    found = opened.workspace.languages["ts"].diagnostics(view, list(view.manifest))
    return [(each.path, each.code) for each in found if each.severity == "error"]


def config(**options):
    return json.dumps({"compilerOptions": options})


def test_every_suffix_is_managed_without_any_config(project):
    names = ["a.ts", "b.tsx", "c.mts", "d.cts", "e.js", "f.jsx", "g.mjs", "h.d.ts"]
    files = dict.fromkeys(names, 'import { one } from "./lib.js"; export { one as n };')
    files |= {
        "i.cjs": 'console.log(require("./lib.js").one);',
        "lib.ts": "export const one = 1;",
        "tsconfig.json": None,
    }
    opened = project(files)
    assert errors(opened) == []
    assert opened.rename("one", "unit")["changedFileCount"] == 10


def test_a_config_for_an_old_compiler_is_translated(project):
    old = {"target": "es5", "module": "amd", "moduleResolution": "node", "baseUrl": "src", "outFile": "all.js"}
    files = {
        "tsconfig.json": '\ufeff// Shared settings.\r\n{"extends": "./config/base", "include": ["src"],}',
        "config/base.json": config(**old | {"baseUrl": "../src", "paths": {"@u/*": ["util/*"]}}),
        "node_modules/@types/env/index.d.ts": "declare const VERSION: string;",
        "src/util/a.ts": "export function loose(untyped) { return VERSION + untyped; }",
        "src/b.ts": 'import { loose } from "util/a"; loose(null);',
        "src/c.ts": 'import * as a from "@u/a"; a.loose(1);',
    }
    opened = project(files)
    assert errors(opened) == []
    assert opened.rename("loose", "lax")["changedFileCount"] == 3


@pytest.mark.parametrize("folder", ["", "apps/web/"])
@pytest.mark.parametrize("module", ["esnext", "nodenext"])
def test_types_entries_are_found_from_the_config_wherever_they_are_installed(project, folder, module):
    exports = {"./client": {"types": "./dist/client.d.ts"}}
    types = ["bundler/client", "runner", "env", "./typings/flags"]
    own = {
        "tsconfig.json": json.dumps(
            {"compilerOptions": {"module": module, "types": types, "paths": {"@/*": ["./src/*"]}}, "include": ["src"]}
        ),
        "node_modules/runner/index.d.ts": "declare function check(name: string): void;",
        "typings/flags.d.ts": "declare const FAST: boolean;",
        "src/a.ts": "export const mode = MODE + VERSION + FAST;",
        "src/b.ts": 'import { mode } from "@/a"; check(mode);',
        "unlisted.ts": "check(MODE);",
    }
    shared = {
        "tsconfig.json": None,
        "node_modules/bundler/package.json": json.dumps({"name": "bundler", "type": "module", "exports": exports}),
        "node_modules/bundler/dist/client.d.ts": "declare const MODE: string;",
        "node_modules/@types/env/index.d.ts": "declare const VERSION: string;",
        "node_modules/@types/other/index.d.ts": "declare const OTHER: string;",
    }
    opened = project(shared | {folder + path: text for path, text in own.items()})
    assert errors(opened) == []
    call = {"nodeId": str(opened.node(f"{folder}src/b.ts", "ExpressionStatement").id), "position": "after"}
    assert opened.ok("insert", call, code="check(MODE);")["semanticStatus"] == "checked"
    assert "OTHER" in opened.refused("insert", call, code="check(OTHER);")["message"]
    assert "number" in opened.refused("insert", call, code="check(1);")["message"]


def test_a_config_may_extend_a_package_or_a_file_outside_the_project(project, tmp_path):
    write_files(tmp_path, {"outer.json": config(noUnusedLocals=True), "node_modules/up/index.d.ts": "export {};"})
    files = {
        "tsconfig.json": '{"extends": ["@tsconfig/lax/tsconfig.json", "../outer.json"]}',
        "node_modules/@tsconfig/lax/tsconfig.json": config(strict=False),
        "a.ts": 'import "up"; export function f(untyped) { const unused = untyped; }',
    }
    assert errors(project(files)) == [("a.ts", 6133)]


def test_each_config_judges_its_own_files_and_lends_options_to_strays(project):
    loose = "export function f(untyped) {}"
    files = {
        "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "tsconfig.app.json": '{"compilerOptions": {"strict": false, "composite": true}, "include": ["src"]}',
        "src/env.d.ts": "declare const BUILD: number;",
        "src/a.ts": loose,
        "scripts/stray.ts": loose + "BUILD;",
        "tight/tsconfig.json": config(strict=True),
        "tight/b.ts": loose,
    }
    assert errors(project(files)) == [("tight/b.ts", 7006)]


def test_a_file_that_no_config_lists_is_not_held_to_the_configs_style(project):
    loose = "export function f(untyped) { const unused = untyped; }\n"
    options = {"strict": True, "noUnusedLocals": True}
    files = {
        "tsconfig.json": json.dumps({"compilerOptions": options, "include": ["src"]}),
        "tsconfig.test.json": json.dumps({"compilerOptions": options, "include": ["test"]}),
        "src/a.ts": "export const a = 1;\n",
        "test/listed.ts": loose,
        "scripts/stray.ts": loose + "nowhere();\n",
    }
    assert sorted(errors(project(files))) == [
        ("scripts/stray.ts", 2304),
        ("test/listed.ts", 6133),
        ("test/listed.ts", 7006),
    ]


def test_a_broken_config_or_an_old_error_does_not_block_edits(project):
    opened = project(
        {"tsconfig.json": '{"extends": "./nowhere", "compilerOptions": {"bogus', "a.ts": "export const a: 1 = b;"}
    )
    assert {path for path, _ in errors(opened)} == {"a.ts", "tsconfig.json"}
    assert opened.rename("a", "c")["semanticStatus"] == "checked"


PACKAGES = {
    "tsconfig.json": None,
    ".gitignore": "dist\nnode_modules\n",
    "package.json": '{"private": true, "workspaces": ["packages/*"]}',
    "packages/core/tsconfig.json": '{"compilerOptions": {"outDir": "dist", "rootDir": "code"}, "include": ["code"]}',
    "packages/core/code/index.ts": 'export { slug } from "./text.js";',
    "packages/core/code/text.ts": "export function slug(text: string) { return text; }",
    "packages/web/package.json": '{"name": "web", "dependencies": {"@shop/core": "workspace:*"}}',
    "packages/web/tsconfig.json": config(module="nodenext"),
    "packages/web/page.ts": 'import { slug } from "@shop/core"; import { pad } from "pad"; slug(pad(""));',
}
ENTRY_POINTS = [
    {"types": "dist/index.d.ts", "main": "dist/index.js"},
    {"exports": {".": {"types": "./dist/index.d.ts", "default": "./dist/index.js"}}},
    {"exports": {".": {"source": "./code/index.ts", "default": "./dist/bundle.js"}}},
]


@pytest.mark.parametrize("manager", ["npm", "pnpm", "none"])
@pytest.mark.parametrize("entry_points", ENTRY_POINTS)
def test_workspace_packages_resolve_to_their_source(checkout, project, manager, entry_points):
    store = "node_modules/.pnpm/pad@1/node_modules/pad" if manager == "pnpm" else "node_modules/pad"
    files = PACKAGES | {
        "packages/core/package.json": json.dumps({"name": "@shop/core", **entry_points}),
        "packages/core/dist/index.d.ts": "export declare function slug(stale: number): void;"
        if manager == "npm"
        else None,
        f"{store}/index.d.ts": "export declare function pad(text: string): string;",
    }
    folder = checkout(files)
    links = {
        "npm": {"node_modules/@shop/core": "../../packages/core"},
        "pnpm": {
            "packages/web/node_modules/@shop/core": "../../../core",
            "packages/web/node_modules/pad": f"../../../{store}",
        },
    }
    for link, target in links.get(manager, {}).items():
        (folder / link).parent.mkdir(parents=True, exist_ok=True)
        (folder / link).symlink_to(target)
    opened = project(folder)
    assert errors(opened) == []
    assert opened.rename("slug", "toSlug")["changedFileCount"] == 3
    assert errors(opened) == []


def test_an_import_through_a_symlink_is_followed(checkout, project):
    folder = checkout({"shared/a.ts": "export const one = 1;", "app/b.ts": 'import { one } from "./lib/a"; one;'})
    (folder / "app/lib").symlink_to("../shared")
    opened = project(folder)
    assert opened.rename("one", "unit")["changedPaths"] == ["app/b.ts", "shared/a.ts"]
    assert errors(opened) == []


def test_a_config_that_only_a_script_names_still_knows_its_files(project):
    aliased = {"compilerOptions": {"paths": {"~/*": ["./src/*"]}}}
    files = {"src/a.ts": "export const one = 1;", "test/t.ts": 'import { one } from "~/a"; one;'}
    for configs in (
        {"tsconfig.json": '{"include": ["src"]}', "tsconfig.test.json": json.dumps(aliased | {"include": ["test"]})},
        {"tsconfig.json": None, "tsconfig.base.json": json.dumps(aliased)},
        {"tsconfig.json": json.dumps(aliased | {"extends": "./tsconfig.b", "files": []}), "tsconfig.b.json": "{}"},
    ):
        opened = project(files | configs)
        assert opened.rename("one", "unit")["changedPaths"] == ["src/a.ts", "test/t.ts"], configs


def test_options_that_only_older_compilers_know_are_no_errors(project):
    options = config(importsNotUsedAsValues="error", suppressImplicitAnyIndexErrors=True, mistake=True)
    opened = project({"tsconfig.json": options, "a.ts": "export const get = (key: string) => ({ a: 1 })[key];"})
    assert errors(opened) == [("tsconfig.json", 5023)]
