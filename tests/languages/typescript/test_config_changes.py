"""Configs, package descriptions and imported data are checked and indexed like code."""

import base64
import json

import pytest

from support.invariants import assert_facts_match_fresh_ones


def config(extra=None, **options):
    paths = {"@/*": ["./one/*"]}
    return json.dumps({"extends": "./base.json", "compilerOptions": {"paths": paths, **options}, **(extra or {})})


BASE = {"strict": False, "module": "nodenext", "resolveJsonModule": True, "allowJs": True, "types": [], "lib": ["es5"]}
PACKAGE = '{"name": "shop", "imports": {"#v": "./one/v.ts", "#plain": "./one/v.ts"}}'
FILES = {
    "tsconfig.json": config(),
    "base.json": json.dumps({"compilerOptions": BASE}),
    "package.json": PACKAGE,
    "data.json": '{"port": 1}',
    "required.json": "{}",
    "unused.json": "{}",
    "one/v.ts": "export const v = 1;\n",
    "two/v.ts": "export const v = 2;\n",
    "plain.js": 'const data = require("./required.json");\nconst v = require("#plain");\n',
    "main.ts": 'import data from "./data.json";\nimport { v } from "@/v";\nimport { v as w } from "#v";\n'
    "export const port: number = data.port + v + w;\nexport function same(x) { return x; }\n",
}


def change(p, path, text, **fields):
    entry = p.entry(path)
    ids = {"documentId": str(entry.document_id), "expectedDocumentVersionId": str(entry.version_id)}
    return ids | fields | ({"action": "delete"} if text is None else {"action": "replace", "text": text})


def test_a_breaking_change_is_refused_at_its_place(project):
    p = project(FILES)
    for path, text, where, words in [
        ("tsconfig.json", config()[:-1], "tsconfig.json", "expected"),
        ("tsconfig.json", config() + "x", "tsconfig.json", ""),
        ("tsconfig.json", config(strict=True), "main.ts", "implicitly"),
        ("tsconfig.json", config(strickt=True), "tsconfig.json", "Unknown compiler option"),
        ("tsconfig.json", config(target="es1"), "tsconfig.json", "--target"),
        ("tsconfig.json", config(moduleResolution="bundler"), "tsconfig.json", "module"),
        ("tsconfig.json", config(types=["absent"]), "tsconfig.json", "absent"),
        ("tsconfig.json", config(lib=[]), "tsconfig.json", "global type"),
        ("tsconfig.json", config(rootDir="one", outDir="out"), "tsconfig.json", "rootDir"),
        ("tsconfig.json", config({"files": ["absent.ts"]}), "tsconfig.json", "absent.ts"),
        ("tsconfig.json", config({"references": [{"path": "absent"}]}), "tsconfig.json", "absent"),
        ("tsconfig.json", None, "main.ts", "@/v"),
        ("base.json", FILES["base.json"][:-1], "base.json", "expected"),
        ("base.json", FILES["base.json"].replace("false", "true"), "main.ts", "implicitly"),
        ("base.json", None, "tsconfig.json", "base.json"),
        ("package.json", PACKAGE[:-1] + ",}", "package.json", "not valid JSON"),
        ("package.json", '{"type": "module", ' + PACKAGE[1:], "main.ts", "JSON"),
        ("package.json", None, "main.ts", "#v"),
        ("data.json", '{"port": "1"}', "main.ts", "not assignable"),
        ("data.json", '{"port": 1', "data.json", "expected"),
        ("data.json", '{"port": 1} // comment', "data.json", "not valid JSON"),
        ("data.json", None, "main.ts", "data.json"),
    ]:
        refusal = p.refused("write-entry", change(p, path, text))
        assert refusal["code"] == "new-diagnostics", (path, text)
        assert any(each["path"] == where and words in each["message"] for each in refusal["places"]), (text, refusal)


def test_imports_of_unchecked_javascript_must_still_resolve(project):
    p = project(FILES)
    for path, text, line in [("required.json", None, 1), ("package.json", PACKAGE.replace("#plain", "#other"), 2)]:
        refusal = p.refused("write-entry", change(p, path, text))
        assert refusal["code"] == "binding-changed"
        assert [(place["path"], place["line"]) for place in refusal["places"]] == [("plain.js", line)]


def test_a_file_that_a_config_lists_cannot_go(project):
    p = project({"tsconfig.json": '{"files": ["a.ts", "b.ts"]}', "a.ts": "export {};", "b.ts": "export {};"})
    assert p.refused("write-entry", change(p, "b.ts", None))["places"][0]["path"] == "tsconfig.json"


def test_harmless_changes_pass_and_broken_settings_can_be_mended(project):
    p = project(FILES)
    p.ok(
        "write-entry",
        change(p, "tsconfig.json", f"\ufeff// Why\r\n{config(composite=True, declarationDir='d')[:-1]},}}"),
    )
    p.ok("write-entry", change(p, "data.json", '\ufeff{"port": 2}'))
    p.ok("write-entry", change(p, "unused.json", "{"))
    for path in ("tsconfig.json", "package.json"):
        assert p.ok("write-entry", change(p, path, "{", compilerCheck=False))["semanticStatus"] == "unchecked"
        assert p.ok("write-entry", change(p, path, FILES[path]))["semanticStatus"] == "checked"


def test_references_follow_a_changed_config(project):
    p = project(FILES)

    def used_files():
        statement = str(p.node("main.ts", "VariableStatement").id)
        uses = p.ok("read-node", nodeIds=[statement], includeNavigation=True)["nodes"][0]["navigation"]["uses"]
        return [each["path"] for each in uses if each["name"] == "v"]

    assert used_files() == ["one/v.ts"]
    p.ok("write-entry", change(p, "tsconfig.json", config().replace("one", "two")))
    assert used_files() == ["two/v.ts", "one/v.ts"]
    value = change(
        p, "package.json", None, contentBase64=base64.b64encode(PACKAGE.replace("one", "two").encode()).decode()
    )
    del value["action"]
    p.ok("replace-opaque-values", replacements=[value])
    assert used_files() == ["two/v.ts"]
    assert_facts_match_fresh_ones(p.view)
    p.ok("history", select="1")
    assert used_files() == ["one/v.ts"]


@pytest.mark.parametrize(
    ("wanted", "installed", "codes"),
    [("catalog:", "5.9.3", []), (">=4.7", "6.0.3", [2882, 7006]), ("^5", None, []), ("latest", None, [2882, 7006])],
)
def test_defaults_are_those_of_the_projects_own_typescript(project, wanted, installed, codes):
    p = project(
        {
            "tsconfig.json": None,
            "node_modules/typescript/package.json": installed and json.dumps({"version": installed}),
            "app/package.json": json.dumps({"devDependencies": {"typescript": wanted}}),
            "app/tsconfig.json": "{}",
            "app/main.css": "",
            "app/main.ts": 'import "./main.css";\nexport function same(x) { return x; }\n',
        }
    )
    found = p.ok("browse-code", queries=[{"key": "errors", "select": "diagnostics"}])["results"][0]["items"]
    assert [item["code"] for item in found] == codes
