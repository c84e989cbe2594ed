"""Colouring from the compiler's own tokens, which needs no lexing from the start of the file."""

from functools import cache

import numpy as np

from pando.backend.languages.capabilities.colouring import Colouring, Span
from pando.backend.model.syntax import Node, Source

_CONSTANTS = ("NumericLiteral", "BigIntLiteral", "TrueKeyword", "FalseKeyword", "NullKeyword", "UndefinedKeyword")
_TYPE_WORDS = ("Any", "BigInt", "Boolean", "Never", "Number", "Object", "String", "Symbol", "Unknown", "Void")
_FUNCTION_SLOTS = {
    *((kind, "name") for kind in ("FunctionDeclaration", "FunctionExpression", "MethodDeclaration", "MethodSignature")),
    ("CallExpression", "expression"),
    ("TaggedTemplateExpression", "tag"),
}
_TYPE_SLOTS = {
    *((f"{kind}Declaration", "name") for kind in ("Class", "Interface", "TypeAlias", "Enum", "Module")),
    *((f"Jsx{kind}Element", "tagName") for kind in ("Opening", "Closing", "SelfClosing")),
    ("TypeParameter", "name"),
    ("TypeReference", "typeName"),
    ("NewExpression", "expression"),
    ("ExpressionWithTypeArguments", "expression"),
}
_LAST_NAMES = {("PropertyAccessExpression", "name"), ("QualifiedName", "right")}


class TypeScriptColouring(Colouring):
    def spans(self, source: Source, start: int, end: int) -> list[Span]:
        table = source.table
        first, last = np.searchsorted(table.token_starts, np.array([start + 1, end], np.int32)).tolist()
        spans, reached = [], start
        for row in table.tokens[max(first - 1, 0) : last].tolist():
            token = Node(source, row)
            if token.end <= start:
                continue
            if source.text[reached : token.start].strip():
                spans.append((reached, token.start, "comment"))
            reached = min(token.end, end)
            if meaning := _meaning_of_name(token) if token.kind == "Identifier" else _meaning_of_kind(token.kind):
                spans.append((max(token.start, start), reached, meaning))
        return [*spans, (reached, end, "comment")] if source.text[reached:end].strip() else spans


@cache
def _meaning_of_kind(kind: str) -> str:
    if kind in _CONSTANTS:
        return "constant"
    if kind.endswith("Keyword"):
        return "type" if kind.removesuffix("Keyword") in _TYPE_WORDS else "keyword"
    if kind.endswith("Literal") or kind.startswith("Template"):
        return "string"
    return "punctuation" if kind.endswith("Token") else ""


def _meaning_of_name(name: Node) -> str:
    slot = (name.owner.kind, name.field)
    if slot in _LAST_NAMES:
        slot = (name.owner.owner.kind, name.owner.field)
    return "function" if slot in _FUNCTION_SLOTS else "type" if slot in _TYPE_SLOTS else ""


IMPLEMENTATION = TypeScriptColouring
