"""A source's relationships, from what its names stand for."""

from pando.backend.languages.interface import Program
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.meanings import Meaning, declarations_of
from pando.backend.model.facts import RELATIONSHIP_CODE, FactRow, Facts
from pando.backend.model.syntax import Node, Source

_TYPES = ("class", "interface", "type", "enum")


def facts_of(analysis: Analysis, program: Program, source: Source) -> Facts:
    """`program` gives the IDs: a snapshot shares its candidate's analysis, but may have carried a symbol over."""
    rows: dict[FactRow, int] = {}
    merged: set[tuple[int, int]] = set()

    def add(kind: str, node: Node, meaning: Meaning) -> int:
        symbol = program.manifest.symbol_id(each.node.id for each in declarations_of(meaning))
        rows[RELATIONSHIP_CODE[kind], node.id, symbol, 0, 0] = node.row
        return symbol

    mentions = analysis.engine.all_mentions(source)
    analysis.prefetch(mentions)
    for mention in mentions:
        declaration = analysis.engine.declared_by(mention.token)
        declared = analysis.meanings.declared_by(declaration) if declaration else None
        if declaration and declared:
            symbol = add("declaration", declaration.node, declared)
            others = (each.node for each in declarations_of(declared))
            merged |= {(symbol, each.id) for each in others if each.source.document_id != source.document_id}
        for meaning in analysis.meanings.of(mention):
            if meaning != declared and (targets := declarations_of(meaning)):
                add("reference", mention.token, meaning)
                if call := _call_of(mention.token):
                    add("construct" if targets[0].kind in _TYPES else "call", call, meaning)
    return Facts.of(sorted(rows, key=lambda row: (rows[row], row)), sorted(merged))


def _call_of(name: Node) -> Node | None:
    """The node whose arguments follow the name, as in `a.b.name(1)` or `name<T>(1)`."""
    callee = name
    while callee.row and (callee.owner.end == callee.end or _has_only_type_arguments(callee.owner, callee)):
        callee = callee.owner
    arguments = callee.owner.child("arguments")
    is_next = arguments is not None and callee.source.token_at(callee.end).text == "("
    return callee.owner if arguments and is_next and callee.end < arguments.start else None


def _has_only_type_arguments(node: Node, name: Node) -> bool:
    listed = node.child("type-arguments")
    return listed is not None and name.end <= listed.start and node.child("arguments") is None
