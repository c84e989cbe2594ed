"""Putting one node in another's slot, with the brackets that keep both it and its neighbours whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from pando.backend.languages.typescript.formatting.extents import Extent, last_token, next_token_start
from pando.backend.languages.typescript.formatting.indentation import reindented
from pando.backend.languages.typescript.formatting.style import has_break, indent_at, style_of
from pando.backend.languages.typescript.formatting.values import Item, Marks, continues, is_unterminated
from pando.backend.languages.typescript.structure.fragments import SCRATCH
from pando.backend.languages.typescript.structure.slots import TYPE_LISTS, sort_of
from pando.backend.model.splices import Piece, Splice, insertion
from pando.backend.model.syntax import Node

_LOOSE = ("BinaryExpression", "ConditionalExpression", "ArrowFunction", "YieldExpression")
_CASTS = ("AsExpression", "SatisfiesExpression")
_UNARY = (
    *("PrefixUnaryExpression", "AwaitExpression", "TypeOfExpression", "VoidExpression", "DeleteExpression"),
    "TypeAssertionExpression",
)
_LOOSE_TYPES = ("FunctionType", "ConstructorType", "ConditionalType", "UnionType")
_UNMIXABLE = ({b"??", b"||"}, {b"??", b"&&"})
_CHAINS = ("PropertyAccessExpression", "ElementAccessExpression", "CallExpression", "NonNullExpression")


@dataclass(frozen=True)
class Attempt:
    """`grouped` are the nodes that these splices put in brackets."""

    splices: tuple[Splice, ...]
    grouped: tuple[Node, ...] = ()


def swaps(old: Node, new: Extent) -> Iterator[Attempt]:
    """Whether the plain text would regroup is found by trying it, except where the parser lets bad syntax pass."""
    if old.field == "operatorToken":
        yield from _operator_swaps(old, new)
        return
    item, sort = Item(new), sort_of(old)
    can_group = sort in ("expression", "type", "statement") or old.owner.kind == "ArrowFunction"
    # In new code a comma is likelier a second value, which the slot cannot take, than an operator.
    can_group &= not (_operator(new.node) == b"," and new.node.source.document_id == SCRATCH)
    if not can_group or not (item.needs_own_line or _is_barred(new.node, old, _operator(old.owner))):
        yield Attempt((_plain(old, item),))
    if can_group:
        yield Attempt((_grouped(old, item, b"{}" if sort == "statement" else b"()"),), (new.node,))


def is_too_loose(value: Node, sequence: Node) -> bool:
    """Whether a value needs parentheses in this list."""
    if sequence.owner.kind in TYPE_LISTS:
        return value.kind in (*_LOOSE_TYPES, sequence.owner.kind)
    return _operator(value) == b","


def _operator(node: Node) -> bytes:
    token = node.child("operatorToken") if node.kind == "BinaryExpression" else None
    return token.code if token else b""


def _is_barred(value: Node, slot: Node, operator: bytes) -> bool:
    """The parser groups these as intended, and the language forbids them all the same."""
    if {operator, _operator(value)} in _UNMIXABLE:
        return True
    if operator == b"**" and slot.field == "left":
        return value.kind in _UNARY and not value.code.startswith((b"++", b"--"))
    if slot.owner.kind in ("NewExpression", "TaggedTemplateExpression"):
        while value.kind in _CHAINS and not value.child("questionDotToken"):
            value = value.children[0]
        return value.kind in _CHAINS
    return _operator(value) == b"," and slot.owner.kind in ("ComputedPropertyName", "JsxExpression")


def _operator_swaps(old: Node, new: Extent) -> Iterator[Attempt]:
    whole, operator = old.owner, new.node.code
    operands = [whole.children[0], whole.children[-1]]
    needed = [each for each in operands if _is_barred(each, each, operator)]
    if {operator, _operator(whole.owner)} in _UNMIXABLE:
        needed.append(whole)
    optional = [each for each in (whole, *operands) if each.kind in (*_LOOSE, *_CASTS) and each not in needed]
    for count in range(len(optional) + 1):
        for chosen in combinations(optional, count):
            grouped = (*needed, *chosen)
            opening = [insertion(each.start, b"(") for each in grouped]
            guard = _guard(whole, b"(") if any(each.start == whole.start for each in grouped) else b""
            closing = [insertion(each.end, b")") for each in grouped]
            yield Attempt((insertion(whole.start, guard), *opening, _plain(old, Item(new)), *closing), grouped)


def _plain(old: Node, item: Item) -> Splice:
    source, code = old.source, item.code
    style, indent = style_of(source), indent_at(source, old.start)
    marks = Marks(terminator=b";" if sort_of(old) == "statement" and _needs_semicolon(old, item) else b"")
    ending = style.newline + indent if item.ends_in_line_comment else b""
    before = _guard(old, code) or _space_between(source.text[old.start - 1 : old.start], code[:1])
    after = ending or _space_between(code[-1:], source.text[old.end : old.end + 1])
    return Splice(old.start, _end(old), (before, *item.written(indent, style, marks), after))


def _grouped(old: Node, item: Item, brackets: bytes) -> Splice:
    source = old.source
    style, indent = style_of(source), indent_at(source, old.start)
    is_block = brackets == b"{}"
    marks = Marks(terminator=style.semicolon if is_block and item.is_unterminated else b"")
    pieces: list[Piece] = item.written(indent, style, marks)
    if is_block or item.needs_own_line:
        inner = indent + style.indent
        pieces = [style.newline + inner, *item.written(inner, style, marks), style.newline + indent]
    return Splice(old.start, _end(old), (_guard(old, brackets) + brackets[:1], *pieces, brackets[1:]))


def _end(old: Node) -> int:
    """A semicolon that guards the next line is that line's, and stays."""
    last = last_token(old)
    is_guard = old.size > 1 and last.code == b";" and has_break(old.source.text[last.full_start : last.start])
    return last.full_start if is_guard else old.end


def _needs_semicolon(old: Node, item: Item) -> bool:
    text, following = old.source.text, next_token_start(old.source, old.end)
    ends_line = has_break(text[old.end : following]) and not continues(text[following : following + 12])
    return item.is_unterminated and _end(old) == old.end and (style_of(old.source).semicolons or not ends_line)


def _guard(old: Node, code: bytes) -> bytes:
    """A semicolon, if this code would begin a statement and continue the line above."""
    statement = next((each for each in old.ancestors() if each.start != old.start or each.role == "statement"), None)
    if not (continues(code) and statement and statement.start == old.start and statement.parent):
        return b""
    siblings = statement.parent.children
    index = siblings.index(statement)
    return b";" if index and is_unterminated(siblings[index - 1]) else b""


def _space_between(left: bytes, right: bytes) -> bytes:
    pair = (left + right).replace(b"$", b"a").replace(b"_", b"a")
    return b" " if len(pair) == 2 and (pair in (b"++", b"--", b"//") or pair.isalnum()) else b""


def parenthesised(extent: Extent, sequence: Node) -> tuple[Piece, ...]:
    source, node = extent.node.source, extent.node
    depths = indent_at(source, extent.start), indent_at(sequence.source, sequence.start)
    brackets = [insertion(node.start, b"("), insertion(node.end, b")"), *Marks().splices(extent, fresh=True)]
    style = style_of(sequence.source)
    ending = style.newline + depths[1] if Item(extent).ends_in_line_comment else b""
    return reindented(source, extent.start, extent.end, *depths, style, brackets), ending
