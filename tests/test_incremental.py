"""An edit re-checks and re-indexes all that it can affect, and leaves alone what it cannot."""

import pytest

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import vet
from pando.backend.edits.rename import plan_rename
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
    assert (opened.entry("user.ts").document_id in vet(candidate).recheck) == reaches
