"""The parameter lists that a declaration has."""

from pando.backend.model.syntax import Node

FUNCTIONS = ("ArrowFunction", "FunctionExpression")
CLASSES = ("ClassDeclaration", "ClassExpression")
WRAPPERS = ("ParenthesizedExpression", "NonNullExpression")
HOLDERS = (
    *("VariableDeclaration", "PropertyDeclaration", "PropertySignature", "PropertyAssignment"),
    *("BinaryExpression", "ExportAssignment", "JsxAttribute"),
)
SIGNATURES = (*FUNCTIONS, "FunctionDeclaration", "MethodDeclaration", "MethodSignature", "Constructor", "FunctionType")
_ABSENT = (b"undefined", b"null")


def signatures_of(node: Node) -> list[Node]:
    if node.kind in SIGNATURES:
        return [node]
    if node.kind in CLASSES:
        return [member for member in node.listed("members") if member.kind == "Constructor"]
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


def enclosing_function(node: Node) -> Node | None:
    """The function whose `arguments` and `this` a node sees."""
    kinds = (
        "FunctionDeclaration",
        "FunctionExpression",
        "MethodDeclaration",
        "Constructor",
        "GetAccessor",
        "SetAccessor",
    )
    return next((above for above in node.ancestors() if above.kind in kinds), None)
