"""What the code around an expression does with its value."""

from collections.abc import Iterator

from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.grammar import CALLS, FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling, tokens_spelling
from pando.backend.model.syntax import Node

ONLY_LOOK = (
    *("TypeReference", "TypeQuery", "QualifiedName", "ImportType", "LiteralType", "TypePredicate"),
    *("TypeOfExpression", "PrefixUnaryExpression", "DeleteExpression", "VoidExpression", "IfStatement"),
    *("ExpressionStatement", "JsxClosingElement"),
)
COMPARISONS = (b"===", b"!==", b"==", b"!=", b"instanceof", b"in")
WRAPPERS = (
    *("ParenthesizedExpression", "NonNullExpression", "AsExpression", "SatisfiesExpression"),
    *("TypeAssertionExpression", "ExpressionWithTypeArguments"),
)


def unwrapped(value: Node) -> Node:
    """Without its parentheses and casts."""
    while value.kind in WRAPPERS and (inner := value.child("expression")):
        value = inner
    return value


def wrapped(value: Node) -> Node:
    """With the parentheses and casts around it."""
    while value.owner.kind in WRAPPERS:
        value = value.owner
    return value


def uses_of(value: Node, followed: tuple[Node, ...] = ()) -> Iterator[Node]:
    """The value with its wrappers or, if a local variable takes it, all that spells that variable in its block."""
    value = wrapped(value)
    variable = value.owner
    name = variable.child("name") if variable.kind == "VariableDeclaration" and value.field == "initializer" else None
    statement = variable.owner.owner
    if (
        name is None
        or name.size > 1
        or variable.owner.code.startswith(b"var")
        or has_modifier(statement, "ExportKeyword")
    ):
        yield value
    elif variable not in followed:
        for token in tokens_spelling(value.source, [spelling(name)]):
            is_read = token.field not in ("name", "propertyName") or token.owner.kind == "ShorthandPropertyAssignment"
            if is_read and token.kind == "Identifier" and statement.owner.contains(token):
                yield from uses_of(token, (*followed, variable))


def key_read_from(value: Node) -> str | None:
    """The member that is picked from the value: empty if its key is computed, None if none is picked."""
    if value.field != "expression" or not value.owner.kind.endswith("AccessExpression"):
        return None
    name, key = value.owner.child("name"), value.owner.child("argumentExpression")
    return spelling(name) if name else spelling(key) if key and key.kind in STRINGS else ""


def is_only_looked_at(value: Node) -> bool:
    user = value.owner
    if user.kind == "BinaryExpression":
        operator = user.children[1].code
        return operator in COMPARISONS or (operator == b"&&" and value.field == "left")
    return user.kind in (*ONLY_LOOK, "TemplateSpan") or value.field == "condition"


def is_invoked(value: Node) -> bool:
    is_callee = value.field in ("expression", "tag") and value.owner.kind in CALLS
    return is_callee or key_read_from(value) in ("call", "apply", "bind")


def scope_of_this(node: Node) -> Node:
    """The function or member whose `this` and `arguments` a node sees, or else the file."""
    kinds = (*FUNCTION_LIKE, "PropertyDeclaration", "ClassStaticBlockDeclaration")
    scopes = (above for above in node.ancestors() if above.kind in kinds and above.kind != "ArrowFunction")
    return next(scopes, node.source.root)


def qualified(token: Node) -> Node:
    """The name with what qualifies it, as all of `a.b` is for `b`."""
    owner = token.owner
    is_key = owner.kind == "ElementAccessExpression" and token.kind in STRINGS
    return (
        owner
        if (is_key or owner.kind in ("PropertyAccessExpression", "QualifiedName")) and token != owner.children[0]
        else token
    )
