"""Parameters and type parameters that are resolved from the syntax, against what the compiler says of them."""

from pando.backend.languages.typescript.semantics import facts
from pando.backend.languages.typescript.syntax.declarations import declarations
from pando.backend.languages.typescript.syntax.plain_parameters import lone_parameters, plain_type_parameters

PLAIN = """
type T = "outer";
export type Alias<T, U extends T = T> = [T, U, <T>(inner: T) => U, new <U>(made: U) => T, { <T>(): T; m<U>(): U }];
export function body<T>(given: T, { T: other }: { T: T }): T {
  const same = <\\u0054,>(each: T): \\u0054 => each;
  class Within implements T { static field: T; }
  /** Of {@link T}. */
  return same(other as T) satisfies T;
}
export const after: T = "outer";
export const keyed = { [null! as T]<T>(own: T) { return own; } };
"""
DOUBTFUL = """
type T = "outer";
declare function mark<V>(): any;
export function hidden<T>(given: T) { { type T = 1; let inner: T; } { interface T {} let inner: T; } }
export function merged<T>(T: T): T { return T; }
export function local<T>(given: T) { const T = given; let other: T; }
export function twice<T, T>(given: T) {}
export function named<T>(given: T) { return class T { field!: T; }; }
export function generic<T>(given: T) { class Box<T> { field!: T; } }
export function listed<T>(given: T) { enum Each { T, Other = null! as T } }
export type Inferred<T> = T extends (infer T)[] ? T : T;
export type Mapped<T> = { [T in keyof T]: T };
export class Marked { method<T>(@mark<T>() given: T) {} }
export function again(twin: 1, twin: 2, redeclared: 3, { within }: any, within: 4, this: 5) { var redeclared; }
export class Keeper { constructor(readonly kept: 1, passing: 2) {} [key: string]: unknown }
export interface Open<T> { first: T }
export interface Open<T> { second: T }
"""


def test_they_give_the_facts_that_the_compiler_gives(project, monkeypatch):
    view = project({"src/plain.ts": PLAIN, "src/doubtful.ts": DOUBTFUL}).workspace.view()
    plain, doubtful = (view.source(view.manifest.by_path[f"src/{name}.ts"]) for name in ("plain", "doubtful"))

    def all_facts():
        found = [view.language(source).facts(view, source) for source in (plain, doubtful)]
        return [[column.tolist() for column in (f.kinds, f.sources, f.targets, f.vias, f.merged)] for f in found]

    uses = plain_type_parameters(plain, declarations(plain))
    assert [len(uses[each]) for each in sorted(uses, key=lambda node: node.row)] == [4, 2, 1, 1, 1, 1, 6, 2, 1]
    assert [each.text for each in plain_type_parameters(doubtful, declarations(doubtful))] == ["V"]
    assert {each.children[0].text for each in lone_parameters(doubtful, declarations(doubtful))} == {"given"}
    from_syntax = all_facts()
    monkeypatch.setattr(facts, "lone_parameters", lambda *_: [])
    monkeypatch.setattr(facts, "plain_type_parameters", lambda *_: {})
    assert from_syntax == all_facts()
