"""What each slot of the grammar takes, and the least code around a value that makes the parser read it so."""

from dataclasses import dataclass
from typing import Literal

from pando.backend.languages.typescript.effects.call_syntax import is_directive
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.model.syntax import Node

Sort = Literal["expression", "type", "statement", "block", "other"]

TYPE_LISTS = ("UnionType", "IntersectionType")
_TYPE_FIELDS = (
    *("type", "elementType", "checkType", "extendsType", "trueType", "falseType", "objectType", "indexType"),
    *("constraint", "defaultType", "nameType"),
)
_EXPRESSION_FIELDS = (
    *("expression", "initializer", "objectAssignmentInitializer", "condition", "incrementor", "whenTrue", "whenFalse"),
    *("left", "right", "operand", "argumentExpression", "tag", "body"),
)
_NO_EXPRESSIONS = ("QualifiedName", "JsxAttribute", "ModuleDeclaration", "ExpressionWithTypeArguments")
_LOOPS = ("ForStatement", "ForInStatement", "ForOfStatement")
_BODIES = ("statements", "members", "properties", "elements", "clauses")
_TRANSPARENT = ("ParenthesizedExpression", "AsExpression", "SatisfiesExpression", "ExportAssignment")
_HOLDERS = ("VariableDeclaration", "PropertyDeclaration", "PropertyAssignment")


@dataclass(frozen=True, slots=True)
class Frame:
    """Code to put before and after new code. One that is `in_place` is the slot's own statement."""

    before: bytes
    after: bytes
    in_place: bool = False


# By a list's owner, or failing that by its field.
_LIST_FRAMES = {
    "ClassDeclaration.members": (b"class _ {", b"}"),
    "ClassExpression.members": (b"class _ {", b"}"),
    "EnumDeclaration.members": (b"enum _ {", b"}"),
    "members": (b"interface _ {", b"}"),
    "ObjectLiteralExpression.properties": (b"_ = {", b"}"),
    "JsxAttributes.properties": (b"<_", b"/>"),
    "ArrayLiteralExpression.elements": (b"_ = [", b"]"),
    "ObjectBindingPattern.elements": (b"let {", b"} = _"),
    "ArrayBindingPattern.elements": (b"let [", b"] = _"),
    "TupleType.elements": (b"type _ = [", b"]"),
    "NamedImports.elements": (b"import {", b"} from '_'"),
    "NamedExports.elements": (b"export {", b"} from '_'"),
    "Constructor.parameters": (b"class _ { constructor(", b") {} }"),
    "parameters": (b"class _ { _(", b") {} }"),
    "typeParameters": (b"class _<", b"> {}"),
    "typeArguments": (b"type _ = _<", b">"),
    "arguments": (b"_(", b")"),
    "statements": (b"{", b"}"),
    "clauses": (b"switch (_) {", b"}"),
    "declarations": (b"var", b";"),
    "children": (b"<>", b"</>"),
}
_FRAMES: dict[Sort, tuple[bytes, bytes]] = {
    "expression": (b"(", b")"),
    "type": (b"declare function _():", b";"),
    "statement": (b"{", b"}"),
    "block": (b"{", b"}"),
}


def sort_of(node: Node) -> Sort:
    """What the slot takes that this node, which is no list value, fills."""
    field, owner = node.field, node.owner.kind
    if field in ("thenStatement", "elseStatement", "statement"):
        return "statement"
    if node.kind == "Block":
        return "block"
    if field in _TYPE_FIELDS:
        return "type"
    declares = owner in _LOOPS and field == "initializer"
    return "expression" if field in _EXPRESSION_FIELDS and owner not in _NO_EXPRESSIONS and not declares else "other"


def frames_of(slot: Node) -> list[Frame]:
    """The ways to read new code for a list, or for another node's place, the likeliest first."""
    owner = slot.owner.kind
    if not slot.is_list:
        sort = sort_of(slot)
        pairs = [_FRAMES[sort]] if sort in _FRAMES else []
        if owner == "ArrowFunction" and slot.field == "body":
            pairs.append(_FRAMES["expression" if sort == "block" else "block"])
    elif owner in TYPE_LISTS:
        pairs = [_FRAMES["type"]]
    else:
        pair = _LIST_FRAMES.get(f"{owner}.{slot.field}") or _LIST_FRAMES.get(slot.field)
        pairs = [pair] if pair else []
    opening, closing = _function_around(slot)
    return [Frame(opening + before, after + closing) for before, after in pairs] or [_in_place(slot)]


def _function_around(slot: Node) -> tuple[bytes, bytes]:
    """`await` and `yield` are read according to the function that they stand in."""
    function = next((each for each in slot.ancestors() if each.kind in FUNCTION_LIKE), None)
    if function is None:
        return b"export {}; ", b""
    prefix = b"async " if has_modifier(function, "AsyncKeyword") else b""
    return prefix + (b"function* _() { " if function.child("asteriskToken") else b"function _() { "), b" }"


def _in_place(slot: Node) -> Frame:
    holder = next(
        (each for each in slot.ancestors() if each.role == "statement" and each.owner.kind == "SourceFile"), slot
    )
    text = slot.source.text
    before, after = text[holder.start : slot.start], text[slot.end : holder.end]
    if slot.field == "templateSpans":
        return Frame(before, after, in_place=True)
    return Frame(before + b" ", b" " + after, in_place=True)


def body_of(node: Node) -> tuple[Node, int] | None:
    """New statements begin below directives such as "use strict", which only count at the very start."""
    sequence = _body_list(node)
    if sequence is None:
        return None
    values = sequence.values
    has_prologue = sequence.owner.kind == "SourceFile" or sequence.owner.owner.kind in FUNCTION_LIKE
    code = (index for index, value in enumerate(values) if not (has_prologue and is_directive(value)))
    return sequence, next(code, len(values))


def _body_list(node: Node) -> Node | None:
    if node.is_list:
        return node if node.field in (*_BODIES, "arguments", "parameters") else None
    if own := next((child for child in node.children if child.is_list and child.field in _BODIES), None):
        return own
    inner = _inner(node)
    return _body_list(inner) if inner else None


def _inner(node: Node) -> Node | None:
    """The one child in which a reader would look for this node's body."""
    if node.kind == "VariableStatement":
        declarations = [each for child in node.children for each in child.listed("declarations")]
        return declarations[0] if len(declarations) == 1 else None
    if node.kind in _HOLDERS:
        return node.child("initializer")
    if node.kind in _TRANSPARENT:
        return node.child("expression")
    if node.kind == "TypeAliasDeclaration":
        return node.child("type")
    inner = next((child for child in node.children if child.role == "body" or child.field == "thenStatement"), None)
    return inner if inner and inner.kind in ("Block", "ModuleBlock", "CaseBlock", "ModuleDeclaration") else None
