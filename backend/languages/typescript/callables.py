"""The signatures that TypeScript and JavaScript declarations spell out."""

from pando.backend.languages.capabilities.callables import Callables, CallableShape, ParameterShape
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.syntax import Node

_HELD_IN = {
    **dict.fromkeys(("VariableDeclaration", "PropertyDeclaration", "PropertyAssignment"), ("initializer", "type")),
    **dict.fromkeys(("PropertySignature", "ParenthesizedType"), ("type",)),
    **dict.fromkeys(
        ("ExportAssignment", "ParenthesizedExpression", "AsExpression", "SatisfiesExpression"), ("expression",)
    ),
    "BinaryExpression": ("right",),
}
_FLAGS = frozenset({"async", "static", "abstract"})
_ACCESSIBILITIES = ("public", "protected", "private")


class TypeScriptCallables(Callables):
    def shape(self, declaration: Node) -> CallableShape | None:
        function = _function_of(declaration)
        if function is None:
            return None
        words = {modifier.text for node in (declaration, function) for modifier in node.listed("modifiers")}
        name = declaration.child("name")
        if name and name.kind == "PrivateIdentifier":
            words.add("private")
        return CallableShape(
            tuple(shape for each in function.listed("parameters") if (shape := _parameter(each)).name != "this"),
            function.child("type"),
            _FLAGS & words | ({"generator"} if function.child("asteriskToken") else set()),
            next((word for word in _ACCESSIBILITIES if word in words), "none"),
        )


def _function_of(node: Node) -> Node | None:
    pending = [node]
    while pending and not pending[-1].child("parameters"):
        holder = pending.pop()
        pending += filter(None, map(holder.child, reversed(_HELD_IN.get(holder.kind, ()))))
    return pending[-1] if pending else None


def _parameter(node: Node) -> ParameterShape:
    name, has_initializer = node.child("name"), node.child("initializer") is not None
    return ParameterShape(
        name=spelling(name) if name and name.kind == "Identifier" else None,
        optional=has_initializer or node.child("questionToken") is not None,
        rest=node.child("dotDotDotToken") is not None,
        has_initializer=has_initializer,
        type=node.child("type"),
    )
