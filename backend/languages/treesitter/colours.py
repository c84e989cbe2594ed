"""Colouring from the tokens of the tree."""

from pando.backend.languages.capabilities.colours import Colouring, Span
from pando.backend.languages.shared.token_spans import token_spans
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.syntax import Node, Source

_CONSTANT_WORDS = (
    *("integer", "float", "number", "real_literal", "int_literal", "imaginary"),
    *("true", "false", "none", "null", "nil", "iota", "boolean", "constant"),
)
_MEANING_OF_DECLARED = {
    **dict.fromkeys(("function", "method", "constructor"), "function"),
    **dict.fromkeys(("class", "interface", "type", "enum", "namespace", "type-parameter"), "type"),
}


class DescribedColouring(Colouring):
    language: DescribedLanguage

    def spans(self, source: Source, start: int, end: int) -> list[Span]:
        return token_spans(source, start, end, self._meaning, b", \t\r\n")

    def _meaning(self, token: Node) -> str:
        """Grammars name their kinds much alike, which spares each description a table."""
        kind, description = token.kind, self.language.description
        if kind in description.strings or token.owner.kind in description.strings:
            return "string"
        if kind.endswith(("_type", "type_identifier")) or token.owner.kind.endswith(("integral_type", "point_type")):
            return "type"
        if kind in description.names:
            return self._meaning_of_name(token)
        if kind == "keyword" or any(word in kind for word in _CONSTANT_WORDS):
            return "constant"
        return "keyword" if token.code.lstrip(b"#@")[:1].isalpha() else "punctuation"

    def _meaning_of_name(self, name: Node) -> str:
        owner = name.owner
        for each in (owner, owner.owner):
            if (declaration := self.language.declaration_at(each)) and declaration.name_node == name:
                return _MEANING_OF_DECLARED.get(declaration.kind, "")
        if name.field == "head":
            return "keyword" if owner.child("name") else "function"
        if name.role == "type" or owner.kind == "type":
            return "type"
        return "function" if name.source.text.startswith(b"(", name.end) else ""
