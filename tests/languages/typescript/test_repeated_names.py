"""Names that are taken to repeat another, against what the compiler says of each."""

import pytest

from benchmarks.corpora import corpus
from pando.backend.languages.typescript.syntax.repeated_names import firsts

OTHER = "export type A = 1; export const a = 1; export namespace N { export type A = 2; export const a = 2; }\n"
NAMES = """
import * as o from "./other.js";
import { N } from "./other.js";
declare function f(...all: unknown[]): any;
const a = 1; type A = 1; type T = 1; const both = 1; type both = 2;
f(a, a, both, [a, a], { key: a }); f(a + a, o.a, N.a);
let types: [A, A, both, o.A, o.A, N.A, N.A, o.N.A, typeof o.a, typeof both, import("./other.js").N.A];
function parameters(first = f(a), a = 2, last = f(a)): A { type A = 2; let inner: A; return f(a, arguments); }
function hoisted() { f(a); { var a = 3; } return f(a, arguments, () => f(arguments)); }
function escaped() { f(a); const \\u0061 = 4; f(a, \\u0061); }
function blocks() { f(a); { f(a); let a; f(a); } f(a); for (const a of f(a)) f(a); try { f(a); } catch (a) { f(a); } }
switch (f(a)) { case 1: f(a); case 2: let a; f(a); }
const named = [f(a), function a() { f(a); }, class a { m() { f(a); } }, f(a)];
class Generic<T> { static wrong: T; right!: T; [f(null as T)](own: T) {} static { f(a); } m(@f(a) a: T) { f(a); } }
class Heir extends f(a, o.a) implements N.A, o.A { field = f(a); constructor(a: A) { super(); f(a); } }
type Inferred<U> = [T, U extends [infer T] ? T : T, { [T in keyof T]: T }, <T>(own: T) => T, T];
namespace Open { export const a = 5; export type A = 5; export namespace N { export type A = 6; } }
namespace Open { f(a); let merged: [A, N.A]; }
enum Each { a }
enum Each { b = f(a) }
declare module "./other.js" { const added: [A, N.A]; }
export default o.a;
"""


def differences(view, path):
    source = view.source(view.manifest.by_path[path])
    tokens = source.root.descendants("Identifier")

    def compare(session):
        checker = session.checker_of(source.document_id)
        each_asked = checker.meanings_at(checker.locations(tokens))
        pairs = zip(tokens, each_asked, checker.meanings_of_names(tokens), strict=True)
        return [(token.line, token.text) for token, own, repeated in pairs if own is not repeated]

    return view.language(source).within(view, compare), len(tokens) - len(set(firsts(tokens)))


def test_a_repeat_stands_for_what_the_compiler_says(project):
    wrong, repeats = differences(project({"other.ts": OTHER, "names.ts": NAMES}).view, "names.ts")
    assert wrong == []
    assert repeats > 30


@pytest.mark.sweep
def test_so_it_does_in_all_of_zod(project):
    view = project(corpus("zod")).view
    found = [differences(view, entry.path) for entry in view.manifest.managed if entry.language == "ts"]
    assert [wrong for wrong, _ in found if wrong] == []
    assert sum(repeats for _, repeats in found) > 10_000
