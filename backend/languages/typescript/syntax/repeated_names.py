"""The names that surely stand for the same as an earlier one, so that the compiler is asked about each only once.

    import { a } from "./a";
    f(a); g(a);              the second `a` repeats the first
    (a) => a + a;            these lie beside another declaration: the second repeats the one before it

A name is sought from its place upwards. Two of one spelling and one use find the same if their ways meet before either
passes a node that holds a declaration of it. Which declarations are in scope is still left to the compiler.
"""

from collections.abc import Sequence

import numpy as np

from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.syntax import LIST, VOCABULARY, Ids, Node, Source, SyntaxTable

_VALUE, _TYPE, _NAMESPACE, _EXPORTED_TYPE = 1, 2, 3, 4
_VALUE_HOLDERS = (
    *("CallExpression", "NewExpression", "BinaryExpression", "ElementAccessExpression", "ArrayLiteralExpression"),
    *("ReturnStatement", "PropertyAccessExpression", "PropertyAssignment", "ConditionalExpression"),
)
# Within these, names are found that the file does not declare, or are sought by other rules.
_BORDERS = (
    *("SourceFile", "ModuleBlock", "EnumDeclaration", "Decorator", "ComputedPropertyName", "HeritageClause"),
    *("ExportAssignment", "WithStatement"),
)
# Finding the repeats reads the whole file, which takes about as long as asking about one name for this many nodes.
_NODES_PER_QUESTION = 150
# Among so few it never pays.
FEW_NAMES = 20


def firsts(tokens: Sequence[Node]) -> list[int]:
    """For each of these tokens of one source, the position of the first among them that it repeats, or its own."""
    source = tokens[0].source if len(tokens) > FEW_NAMES else None
    if source is None or source.language != "ts" or len(tokens) * _NODES_PER_QUESTION < len(source.table):
        return list(range(len(tokens)))
    table, rows = source.table, np.array([token.row for token in tokens])
    uses = _uses(table, rows)
    # In `A.B`, the way is that of `A`.
    leaders = np.where(uses == _EXPORTED_TYPE, table.parents[rows] + 1, rows)
    declaring = _declaring(table)
    spelled, led, declared = (_spellings(source, each) for each in (rows, leaders, declaring))
    numbers = {name: number for number, name in enumerate(set(led))}
    places = np.array([numbers[name] for name in led]) * len(table) + leaders
    rivals = np.array([numbers.get(name, -1) for name in declared], np.int64) * len(table) + declaring
    regions = _regions(table, places, np.sort(rivals))
    seen: dict[object, int] = {}
    return [
        seen.setdefault(key, position) if key[0] and key[1] != b"arguments" else position
        for position, key in enumerate(zip(uses.tolist(), led, spelled, regions.tolist(), strict=True))
    ]


def _spellings(source: Source, rows: Ids) -> list[bytes]:
    spans = zip(source.table.starts[rows].tolist(), source.table.ends[rows].tolist(), strict=True)
    written = [source.text[start:end] for start, end in spans]
    if b"\\u" not in b"".join(written):
        return written
    return [spelling(Node(source, row)).encode(errors="replace") for row in rows.tolist()]


def _owners(table: SyntaxTable, rows: Ids) -> Ids:
    parents = table.parents[rows].astype(np.int64)
    return np.where(table.kinds[parents] == VOCABULARY.code(LIST), table.parents[parents], parents)


def _uses(table: SyntaxTable, rows: Ids) -> Ids:
    """What each token is sought as, or 0 if it is not simply sought."""
    owners = _owners(table, rows)
    kinds, fields = table.kinds[owners], table.fields[rows]
    is_qualified = VOCABULARY.among(kinds, ["QualifiedName"]) & VOCABULARY.among(table.fields[owners], ["typeName"])
    is_qualified &= VOCABULARY.among(table.kinds[owners + 1], ["Identifier"])
    chosen = {
        _VALUE: VOCABULARY.among(kinds, _VALUE_HOLDERS) & ~VOCABULARY.among(fields, ["name"]),
        _TYPE: VOCABULARY.among(kinds, ["TypeReference"]),
        _NAMESPACE: is_qualified & (rows == owners + 1),
        _EXPORTED_TYPE: is_qualified,
    }
    uses: Ids = np.select(list(chosen.values()), list(chosen)) * VOCABULARY.among(table.kinds[rows], ["Identifier"])
    return uses


def _declaring(table: SyntaxTable) -> Ids:
    """The rows of all the names that may be declared in a scope, and of some more."""
    rows = np.flatnonzero(table.of_kind("Identifier") & VOCABULARY.among(table.fields, ["name"]))
    declaring: Ids = rows[~VOCABULARY.among(table.kinds[table.parents[rows]], ["PropertyAccessExpression"])]
    return declaring


def _regions(table: SyntaxTable, places: Ids, rivals: Ids) -> Ids:
    """For each name, the last node on its way up that holds no declaration of it; for a statement, their list.

    `places` and the sorted `rivals` are rows, plus a multiple of the table's length that is the same for one spelling.
    """
    regions = places % len(table)
    rivals = np.concatenate(([np.iinfo(np.int32).min], rivals[rivals >= 0], [np.iinfo(np.int64).max]))
    following = np.searchsorted(rivals, places)
    before, after = rivals[following - 1] - (places - regions), rivals[following] - (places - regions)
    is_border = table.of_kind(*_BORDERS)
    climbing = np.flatnonzero(regions)
    while len(climbing):
        owners = _owners(table, regions[climbing])
        is_clear = (before[climbing] < owners) & (after[climbing] >= owners + table.sizes[owners]) & ~is_border[owners]
        climbing = climbing[is_clear]
        regions[climbing] = owners[is_clear]
    lists = table.parents[regions]
    return np.where(VOCABULARY.among(table.fields[lists], ["statements"]), lists, regions)
