"""Putting together a symbol's signatures, documentation and members."""

from collections.abc import Iterator, Sequence

from pando.backend.languages.capabilities.describe import Description, Member
from pando.backend.languages.typescript.compiler.checker import (
    INTERSECTION_TYPE,
    OBJECT_TYPE,
    UNION_TYPE,
    Checker,
    CompilerSymbol,
    CompilerType,
)
from pando.backend.languages.typescript.describe import flags
from pando.backend.languages.typescript.describe.signatures import Signatures
from pando.backend.model.limits import MAX_DESCRIBED_MEMBERS

_SYMBOLS = list[CompilerSymbol] | None
_DECLARES_TYPE = flags.CLASS | flags.INTERFACE | flags.TYPE_ALIAS
_HOLDS_VALUE = flags.VARIABLE | flags.PROPERTY | flags.ACCESSOR


class Describer:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._signatures = Signatures(checker)

    def describe(self, symbol: CompilerSymbol | None, members: Sequence[str]) -> Description | None:
        if symbol is None:
            return None
        name, symbol = symbol.name, flags.unaliased(self._checker, [symbol])[0]
        if members and members[0] == "constructor" and symbol.flags & flags.CLASS:
            own = self._checker.call("getMembersOfSymbol", _SYMBOLS, symbol=symbol.reference) or ()
            return self.describe(next((each for each in own if each.flags & flags.CONSTRUCTOR), symbol), members[1:])
        if members:
            found = (each for each in self._members(symbol, self._types(symbol)) if self._name(each) == members[0])
            return self.describe(next(found, None), members[1:])
        return self._description(symbol, self._name(symbol) if symbol.name != "default" or name == "default" else name)

    def _description(self, symbol: CompilerSymbol, name: str) -> Description:
        checker, signatures = self._checker, self._signatures
        if symbol.flags & flags.CONSTRUCTOR:
            lines = signatures.constructors(checker.call("getParentOfSymbol", CompilerSymbol, symbol=symbol.reference))
        else:
            lines = signatures.of(symbol, name)
        types = [each for each in self._types(symbol) if self._has_own_members(symbol, each)]
        members = [Member("constructor", tuple(signatures.constructors(symbol)))] if symbol.flags & flags.CLASS else []
        # A function's type already shows how it is called.
        if symbol.flags & (flags.CLASS | flags.INTERFACE):
            members += [Member("", (line,)) for each in types for line in signatures.unnamed(each)]
        named = self._members(symbol, types)
        count, shown = len(members) + len(named), named[: max(MAX_DESCRIBED_MEMBERS - len(members), 0)]
        members += self._listed(symbol, name, shown)
        declaration = next(filter(None, map(checker.node_at, symbol.declarations)), None)
        path = self._path(symbol.declarations[0].split(".", 3)[3]) if symbol.declarations else ""
        listed = tuple(members[:MAX_DESCRIBED_MEMBERS])
        return Description(name, tuple(lines), self._documentation(symbol), listed, count, path, declaration)

    def _listed(self, owner: CompilerSymbol, owner_name: str, symbols: Sequence[CompilerSymbol]) -> Iterator[Member]:
        """Where a name is both a type and a value, the value's members are written after it, as in `Promise.all`."""
        is_both = owner.flags & _DECLARES_TYPE and owner.flags & _HOLDS_VALUE
        of_value = self._properties(self._signatures.type_of(owner)) if is_both else []
        qualified = {(each.name, each.declarations) for each in of_value}
        for symbol, target in zip(symbols, flags.unaliased(self._checker, symbols), strict=True):
            name = self._name(symbol)
            written = f"{owner_name}.{name}" if (symbol.name, symbol.declarations) in qualified else name
            yield Member(name, tuple(self._signatures.of(target, written)), self._summary(target))

    def _properties(self, type_: CompilerType) -> list[CompilerSymbol]:
        return list(self._checker.call("getPropertiesOfType", _SYMBOLS, type=type_.id) or ())

    def _types(self, symbol: CompilerSymbol) -> list[CompilerType]:
        """Those whose properties are the symbol's members."""
        declared = [self._signatures.declared_type(symbol)] if symbol.flags & _DECLARES_TYPE else []
        return declared + ([self._signatures.type_of(symbol)] if symbol.flags & _HOLDS_VALUE else [])

    def _has_own_members(self, symbol: CompilerSymbol, type_: CompilerType) -> bool:
        """Nobody who asks about a string or a list wants to read the methods of all strings or lists."""
        if type_.flags & (UNION_TYPE | INTERSECTION_TYPE):
            parts = self._checker.call("getTypesOfType", list[CompilerType], objectId=type_.id)
            return all(self._has_own_members(symbol, part) for part in parts)
        is_declared = symbol.flags & (flags.CLASS | flags.INTERFACE)
        return bool(
            type_.flags & OBJECT_TYPE and (is_declared or not self._checker.call("isArrayLikeType", type=type_.id))
        )

    def _members(self, symbol: CompilerSymbol, types: Sequence[CompilerType]) -> list[CompilerSymbol]:
        found = [each for type_ in types for each in self._properties(type_)]
        if symbol.flags & (flags.CLASS | flags.FUNCTION):
            found += self._properties(self._signatures.type_of(symbol))
        if symbol.flags & flags.NAMESPACE:
            exports = self._checker.call("getExportsOfModule", _SYMBOLS, symbol=symbol.reference) or ()
            found += sorted(exports, key=_position)
        distinct = {(each.name, each.declarations): each for each in found if not each.flags & flags.PROTOTYPE}
        return list(distinct.values())

    def _name(self, symbol: CompilerSymbol) -> str:
        """Modules, private names and members keyed by a unique symbol have names of the compiler's own making."""
        if symbol.flags & flags.CONSTRUCTOR:
            return "constructor"
        if symbol.name.startswith('"/'):
            return f'"{self._path(symbol.name[1:-1])}"'
        if symbol.name.startswith("__"):
            return str(self._checker.call("symbolToString", symbol=symbol.reference))
        return symbol.name

    def _path(self, path: str) -> str:
        snapshot = self._checker.snapshot
        return path.removeprefix(f"{snapshot.process.library}/").removeprefix(f"{snapshot.layout.root}/")

    def _summary(self, symbol: CompilerSymbol) -> str:
        return str(self._checker.call("getDocumentationComment", symbol=symbol.reference) or "").strip()

    def _documentation(self, symbol: CompilerSymbol) -> str:
        tags = self._checker.call("getJsDocTags", symbol=symbol.reference) or ()
        lines = dict.fromkeys(f"@{tag['name']} {tag.get('text', '')}".strip() for tag in tags)
        return "\n\n".join(filter(None, (self._summary(symbol), "\n".join(lines))))


def _position(symbol: CompilerSymbol) -> tuple[str, int]:
    row, _, _, path = symbol.declarations[0].split(".", 3) if symbol.declarations else ("0", "", "", "")
    return path, int(row)
