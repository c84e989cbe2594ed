"""What evaluating a piece of code may do besides giving a value.

Code that only waits to be called, such as a function's body or an instance field, does nothing yet. Conversions that
operators make through `valueOf` and `toString`, and errors of the engine's own, do not count.
"""

from collections.abc import Callable, Iterator

from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.grammar import CALLS
from pando.backend.model.syntax import Node

# Like calls, these run code that only types can name: a getter or an iterator.
READS = ("PropertyAccessExpression", "ElementAccessExpression", "ObjectBindingPattern")
SPREADS = ("SpreadElement", "SpreadAssignment", "ArrayBindingPattern")
_ALWAYS = (
    *("AwaitExpression", "YieldExpression", "DeleteExpression", "PostfixUnaryExpression", "Decorator"),
    *("JsxElement", "JsxSelfClosingElement", "JsxFragment", "ForOfStatement", "WhileStatement", "DoStatement"),
    *("ForStatement", "ForInStatement", "ThrowStatement", "ReturnStatement", "BreakStatement", "ContinueStatement"),
    "DebuggerStatement",
)
_DEFERRED = ("FunctionDeclaration", "FunctionExpression", "ArrowFunction", "InterfaceDeclaration")
_MEMBERS = ("MethodDeclaration", "GetAccessor", "SetAccessor", "Constructor", "PropertyDeclaration", "Parameter")
_TYPE_FIELDS = ("type", "typeArguments", "typeParameters")
_COMPARISONS = (b"==", b"===", b"!=", b"!==", b"<=", b">=")

Judge = Callable[[Node], bool]


def has_effects(node: Node, is_harmless: Judge | None = None) -> bool:
    return next(effects_in(node, is_harmless), None) is not None


def effects_in(node: Node, is_harmless: Judge | None = None) -> Iterator[Node]:
    """The outermost parts of an expression, statement or member that may have an effect, in source order.

    `is_harmless` is asked about each of `CALLS`, `READS` and `SPREADS`, its operands aside. Without it they all count;
    `Purity` answers from types.
    """
    pending = [node]
    while pending:
        each = pending.pop()
        if _acts(each) or (each.kind in (*CALLS, *READS, *SPREADS) and not (is_harmless and is_harmless(each))):
            yield each
        else:
            pending += reversed(_evaluated_children(each))


def is_assignment(node: Node) -> bool:
    """With `=` or a compound operator."""
    operator = node.child("operatorToken") if node.kind == "BinaryExpression" else None
    return operator is not None and operator.code.endswith(b"=") and operator.code not in _COMPARISONS


def is_step(node: Node) -> bool:
    """Whether this is `++` or `--` with its operand."""
    if node.kind == "PrefixUnaryExpression":
        return node.children[0].code in (b"++", b"--")
    return node.kind == "PostfixUnaryExpression"


def _acts(node: Node) -> bool:
    if node.kind == "VariableDeclarationList":
        return node.children[0].code in (b"using", b"await")
    return node.kind in _ALWAYS or is_assignment(node) or is_step(node)


def _evaluated_children(node: Node) -> list[Node]:
    kind = node.kind
    if kind in _DEFERRED or (kind == "HeritageClause" and node.children[0].code == b"implements"):
        return []
    if kind in _MEMBERS:
        is_static_field = kind == "PropertyDeclaration" and has_modifier(node, "StaticKeyword")
        runs = {"modifiers": True, "parameters": True, "name": kind != "Parameter", "initializer": is_static_field}
        return [child for child in node.children if runs.get(child.field)]
    if node.size == 1 or has_modifier(node, "DeclareKeyword"):
        return []
    return [child for child in node.children if child.size > 1 and child.field not in _TYPE_FIELDS]
