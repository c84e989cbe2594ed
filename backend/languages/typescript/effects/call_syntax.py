"""Small readings of the tree that the analysis of loading needs: calls, members, and what is assigned."""

from pando.backend.languages.typescript.effects.expressions import is_assignment, is_step
from pando.backend.languages.typescript.modules.top_level import member_read
from pando.backend.languages.typescript.semantics.occurrences import is_assignment_target
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, CALLS, FUNCTIONS, METHODS
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.languages.typescript.syntax.uses import unwrapped, wrapped
from pando.backend.model.syntax import Node

MEMBERS = (*METHODS, "PropertyDeclaration")
INVOCATIONS = (*CALLS, "Decorator")
ANY_KEY = "*"


def whole_access(node: Node) -> tuple[Node, tuple[str, ...]]:
    """For the `a` of `a.b[c]`: all of that, and its keys."""
    node, keys = wrapped(node), list[str]()
    while node.owner.kind in ACCESSES and node.field == "expression":
        keys.append(key_read(node.owner))
        node = wrapped(node.owner)
    return node, tuple(keys)


def root_of(node: Node) -> Node:
    """The `a` of `a.b[c]`."""
    while (node := unwrapped(node)).kind in ACCESSES:
        node = node.children[0]
    return node


def key_read(access: Node) -> str:
    read = member_read(access.children[0])
    return read[1] if read and not read[1].isdigit() else ANY_KEY


def key_declared(member: Node) -> str:
    name = member.child("propertyName") or member.child("name")
    is_spelled = name and name.kind in ("Identifier", "PrivateIdentifier", "StringLiteral")
    return spelling(name) if name and is_spelled else ANY_KEY


def callee_of(call: Node) -> Node:
    return unwrapped(call.child("expression") or call.children[0])


def method_of(call: Node) -> tuple[Node | None, str]:
    """The receiver and the method's name, if it is a method that is called."""
    callee = callee_of(call)
    return (callee.children[0], key_read(callee)) if callee.kind in ACCESSES else (None, "")


def arguments_of(call: Node) -> list[Node]:
    spans = template.listed("templateSpans") if (template := call.child("template")) else []
    return call.listed("arguments") or [span.children[0] for span in spans]


def function_around(node: Node) -> Node | None:
    return next((each for each in node.ancestors() if each.kind in (*FUNCTIONS, *MEMBERS)), None)


def results_of(function: Node) -> list[Node]:
    body = function.child("body")
    if body is None or body.kind != "Block":
        return [body] if body else []
    exits = (each for each in body.descendants("ReturnStatement", "YieldExpression"))
    return [value for each in exits if function_around(each) == function and (value := each.child("expression"))]


def is_written(node: Node) -> bool:
    """Whether this expression is assigned, stepped or deleted."""
    node = wrapped(node)
    owner = node.owner
    if owner.kind == "ShorthandPropertyAssignment" and node.field == "name":
        return is_assignment_target(owner.owner)
    is_key = owner.kind == "PropertyAssignment" and node.field == "name"
    is_compound = node.field == "left" and is_assignment(owner)
    return (
        is_compound or is_step(owner) or owner.kind == "DeleteExpression" or (not is_key and is_assignment_target(node))
    )


def expando_owner(statement: Node) -> str | None:
    """The `f` of a statement such as `f.label = …` or `f.prototype.run = …`."""
    assignment = statement.child("expression") if statement.kind == "ExpressionStatement" else None
    left = assignment.child("left") if assignment and is_assignment(assignment) else None
    if left is None or left.kind not in ACCESSES:
        return None
    while left.kind in ACCESSES:
        left = left.children[0]
    return spelling(left) if left.kind == "Identifier" else None


def is_directive(statement: Node) -> bool:
    return statement.kind == "ExpressionStatement" and statement.children[0].kind == "StringLiteral"
