"""Projects that are loaded only when needed, and sources that are parsed only then."""

import json

import pytest

from pando.backend.languages.typescript.compiler import sessions
from pando.backend.workspace.index import indexer
from support.invariants import assert_facts_match_fresh_ones

CONFIG = json.dumps({"compilerOptions": {"strict": True, "module": "nodenext", "types": []}})
FILES = {
    "tsconfig.json": None,
    "package.json": json.dumps({"private": True, "workspaces": ["*"]}),
    **{f"{name}/tsconfig.json": CONFIG for name in ("apart", "base", "far", "user")},
    "base/package.json": json.dumps({"name": "base", "main": "index.ts"}),
    "base/index.ts": "export function size() { return 1; }\n",
    "base/globals.ts": 'import { size } from "./index.js";\ndeclare global { const SIZE: ReturnType<typeof size>; }\n',
    "user/main.ts": 'import { size } from "base";\nexport const text = size().toFixed();\n',
    "far/reference.ts": '/// <reference path="../base/globals.ts" />\nexport {};\n',
    "far/main.ts": "export const text = SIZE.toFixed();\n",
    "apart/main.ts": "export function size() { return 2; }\nexport const twice = size() * 2;\n",
}


@pytest.fixture
def large(project, monkeypatch):
    monkeypatch.setattr(sessions, "_MOST_SPARE_BYTES", 0)
    return project(FILES)


def loaded(opened):
    def folders(session):
        return sorted(project.config.entry.folder for project in session.loaded)

    return opened.workspace.languages["ts"].within(opened.view, folders)


def references(opened, name, path):
    query = {
        "key": "uses",
        "select": "relationships",
        "where": {"references": {"symbolId": opened.symbol_id(name, path)}},
    }
    return {item["path"] for item in opened.ok("browse-code", queries=[query])["results"][0]["items"]}


def test_a_project_is_loaded_when_it_is_first_asked_about(large):
    large.ok("edit", file_path="apart/main.ts", old_string="return 2", new_string="return 3")
    assert loaded(large) == ["apart"]


def test_a_change_is_checked_in_the_projects_that_hold_its_file_in_any_way(large):
    refusal = large.refused("edit", file_path="base/index.ts", old_string="return 1", new_string="return 'one'")
    assert {place["path"] for place in refusal["places"]} == {"user/main.ts", "far/main.ts"}
    assert "apart" not in loaded(large)


def test_references_are_found_in_projects_that_were_not_loaded(large):
    assert references(large, "size", "base/index.ts") == {"base/globals.ts", "user/main.ts"}
    assert references(large, "SIZE", "base/globals.ts") == {"far/main.ts"}
    assert "apart" not in loaded(large)


def test_a_project_that_was_only_indexed_is_let_go_and_comes_back_with_later_changes(large):
    large.workspace.indexer.index_head()
    assert len(loaded(large)) == 1
    large.rename("size", "length", "base/index.ts")
    assert large.text("user/main.ts") == FILES["user/main.ts"].replace("size", "length")
    assert_facts_match_fresh_ones(large.view)


def test_an_import_that_a_project_gains_is_seen_after_it_was_let_go(large):
    large.refused("edit", file_path="base/index.ts", old_string="return 1", new_string="return 'one'")
    added = '/// <reference path="../base/globals.ts" />\nexport const more = SIZE * 2;\nexport function'
    large.ok("edit", file_path="apart/main.ts", old_string="export function", new_string=added)
    refusal = large.refused("edit", file_path="base/index.ts", old_string="return 1", new_string="return 'one'")
    assert "apart/main.ts" in {place["path"] for place in refusal["places"]}


def test_a_huge_source_is_parsed_only_for_what_concerns_it(project, monkeypatch):
    monkeypatch.setattr(indexer, "MAX_INDEXED_AHEAD_BYTES", 200)
    huge = 'import { used } from "./a.js";\nexport const all = [' + "used, " * 50 + "];\n"
    opened = project({"a.ts": "export const used = 1;\n", "b.ts": "export const other = 2;\n", "huge.ts": huge})
    opened.workspace.indexer.index_head()
    assert opened.rename("other", "second", "b.ts")["semanticStatus"] == "checked"
    assert [entry.path for entry in opened.view.unparsed()] == ["huge.ts"]
    assert references(opened, "used", "a.ts") == {"huge.ts"}
    opened.rename("used", "first", "a.ts")
    assert opened.text("huge.ts") == huge.replace("used", "first")
