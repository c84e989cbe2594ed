"""The compiler's flags for symbols."""

from collections.abc import Sequence

from pando.backend.languages.typescript.compiler.checker import ALIAS, Checker, CompilerSymbol

BLOCK_SCOPED = 0x2
VARIABLE = 0x1 | BLOCK_SCOPED
PROPERTY = 0x4
ENUM_MEMBER = 0x8
FUNCTION = 0x10
CLASS = 0x20
INTERFACE = 0x40
ENUM = 0x180
MODULE = 0x600
METHOD = 0x2000
CONSTRUCTOR = 0x4000
ACCESSOR = 0x18000
TYPE_PARAMETER = 0x40000
TYPE_ALIAS = 0x80000
PROTOTYPE = 0x400000
OPTIONAL = 0x1000000

VALUE = VARIABLE | PROPERTY | ENUM_MEMBER | FUNCTION | CLASS | ENUM | METHOD | ACCESSOR
TYPE = CLASS | INTERFACE | ENUM | TYPE_PARAMETER | TYPE_ALIAS
NAMESPACE = MODULE | ENUM


def unaliased(checker: Checker, symbols: Sequence[CompilerSymbol]) -> list[CompilerSymbol]:
    """An alias that leads nowhere stays as it is."""
    requests = ({"symbol": each.reference} for each in symbols if each.flags & ALIAS)
    targets = iter(checker.each("getAliasedSymbol", requests, CompilerSymbol))
    followed = [next(targets) if each.flags & ALIAS else each for each in symbols]
    return [target if target.declarations else symbol for symbol, target in zip(symbols, followed, strict=True)]
