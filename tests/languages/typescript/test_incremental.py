"""An edit re-checks and re-indexes all that it can affect, and leaves alone what it cannot."""

import pytest

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import check_candidate
from pando.backend.edits.planners.rename import plan_rename
from pando.backend.languages.typescript.compiler import sessions
from pando.backend.model.splices import Rewrite, Splice

USER = 'import * as lib from "./lib";\n'


def replaced(opened, path, old, new):
    """A candidate in which the smallest node around `old` is written anew."""
    candidate = Candidate(opened.view, checked=True)
    source = opened.source(path)
    start = source.text.index(old.encode())
    token = source.token_at(start)
    node = next(each for each in (token, *token.ancestors()) if each.end >= start + len(old) and not each.is_list)
    text = source.text[node.start : node.end].replace(old.encode(), new.encode())
    removed = {
        node.id,
        *(each.id for each in node.ancestors() if each.row and not each.is_list and each.code == node.code),
    }
    candidate.rewrite(Rewrite({source.document_id: [Splice(node.start, node.end, (text,))]}, frozenset(removed)))
    return candidate


def state(view, entry):
    language = view.workspace.languages["ts"]
    facts = language.facts(view, view.source(entry))
    diagnostics = [(each.line, each.code, each.message) for each in language.diagnostics(view, [entry])]
    return diagnostics, (facts.kinds.tolist(), facts.sources.tolist(), facts.targets.tolist())


# What the library says, how it changes, what its user does, and whether the user is re-checked and re-indexed.
CASES = {
    "body behind a return type": ("export function f(): number { return 1; }", "1", "2", "lib.f();", False, False),
    "body with a plain inferred type": (
        "export const f = () => { return 1 + 1; };",
        "+",
        "-",
        "lib.f();",
        False,
        False,
    ),
    "initializer behind a type": ("export const f: () => void = () => [1];", "1", "2", "lib.f();", False, False),
    "method of a class with private members": (
        "export class A { private n = 1; f() { console.log(2); } }",
        *("2", "3", "new lib.A().f();", False, False),
    ),
    "inferred type changes": ("export function f() { return 1; }", "1", "'a'", "lib.f().toFixed();", True, True),
    "inferred predicate goes": (
        "export const f = (x: string | null) => x !== null;",
        *("x !== null", "!!x", "['', null].filter(lib.f)[0].length;", True, True),
    ),
    "same shape from another declaration": (
        "const a = { x: 1 }, b = { x: 2 };\nexport function f() { return (a); }",
        *("(a)", "(b)", "lib.f().x;", False, True),
    ),
    "helper that is not exported": ("function g(a: 1) {}\nexport const x = 0;", "a: 1", "a: 2", "lib.x;", False, True),
    "private member's type": (
        "export class A { private n = 1; }",
        *("1", "'a'", "new lib.A()['n'].toFixed();", True, True),
    ),
    "internal declaration": (
        "/** @internal */\nexport const n: number = 1 as never;",
        *("number", "string", "lib.n.toFixed();", True, True),
    ),
    "constructor decides a property's type": (
        "export class A { n; constructor() { this.n = 1; } }",
        *("1", "'a'", "new lib.A().n.toFixed();", True, True),
    ),
    "initializer narrows a union": (
        "const u: string | number = 1;\nexport const n = u;",
        *("1", "'a'", "lib.n.toFixed();", True, True),
    ),
    "local class of the same name": (
        "export function f() { class A { n = 1; } return new A(); }",
        *("1", "'a'", "lib.f().n.toFixed();", True, True),
    ),
    "another function's class of the same name": (
        "function a() { class A { n = 1; } return new A(); }\nfunction b() { class A { m = 1; } return new A(); }\n"
        "export function f() { return [(a)()]; }",
        *("(a)", "(b)", "lib.f()[0].n;", True, True),
    ),
    "another function's alias of the same name": (
        "function a() { type A = { n: 1 }; return {} as A; }\nfunction b() { type A = { m: 1 }; return {} as A; }\n"
        "export function f(x: 0 | 1) { return x ? (a)() : null; }",
        *("(a)", "(b)", "lib.f(1)!.n;", True, True),
    ),
    "the same named types": (
        "interface A { n: 1 }\ndeclare const a: A[];\nexport function f(x: number) { return x > 2 ? a : !x; }",
        *("2", "3", "lib.f(1);", False, False),
    ),
    "const enum value": ("export const enum E { A = 1 }", "1", "2", "const one: 1 = lib.E.A; one;", True, True),
}


@pytest.mark.parametrize("name", CASES)
def test_reach(project, name):
    library, old, new, use, rechecked, reindexed = CASES[name]
    config = '{"compilerOptions": {"strict": true, "stripInternal": true, "noEmit": true, "types": [], "lib": ["es5"]}}'
    files = {"lib.ts": library, "user.ts": USER + use, "apart.ts": "export {};", "tsconfig.json": config}
    opened = project(files | {"console.d.ts": "declare const console: any;"})
    before, after = opened.view, replaced(opened, "lib.ts", old, new).view
    user = opened.entry("user.ts")

    reach = opened.workspace.languages["ts"].reach(before, after)

    assert (user.document_id in reach.recheck, user.document_id in reach.reindex) == (rechecked, reindexed)
    assert opened.entry("apart.ts").document_id not in reach.reindex
    (old_diagnostics, old_facts), (new_diagnostics, new_facts) = state(before, user), state(after, user)
    assert (old_diagnostics != new_diagnostics) == rechecked
    assert reindexed or old_facts == new_facts


def test_a_global_declaration_reaches_files_that_do_not_import_it(project):
    opened = project({"globals.d.ts": "declare const LIMIT: number;", "user.ts": "export const x = LIMIT.toFixed();"})
    after = replaced(opened, "globals.d.ts", "number", "unknown").view
    assert opened.entry("user.ts").document_id in opened.workspace.languages["ts"].reach(opened.view, after).recheck


def test_dropping_the_import_that_loads_a_library_reaches_every_file(project):
    files = {
        "node_modules/polyfill/index.d.ts": "declare const PATCHED: true;",
        "node_modules/other/index.d.ts": "export {};",
        "setup.ts": 'import "polyfill";',
        "user.ts": "export const x = PATCHED;",
    }
    opened = project(files)
    after = replaced(opened, "setup.ts", '"polyfill"', '"other"').view
    assert opened.entry("user.ts").document_id in opened.workspace.languages["ts"].reach(opened.view, after).recheck


def test_a_new_file_reaches_only_those_whose_imports_it_captures(project):
    files = {"util/index.ts": "export const n = 1;", "user.ts": 'import "./util";', "apart.ts": "export {};"}
    opened = project(files)
    candidate = Candidate(opened.view, checked=True)
    created = candidate.create("util.ts", "file", 0o644, b"export {};", "ts")
    reach = opened.workspace.languages["ts"].reach(opened.view, candidate.view)
    assert reach.recheck == {
        created.document_id,
        *(opened.entry(path).document_id for path in ("user.ts", "tsconfig.json")),
    }


@pytest.mark.parametrize(("name", "reaches"), [("T", False), ("given", False), ("held", True)])
def test_the_names_of_parameters_are_no_part_of_a_files_shape(project, name, reaches):
    library = "export class Box<T> { private n = 1; constructor(given: T, public held = given) {} }"
    opened = project({"lib.ts": library, "user.ts": USER + "new lib.Box(1);"})
    candidate = Candidate(opened.view, checked=True)
    plan_rename(candidate, opened.symbol(name).id, "other")
    assert (opened.entry("user.ts").document_id in check_candidate(candidate).recheck) == reaches


SMALL_CONFIG = '{"compilerOptions": {"allowJs": true, "module": "esnext", "types": [], "lib": ["es2015"]}}'
OFFERING = """export const size = 1;
export function plain() { const local = 1; return { local }; }
export function self<T>(this: T) { return this; }
export interface Apple { kind: "a" }
export interface Melon { kind: "m" }
"""
HELD = "export const held ="
# How `middle.ts` gets at the module that offers `size`, and whether that carries the name on to its own importer.
PASSAGES = {
    "by name": (f'import {{ size }} from "./lib"; {HELD} {{ size }};', False),
    "as a member": (f"{USER} {HELD} {{ size: lib.size, made: lib.plain() }}; export type A = lib.Apple;", False),
    "through a barrel": (f'import {{ inner }} from "./barrel"; {HELD} {{ size: inner.size }};', False),
    "through two namespaces": (f'import * as all from "./barrel"; {HELD} {{ size: all.inner.size }};', False),
    "whole": (f"{USER} {HELD} lib;", True),
    "spread": (f"{USER} {HELD} {{ ...lib }};", True),
    "shorthand": (f"{USER} {HELD} {{ lib }}.lib;", True),
    "operand": (f"{USER} declare const no: null; {HELD} no ?? lib;", True),
    "typeof": (f"{USER} export declare const held: typeof lib;", True),
    "import type": ('export declare const held: typeof import("./lib");', True),
    "loaded later": (f'{HELD} await import("./lib");', True),
    "exported again": (f"{USER} export {{ lib as held }};", True),
    "aliased": (f"{USER} import other = lib; {HELD} other;", True),
    "as this": (f"{USER} {HELD} lib.self();", True),
    "as this of a barrel": (f'import * as all from "./stars"; {HELD} all.self();', True),
    "a barrel of stars, whole": (f'import * as all from "./stars"; {HELD} all;', True),
    "a barrel's namespace": (f'import {{ inner as it }} from "./barrel"; {HELD} it;', True),
    "a barrel's namespace by member": (f'import * as all from "./stars"; {HELD} all.inner;', True),
    "a barrel's namespace, renamed": (f'import {{ outer }} from "./stars"; {HELD} outer;', True),
    "by JavaScript": ('export { held } from "./script";', True),
    "as a global": (f"{HELD} null! as typeof Offered;", True),
}


def test_renaming_a_value_reaches_only_where_its_module_is_held_whole(project):
    files = {
        "tsconfig.json": SMALL_CONFIG,
        "lib.ts": OFFERING,
        "barrel.ts": 'export * as inner from "./lib";',
        "stars.ts": 'export * from "./lib"; export * from "./barrel"; export { inner as outer } from "./barrel";',
        "script.js": f"{USER} {HELD} lib;",
    }
    for number, (middle, _) in enumerate(PASSAGES.values()):
        files[f"middle{number}.ts"] = middle
        # The name is put together from parts, so that no rename can find it.
        files[f"user{number}.ts"] = (
            f'import {{ held }} from "./middle{number}"; export type It = (typeof held)[`si${{"ze"}}`];'
        )
    global_offer = {"global.d.ts": 'export * from "./lib"; export as namespace Offered;'}
    for extra, names in (({}, list(PASSAGES)[:-1]), (global_offer, ["as a global"])):
        opened = project(files | extra)
        candidate = Candidate(opened.view, checked=True)
        plan_rename(candidate, opened.symbol("size", "lib.ts").id, "extent")
        for name in names:
            user = opened.entry(f"user{list(PASSAGES).index(name)}.ts")
            breaks = state(opened.view, user)[0] != state(candidate.view, user)[0]
            assert breaks == (user.document_id in candidate.witnesses) == PASSAGES[name][1], name
        assert opened.rename("size", "extent", "lib.ts")["refusal"]["code"] == "new-diagnostics"


def test_names_that_can_reach_types_in_other_ways_are_checked_in_all_dependants(project):
    middle = """type Overloads<U> = (U extends {} ? (f: () => U) => 0 : 0) extends (f: infer F) => 0 ? F : 0;
        export declare const pick: Overloads<lib.Apple | lib.Melon>;
        export namespace space { export const inside = 1; }
        export const [whole, everything] = [space, globalThis];"""
    user = """import { pick, whole, everything } from "./middle";
        export const kind: "a" = pick().kind;
        export type Both = [(typeof whole)[`in${"side"}`], (typeof everything)[`wi${"de"}`]];"""
    files = {"lib.ts": OFFERING, "middle.ts": USER + middle, "user.ts": user, "script.ts": "var wide = 1;"}
    opened = project(files | {"tsconfig.json": SMALL_CONFIG})
    assert state(opened.view, opened.entry("user.ts"))[0] == []
    for name, path in (("Apple", "lib.ts"), ("inside", "middle.ts"), ("wide", "script.ts")):
        refusal = opened.rename(name, "Zebra", path)["refusal"]
        assert (refusal["code"], refusal["places"][0]["path"]) == ("new-diagnostics", "user.ts"), name


def test_a_file_that_only_spells_the_new_name_is_checked(project):
    user = USER + "// @ts-ignore\nexport const missing = lib.extent;"
    opened = project({"lib.ts": OFFERING, "user.ts": user, "tsconfig.json": SMALL_CONFIG})
    assert opened.rename("size", "extent", "lib.ts")["refusal"]["code"] == "binding-changed"


def test_the_types_of_a_large_check_are_dropped_before_the_next(project, monkeypatch):
    monkeypatch.setattr(sessions, "_MOST_JUDGED_BYTES", len(OFFERING))
    user = USER + "export const wrong: string = lib.plain().local;"
    opened = project({"lib.ts": OFFERING, "user.ts": user, "tsconfig.json": SMALL_CONFIG})
    base, language = opened.view, opened.workspace.languages["ts"]

    def type_count():
        return language.within(base, lambda session: session.checkers[0].call("getProgramStatistics")["typeCount"])

    known = [state(base, entry) for entry in base.manifest.managed]
    before = type_count()
    language.diagnostics(replaced(opened, "lib.ts", "1", "2").view, [opened.entry("lib.ts")])
    assert type_count() < before
    assert [state(base, entry) for entry in base.manifest.managed] == known
