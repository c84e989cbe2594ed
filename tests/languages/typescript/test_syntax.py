"""The concrete tree."""

import random
from dataclasses import replace

import numpy as np
import pytest

from pando.backend.languages.interface import Unparsed
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.syntax.concrete_tree import TRIVIA
from pando.backend.model.syntax import Source
from pando.backend.store.formats import pack_table, unpack_table


@pytest.fixture(scope="module")
def parse():
    language = TypeScript()

    def parse(text, path="a.ts"):
        name = "js" if "js" in path else "ts"
        table = language.parse([Unparsed(path, name, text.encode())])[0]
        return Source(0, path, name, text.encode(), replace(table, ids=np.arange(2, 2 * len(table) + 2, 2)))

    yield parse
    language.close()


def follow(node, path):
    for index in path:
        node = node.children[index]
    return node.kind, node.role


def test_child_indexes_count_punctuation_and_lists(parse):
    attempt, choice = parse("try {} finally {} if (true) {} else {}").root.listed("statements")
    assert follow(attempt, [1, 1]) == follow(attempt, [3, 1]) == ("SyntaxList", "statements")
    assert follow(choice, [2]) == ("TrueKeyword", "condition")
    assert follow(choice, [4, 1]) == follow(choice, [6, 1]) == ("SyntaxList", "statements")


def test_values_have_the_singular_role_and_lists_the_plural(parse):
    parameters = parse("function f(a, b,) {}").root.descendants("FunctionDeclaration")[0].child("parameters")
    assert parameters.role == "parameters"
    assert [child.role for child in parameters.children] == ["parameter", "separator"] * 2


def test_doc_comments_are_trivia_also_where_they_declare_types(parse):
    code = "class A { static x; f(a) { return (a); } }"
    documented = (
        "/** @typedef {number} N */ /** @template T\n @implements {B} */ class A { /** @private */ static x; "
        "/** @template U\n @this {A}\n @param {N} a\n @returns {N} */ f(a) { return /** @type {N} */ (a); } }"
    )
    plain, other = parse(code, "a.js").table, parse(documented, "a.js").table
    for column in ("kinds", "roles", "fields", "parents"):
        assert getattr(plain, column).tolist() == getattr(other, column).tolist()


PIECES = [
    *"(){}[]<>,;:.?!=+-*/@#\\'\"`é😀\ufeff\u2028\u00a0",
    *["</", "/>", "...", "?.", "=>", "++", "${"],
    *["class", "function", "const", "import", "export", "from", "async", "if", "else", "type", "namespace", "x", "1"],
    *["/*", "*/", "//", "/** @type {T} */", "/** @param {x} x", "/** @overload */", "\n", "\r\n", " ", "<<<<<<< a\n"],
]


@pytest.mark.parametrize("path", ["a.ts", "a.tsx", "a.js"])
def test_any_text_gets_a_well_formed_tree_that_survives_the_store(parse, path):
    pick = random.Random(path)
    for _ in range(250):
        text = "".join(piece + pick.choice(["", " "]) for piece in pick.choices(PIECES, k=pick.randint(0, 25)))
        # Without the grammar, the gap `</` before a comment cannot be told from `<` before one.
        text = text.replace("<//", "</ /").replace("</*", "</ *")
        source = parse(text, path)
        table, rows = source.table, np.arange(1, len(source.table))
        parents = table.parents[1:]
        assert (parents < rows).all() and (rows + table.sizes[1:] <= parents + table.sizes[parents]).all(), text
        gaps = zip([0, *table.ends[table.tokens]], [*table.token_starts, len(source.text)], strict=True)
        for start, end in gaps:
            assert start <= end and TRIVIA.match(source.text, start).end() >= end, text
        assert all(node.text is not None for node in source.nodes(table.sizes > 0))
        stored = unpack_table(pack_table(table))
        for column in ("kinds", "roles", "fields", "starts", "ends", "parents", "sizes", "ids"):
            assert np.array_equal(getattr(stored, column), getattr(table, column)), text


def test_very_deep_nesting_needs_no_recursion(parse):
    source = parse("x = " + "[" * 3000 + "]" * 3000 + " + a" * 5000)
    assert len(source.table.tokens) == 2 + 6000 + 10_000
