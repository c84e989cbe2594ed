"""A symbol's signatures, written as declarations."""

import json

from pando.backend.languages.typescript.compiler.checker import ALIAS, Checker, CompilerSymbol, CompilerType
from pando.backend.languages.typescript.describe import flags
from pando.backend.languages.typescript.syntax.grammar import KIND
from pando.backend.languages.typescript.syntax.raw_tree import RawTree
from pando.backend.model.refusal import Json

CALL, CONSTRUCT = 0, 1

# No truncation, and aliases by name even where they are not in scope.
_WHOLE = 0x1 | 0x4000
_INSIDE_ALIAS = 0x800000
_MULTILINE = 0x400
_ONE_LINE = 100
_MODIFIERS = ("Private", "Protected", "Static", "Abstract")
_CLASS_MEMBERS = {KIND[each] for each in ("PropertyDeclaration", "MethodDeclaration", "GetAccessor", "SetAccessor")}
_MODIFIABLE = {*_CLASS_MEMBERS, *(KIND[each] for each in ("Parameter", "Constructor", "ClassDeclaration"))}


class Signatures:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._trees: dict[str, RawTree] = {}

    def of(self, symbol: CompilerSymbol, name: str) -> list[str]:
        """One for each overload, and for each meaning of a name that is both a value and a type."""
        has, lines = symbol.flags, list[str]()
        prefix = self._modifiers(symbol.declarations[0]) if symbol.declarations else ""
        optional = "?" if has & flags.OPTIONAL else ""
        if has & (flags.CLASS | flags.INTERFACE):
            lines.append(prefix + self._heading(symbol, name))
        if has & flags.TYPE_ALIAS:
            written = self._text(self.declared_type(symbol), _INSIDE_ALIAS)
            lines.append(f"type {name}{self._type_parameters(symbol)} = {written}")
        if has & (flags.FUNCTION | flags.METHOD):
            type_ = self._checker.call("getNonNullableType", CompilerType, objectId=self.type_of(symbol).id)
            head = f"function {name}" if has & flags.FUNCTION else f"{prefix}{name}{optional}"
            lines += [head + self._signature(each) for each in self.listed(type_, CALL)]
        elif has & (flags.VARIABLE | flags.PROPERTY | flags.ACCESSOR):
            lines.append(f"{prefix}{self._keyword(symbol)}{name}{optional}: {self._text(self.type_of(symbol))}")
        if has & flags.ENUM_MEMBER:
            row, _, file_id, _ = symbol.declarations[0].split(".", 3)
            constant = self._checker.call("getConstantValue", location=f"{row}.{file_id}")
            lines.append(f"{name} = {json.dumps(constant['value'], ensure_ascii=False)}" if constant else name)
        if has & flags.ENUM:
            lines.append(f"enum {name}")
        elif has & flags.MODULE:
            lines.append(f"module {name}" if name.startswith('"') else f"namespace {name}")
        if has & flags.TYPE_PARAMETER:
            declared = self._checker.call(
                "typeParameterToDeclaration", type=self.declared_type(symbol).id, flags=_WHOLE
            )
            lines.append(f"<{self._printed(declared)}>")
        return lines or [f"import {name} (unresolved)" if has & ALIAS else name]

    def constructors(self, owner: CompilerSymbol) -> list[str]:
        return [
            (self._modifiers(each["declaration"]) if "declaration" in each else "")
            + "constructor"
            + self._signature(each)
            for each in self.listed(self.type_of(owner), CONSTRUCT)
        ]

    def unnamed(self, type_: CompilerType) -> list[str]:
        """How a value of this type is called, constructed and indexed."""
        lines = [self._signature(each) for each in self.listed(type_, CALL)]
        lines += ["new " + self._signature(each) for each in self.listed(type_, CONSTRUCT)]
        for index in self._checker.call("getIndexInfosOfType", type=type_.id) or ():
            key, value = (self._text(CompilerType(index[part]["id"], 0)) for part in ("keyType", "valueType"))
            lines.append(f"{'readonly ' if index.get('isReadonly') else ''}[key: {key}]: {value}")
        return lines

    def listed(self, type_: CompilerType, kind: int) -> list[Json]:
        return list(self._checker.call("getSignaturesOfType", type=type_.id, kind=kind) or ())

    def type_of(self, symbol: CompilerSymbol) -> CompilerType:
        type_: CompilerType = self._checker.call("getTypeOfSymbol", CompilerType, symbol=symbol.reference)
        return type_

    def declared_type(self, symbol: CompilerSymbol) -> CompilerType:
        type_: CompilerType = self._checker.call("getDeclaredTypeOfSymbol", CompilerType, symbol=symbol.reference)
        return type_

    def _heading(self, symbol: CompilerSymbol, name: str) -> str:
        checker = self._checker
        bases = checker.call("getBaseTypes", list[CompilerType] | None, type=self.declared_type(symbol).id)
        words = ["class" if symbol.flags & flags.CLASS else "interface", name + self._type_parameters(symbol)]
        words += ["extends", ", ".join(map(self._text, bases))] if bases else []
        for node in filter(None, map(checker.node_at, symbol.declarations)):
            words += [
                " ".join(each.text.split())
                for each in node.listed("heritageClauses")
                if each.code.startswith(b"implements")
            ]
        return " ".join(words)

    def _type_parameters(self, symbol: CompilerSymbol) -> str:
        declared = self._checker.call("symbolToTypeParameterDeclarations", symbol=symbol.reference, flags=_WHOLE)
        return f"<{', '.join(map(self._printed, declared))}>" if declared else ""

    def _keyword(self, symbol: CompilerSymbol) -> str:
        is_fixed = self._checker.call("isReadonlySymbol", symbol=symbol.reference)
        if not symbol.flags & flags.VARIABLE:
            return "readonly " if is_fixed else ""
        if symbol.flags & flags.BLOCK_SCOPED:
            return "const " if is_fixed else "let "
        return "var " if KIND["VariableDeclaration"] in map(_kind, symbol.declarations) else ""

    def _modifiers(self, handle: str) -> str:
        """Read from the compiler's own tree, which a dependency's file has too."""
        if _kind(handle) not in _MODIFIABLE:
            return ""
        row, _, _, path = handle.split(".", 3)
        if path not in self._trees:
            self._trees[path] = RawTree(self._checker.encoded(path), b"")
        tree = self._trees[path]
        kinds = tree.kinds[tree.parents[tree.parents] == int(row)]
        return "".join(f"{word.lower()} " for word in _MODIFIERS if KIND[f"{word}Keyword"] in kinds)

    def _signature(self, signature: Json) -> str:
        text: str = self._checker.call("signatureToString", signature=signature["id"], flags=_WHOLE)
        return text.removeprefix("abstract ").removeprefix("new ")

    def _text(self, type_: CompilerType, more: int = 0) -> str:
        text = str(self._checker.call("typeToString", type=type_.id, flags=_WHOLE | more))
        if len(text) > _ONE_LINE:
            return str(self._checker.call("typeToString", type=type_.id, flags=_WHOLE | _MULTILINE | more))
        return text

    def _printed(self, encoded: Json) -> str:
        return " ".join(self._checker.snapshot.process.call("printNode", {"data": encoded["data"]}).split())


def _kind(handle: str) -> int:
    return int(handle.split(".", 2)[1])
