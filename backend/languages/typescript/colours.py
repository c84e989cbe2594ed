"""Colouring from the compiler's own tokens."""

from functools import cache

from pando.backend.languages.capabilities.colours import Colouring, Span
from pando.backend.languages.shared.token_spans import token_spans
from pando.backend.languages.typescript.syntax.names import MARKUP_NAME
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
        return token_spans(source, start, end, _meaning)


def _meaning(token: Node) -> str:
    if token.kind == MARKUP_NAME:
        return "type" if token.field == "tagName" else "function"
    return _meaning_of_name(token) if token.kind == "Identifier" else _meaning_of_kind(token.kind)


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
