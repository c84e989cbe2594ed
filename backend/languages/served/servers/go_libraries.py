"""Where a Go library is handed a value that may have a certain field.

    db.Create(&user)          `user` is a `User`, which has the field
    func save(row any) { db.Create(row) }

A library does not know the project's types, so it takes them as `any` or as a type parameter, and can then read the
names of their fields. Most of the standard library is known not to.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.names import Mention, words_in
from pando.backend.languages.treesitter.description import first_child
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

_TYPES = ("class", "interface", "type")
_NAMES = ("identifier", "type_identifier", "field_identifier")
_ANY = re.compile(r"\bany\b|\binterface\s*\{\s*\}")
_STANDARD = re.compile(r"(?:^[^@]*|/toolchain@[^/]*)/src/(?!log/slog/|expvar/|net/rpc/)[^.]+/[^/]+\.go#")
_UP_TO_PARAMETERS = re.compile(r"func (?:\(.*?\) )?.*?\w(?:\[.*?\])?\(")
_TYPED_BY_ARGUMENTS = ("new", "make", "append")


def handed_to_libraries(analysis: Analysis, field: Declaration, sources: list[Source]) -> Iterator[tuple[Node, str]]:
    """The name of each function, type or field of a library that gets such a value, and where that is declared."""
    holders = _holders(analysis, field)
    for source in sources:
        handed = list(_handed(source))
        analysis.prefetch(Mention.of(name) for name, _ in handed)
        parameters = {each.name for each in analysis.engine.declarations(source) if each.kind == "type-parameter"}
        for name, values in handed:
            library = _library_of(analysis, name)
            if library is not None and any(_may_hold(analysis, each, holders | parameters) for each in values):
                yield name, library


def _handed(source: Source) -> Iterator[tuple[Node, list[Node]]]:
    """Values, with the name of what they are given to."""
    kinds = ("call_expression", "type_conversion_expression", "composite_literal", "assignment_statement")
    for node in source.nodes(source.table.of_kind(*kinds)):
        left = node.child("left")
        takers = left.listed("elements") if left else node.children[:1]
        for taker in takers:
            name = _last_name(taker)
            if name and (name.kind == "field_identifier" or not left):
                # Type arguments may look like an index.
                inner = [each for each in taker.children if each.field in ("index", "type-arguments")]
                yield name, [*inner, *node.children[1:]]


def _last_name(node: Node) -> Node | None:
    """`Load` of `config.Load[Settings]`."""
    inner = node.child("field") or node.child("name") or node.child("operand") or node.child("type")
    return node if node.kind in _NAMES else _last_name(inner) if inner else None


def _library_of(analysis: Analysis, name: Node) -> str | None:
    """A name that the server does not know is that of a library which is not installed."""
    for target in analysis.targets(Mention.of(name)):
        if target.outside:
            return None if _STANDARD.search(target.outside) else target.outside
        return next((path for path, _ in target.homes if "/vendor/" in f"/{path}"), None)
    return ""


def _may_hold(analysis: Analysis, value: Node, holders: set[str]) -> bool:
    if value.kind == "type_identifier":
        return value.text in holders
    called = _last_name(value.children[0]) if value.kind == "call_expression" else None
    if value.kind in _NAMES or (called and called.text not in _TYPED_BY_ARGUMENTS):
        described = analysis.hover(value.source, (called or value).start)
        return _spells_holder(_results(described) if called else described, holders)
    if value.kind == "binary_expression" or value.field == "key" or value.kind == "block":
        return False
    selected = value.child("field") or (value.child("type") if value.role == "parameter" else None)
    return any(_may_hold(analysis, each, holders) for each in ([selected] if selected else value.children))


def _results(signature: str) -> str:
    """What follows a function's parameters, without the comment that has a generic one's own signature."""
    signature, depth = signature.partition(" // ")[0], 1
    if opening := _UP_TO_PARAMETERS.match(signature):
        for offset in range(opening.end(), len(signature)):
            depth += {"(": 1, ")": -1}.get(signature[offset], 0)
            if not depth:
                return signature[offset + 1 :]
    return signature


def _holders(analysis: Analysis, field: Declaration) -> set[str]:
    """The names of the types whose values may have the field. A struct without a name is known by the field's."""
    engine = analysis.engine
    around = (engine.declaration_at(each) for each in field.node.ancestors())
    holders = {next((each.name for each in around if each and each.kind in _TYPES), field.name)}
    entries = [entry for path, entry in analysis.files.sources.items() if path not in analysis.left_out]
    declared = [each for source in analysis.program.sources(entries) for each in engine.declarations(source)]
    receivers = [(each.name, own) for each in declared if (own := first_child(each.node, "receiver"))]
    types = [each for each in declared if each.kind in _TYPES]
    while True:
        methods = {name for name, receiver in receivers if holders & words_in(receiver.code)}
        found = {each.name for each in types if each.name not in holders and _may_contain(each, holders, methods)}
        if not found:
            return holders
        holders |= found


def _may_contain(declared: Declaration, holders: set[str], methods: set[str]) -> bool:
    node = declared.node
    if declared.kind == "interface":
        asked = {name.text for each in node.descendants("method_elem") if (name := each.child("name"))}
        return not asked or not asked.isdisjoint(methods)
    return _spells_holder(node.text, holders)


def _spells_holder(code: str, holders: set[str]) -> bool:
    return bool(_ANY.search(code) or holders & words_in(code.encode()))
