"""The parameter lists that a declaration has."""

from pando.backend.languages.typescript.syntax.declarations import constructors_of
from pando.backend.languages.typescript.syntax.grammar import CLASSES
from pando.backend.model.syntax import Node

FUNCTION_VALUES = ("ArrowFunction", "FunctionExpression")
WRAPPERS = ("ParenthesizedExpression", "NonNullExpression")
HOLDERS = (
    *("VariableDeclaration", "PropertyDeclaration", "PropertySignature", "PropertyAssignment"),
    *("BinaryExpression", "ExportAssignment", "JsxAttribute"),
)
SIGNATURES = (
    *FUNCTION_VALUES,
    "FunctionDeclaration",
    "MethodDeclaration",
    "MethodSignature",
    "Constructor",
    "FunctionType",
)
_ABSENT = (b"undefined", b"null")


def signatures_of(node: Node) -> list[Node]:
    if node.kind in SIGNATURES:
        return [node]
    if node.kind in CLASSES:
        return constructors_of(node)
    parts = contents_of(node) if node.kind in HOLDERS else ()
    return [found for part in parts if part.kind in (*SIGNATURES, *CLASSES) for found in signatures_of(part)]


def contents_of(holder: Node) -> list[Node]:
    """The value and the type that a variable or property is given, each without what only marks it as optional."""
    written = map(holder.child, ("initializer", "right", "expression", "type"))
    return [part for each in written if each for part in _alternatives(each)]


def _alternatives(node: Node) -> list[Node]:
    if node.kind in (*WRAPPERS, "JsxExpression", "ParenthesizedType"):
        inner = node.child("expression") or node.child("type")
        return _alternatives(inner) if inner else []
    if node.kind == "UnionType":
        return [part for each in node.listed("types") for part in _alternatives(each)]
    return [] if node.code in _ABSENT else [node]


def positional(signature: Node) -> list[Node]:
    return [parameter for parameter in signature.listed("parameters") if not is_this(parameter)]


def is_this(parameter: Node) -> bool:
    return name_of(parameter) == b"this"


def name_of(parameter: Node) -> bytes | None:
    """None for a pattern."""
    name = parameter.child("name")
    return name.code if name and name.size == 1 else None


def is_variadic(value: Node) -> bool:
    """Whether a parameter is a rest, or an argument a spread."""
    return value.kind == "SpreadElement" or (value.kind == "Parameter" and value.child("dotDotDotToken") is not None)


def may_be_omitted(parameter: Node) -> bool:
    return any(map(parameter.child, ("questionToken", "initializer", "dotDotDotToken")))
