"""The splices for lists, on text alone."""

import numpy as np
import pytest

from pando.backend.edits.apply.carry_ids import carried_ids
from pando.backend.edits.apply.splices import splice
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.typescript.formatting.lists import arrange
from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Source


@pytest.fixture(scope="module")
def parse():
    language = TypeScript()

    def parsed(text):
        table = language.parse([Unparsed("a.tsx", "ts", text.encode())])[0]
        table.ids[:] = np.arange(1, len(table) + 1)
        return Source(1, "a.tsx", "ts", text.encode(), table)

    yield parsed
    language.close()


def lists(source, field):
    return [node for node in source.root.descendants("SyntaxList") if node.field == field]


# The text; the field of its last such list; the list's new values, as old indices and new code; the result.
CASES = [
    ("f(a, b)", "arguments", [1, "c", 0], "f(b, c, a)"),
    ("f(a, b, c)", "arguments", [1], "f(b)"),
    ("f(a)", "arguments", [], "f()"),
    ("f()", "arguments", ["a", "b"], "f(a, b)"),
    ("f(/* x */ a, b /* y */)", "arguments", [1, 0], "f(b /* y */, /* x */ a)"),
    ("f(\n  a, // x\n  b // y\n)", "arguments", [1, 0], "f(\n  b, // y\n  a // x\n)"),
    ("f(\r\n\ta,\r\n)", "arguments", [0, "b"], "f(\r\n\ta,\r\n\tb,\r\n)"),
    ("f(a, b // y\n)", "arguments", [1, 0], "f(b, // y\na\n)"),
    ("function f(\n  a,\n) {}", "parameters", [0, "...b"], "function f(\n  a,\n  ...b\n) {}"),
    ("g(x => 1)", "parameters", [0, "y"], "g((x, y) => 1)"),
    ("g(x => 1)", "parameters", ["y", 0], "g((y, x) => 1)"),
    ("g(x => 1)", "parameters", [], "g(() => 1)"),
    ("f<A>()", "typeArguments", [], "f()"),
    ("x = {}", "properties", ["a: 1"], "x = { a: 1 }"),
    ("x = { a }", "properties", [0, "b() {\n  c;\n}"], "x = {\n  a,\n  b() {\n    c;\n  },\n}"),
    ("x = [a, , b]", "elements", [0, 1], "x = [a, ,]"),
    ("import { a, b } from 'm'", "elements", [0], "import { a } from 'm'"),
    ("let a = 1, b = 2;", "declarations", [1], "let b = 2;"),
    ("let a = 1,\n    b = 2;", "declarations", [0, 1, "c"], "let a = 1,\n    b = 2,\n    c;"),
    ("type T = A | B | C;", "types", [2, 0], "type T = C | A;"),
    ("type T =\n  | A\n  | B;", "types", ["Z", 0, 1, "C"], "type T =\n  | Z\n  | A\n  | B\n  | C;"),
    ("type T =\n  // a\n  | A\n  // b\n  | B;", "types", [1, "Z", 0], "type T =\n  // b\n  | B\n  | Z\n  // a\n  | A;"),
    ("type T = A | // a\n  B |\n  C;", "types", [2, 0, 1], "type T = C |\n  A | // a\n  B;"),
    ("type T = { a: 1; b: 2 }", "members", [1, 0], "type T = { b: 2; a: 1 }"),
    ("type T = { a: 1, b: 2 }", "members", [0], "type T = { a: 1 }"),
    ("/** d */\nexport async function f() {}", "modifiers", [1], "/** d */\nasync function f() {}"),
    ("/** d */\nexport function f() {}", "modifiers", [], "/** d */\nfunction f() {}"),
    ("x = <a />", "properties", ["b"], "x = <a b />"),
    ("if (a) {}", "statements", ["b;"], "if (a) {\n  b;\n}"),
    ("if (a) {\n  // later\n}", "statements", ["b;"], "if (a) {\n  // later\n  b;\n}"),
    ("if (a) {\n  b; // x\n}", "statements", [], "if (a) {}"),
    ("if (a) { // why\n  b;\n  c;\n}", "statements", [1], "if (a) { // why\n  c;\n}"),
    ("if (a) { b }", "statements", [0, "c"], "if (a) { b; c }"),
    ("switch (a) {\n  case 1:\n}", "statements", ["b;"], "switch (a) {\n  case 1:\n    b;\n}"),
    ("a;\n\n/** d */\nb;\n\nc;\n", "statements", [0, 2], "a;\n\nc;\n"),
    ("a;\n\n// part\n\nb;\nc;\n", "statements", [0, 2], "a;\n\n// part\n\nc;\n"),
    ("a;\nb;", "statements", [0], "a;"),
    ("a;\n", "statements", [], ""),
    ("", "statements", ["a;"], "a;\n"),
    ("\ufeff// d\na;\nb;\n", "statements", [1, 0], "\ufeffb;\n// d\na;\n"),
    ("#!/bin/x\n// @ts-check\n// d\na;\n", "statements", ["z;", 0], "#!/bin/x\n// @ts-check\nz;\n// d\na;\n"),
    ("// Mine.\n\na;\nb;\n", "statements", [1], "// Mine.\n\nb;\n"),
    ("a;\n", "statements", ["import 'm';", 0], "import 'm';\n\na;\n"),
    ("a\nb;\n[c] = d\n", "statements", [0, 2], "a\n;[c] = d\n"),
    ("a\n;[c] = d\n", "statements", [1, 0], "[c] = d\na\n"),
    ("a\n;[c] = d\n", "statements", [0, "b", 1], "a\nb\n;[c] = d\n"),
    ("a\n;[c] = d\n", "statements", [1], "[c] = d\n"),
]


@pytest.mark.parametrize(("text", "field", "values", "expected"), CASES)
def test_a_list_is_rearranged_as_its_author_would(parse, text, field, values, expected):
    source = parse(text)
    sequence = lists(source, field)[-1]
    old = sequence.values
    wanted = [old[value] if isinstance(value, int) else value.encode() for value in values]
    result = splice(source, arrange(sequence, wanted))
    assert result.text.decode() == expected
    removed = frozenset(node.id for node in old if node not in wanted)
    ids = set(carried_ids(result, parse(expected).table, Rewrite(removed=removed)).tolist())
    assert {node.id for node in old} & ids == {node.id for node in wanted if not isinstance(node, bytes)}


def test_a_moved_value_is_indented_anew_except_within_templates(parse):
    origin = parse("// d\nif (a) {\n  b(`x\n  y`);\n\n  c;\n}\n")
    target = parse("{\r\n\tz;\r\n}")
    sequence = lists(target, "statements")[-1]
    result = splice(target, arrange(sequence, [*sequence.values, lists(origin, "statements")[0].values[0]]))
    assert result.text == b"{\r\n\tz;\r\n\t// d\r\n\tif (a) {\r\n\t\tb(`x\n  y`);\r\n\r\n\t\tc;\r\n\t}\r\n}"


def test_edits_within_moved_values_travel_with_them(parse):
    source = parse("f(f(a, b), f(c, d))")
    splices = [each for found in lists(source, "arguments") for each in arrange(found, found.values[::-1])]
    assert splice(source, nested(source, splices)).text == b"f(f(d, c), f(b, a))"


def test_a_style_is_read_from_the_file(parse):
    style = style_of(parse("const a = {\r\n    b: 'c'\r\n}\r\n"))
    assert (style.newline, style.indent, style.quote) == (b"\r\n", b"    ", b"'")
    assert not style.semicolons and not style.trailing_commas
