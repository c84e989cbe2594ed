"""Where order matters in a described language: everywhere but among imports, functions and types."""

from pando.backend.languages.capabilities.merging import Merging, Placing
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.syntax import Node

_ORDERLESS = ("function", "method", "accessor", "constructor", "class", "interface", "type", "enum")


class DescribedMerging(Merging):
    language: DescribedLanguage

    def placing(self, value: Node) -> Placing:
        description = self.language.description
        if description.is_prologue(value):
            return Placing.PROLOGUE
        if value.kind in description.imports:
            return Placing.IMPORT
        if value.kind in description.orderless:
            return Placing.FREE
        declaration = self.language.declaration_at(value)
        return Placing.FREE if declaration and declaration.kind in _ORDERLESS else Placing.FIXED

    def is_grouping(self, node: Node) -> bool:
        return node.kind == "parenthesized_expression" and len(node.children) == 3
