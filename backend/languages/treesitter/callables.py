"""Signatures, from the list of parameters and the words before a declaration's name."""

from pando.backend.languages.capabilities.callables import Callables, CallableShape, ParameterShape
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.syntax import Node

_FLAGS = frozenset({"async", "static", "abstract"})
_ACCESSIBILITIES = ("public", "protected", "private")
_REST = ("splat_pattern", "spread_parameter", "variadic_parameter", "variadic_parameter_declaration")


class DescribedCallables(Callables):
    language: DescribedLanguage

    def shape(self, declaration: Node) -> CallableShape | None:
        found = self.language.declaration_at(declaration)
        if (
            found is None
            or found.name_node is None
            or found.kind not in ("function", "method", "accessor", "constructor")
        ):
            return None
        # In C the parameters belong to the declarator, and a prototype's type to the declaration around that.
        holder = next((each for each in found.name_node.ancestors() if each.child("parameters")), declaration)
        holder = holder if declaration.contains(holder) else declaration
        whole = declaration.owner if declaration.field == "declarator" else declaration
        words = set(whole.source.text[whole.start : found.name_node.start].decode().split())
        return CallableShape(
            tuple(shape for each in _parameters(holder) if (shape := self._parameter(each))),
            _type_of(whole),
            _FLAGS & words,
            next((word for word in _ACCESSIBILITIES if word in words), "none"),
        )

    def _parameter(self, node: Node) -> ParameterShape | None:
        """None for a mere mark, such as Python's `*`, Clojure's `&` and C's `void`."""
        if node.code in (b"*", b"/", b"&", b"void"):
            return None
        declared = next(filter(None, map(self.language.declaration_at, (node, *node.children))), None)
        parts = [each.kind for each in (node, *node.children)]
        follows_ampersand = node.source.text[node.full_start - 1 : node.full_start] == b"&"
        return ParameterShape(
            name=declared.name if declared else None,
            optional="=" in parts,
            rest=follows_ampersand or any(kind.endswith(_REST) or kind in ("params_keyword", "...") for kind in parts),
            has_initializer="=" in parts,
            type=_type_of(node),
        )


def _parameters(holder: Node) -> list[Node]:
    """Dart's optional ones are a list within the list."""
    return [each for value in holder.listed("parameters") for each in value.listed("parameters") or [value]]


def _type_of(node: Node) -> Node | None:
    return next(
        (child for child in node.children if child.role == "type" or child.kind.endswith("type_identifier")), None
    )
