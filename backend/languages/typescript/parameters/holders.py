"""The objects and modules that have the callable as a member, and the files in which they may appear."""

import re
from collections.abc import Iterator, Sequence

from pando.backend.languages.typescript.rename.affected_files import module_holders
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.rename.shapes import dependants_of, likeliest_first, namespace_names
from pando.backend.languages.typescript.semantics.flow_sites import CASTS, passed_values
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.grammar import CLASSES
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.languages.typescript.syntax.uses import unwrapped
from pando.backend.model.syntax import Node, Source

_IMPORTS = ("ImportSpecifier", "ImportClause", "ImportEqualsDeclaration")
_EXPORTS = ("ExportSpecifier", "ExportAssignment")
_TYPE_OF = re.compile(rb"typeof ([\w$]++)(?!\.)")
_NAMED_TYPES = (*CLASSES, "InterfaceDeclaration")


class Holders:
    """A holder `is_table` if it is a module or a literal, and `is_listed` if `Object.values` may give the callable."""

    def __init__(self, linked: LinkedSymbols) -> None:
        self.linked = linked
        session, members = linked.session, linked.members
        self.is_table = not members or any(each.owner.kind not in (*_NAMED_TYPES, "Constructor") for each in members)
        methods = [each for each in members if each.kind == "MethodDeclaration" and each.owner.kind in CLASSES]
        self.is_listed = not methods or any(each not in methods and "Signature" not in each.kind for each in members)
        self._entries = dependants_of(linked) if linked.is_held else []
        if self._entries and not members and (holding := module_holders(linked)) is not None:
            seeing = ImportGraph(session).dependants(holding)
            self._entries = [entry for entry in self._entries if entry.document_id in seeing]
        self.sources = likeliest_first(linked, session.program.sources(self._entries))

    def among(self, values: Sequence[Node]) -> list[Node]:
        """Those of one source's expressions that are holders, with their casts or without."""
        if not values:
            return []
        checker = self.linked.session.checker_at(values[0])
        asked = list(dict.fromkeys((*values, *map(unwrapped, values))))
        held = dict(zip(asked, self.linked.is_member_of(checker, checker.types_at(asked)), strict=True))
        return [value for value in values if held[value] or held[unwrapped(value)]]

    def passing_sources(self) -> Iterator[Source]:
        """The files that pass a holder on, or a value that may have a table inside. Names lead from one to the next."""
        members, sources = self.linked.members, self.sources
        if members:
            found = [each for each in sources if any(member.source == each for member in members)]
            words = {word for member in members for word in _names_around(member)}
        else:
            names = namespace_names(self.linked.session, self._entries)
            found = [each for each in sources if self.among(_may_be_modules(each, names))]
            words = set()
        seen: set[Source] = set()
        while found:
            seen.update(found)
            for source in found:
                held = self.among(handed_on(source))
                if held or self.is_table:
                    yield source
                stored = (each for each in held if self.is_table and each.role != "argument")
                words.update(word for each in stored for word in _names_around(each))
            words |= _aliases(words, sources)
            found = [each for each in sources if each not in seen and any(_spells(each, word) for word in words)]


def _spells(source: Source, word: bytes) -> bool:
    return not word or (word in source.text and bool(tokens_spelling(source, [word.decode()])))


def _names_around(node: Node) -> Iterator[bytes]:
    """The name under which other files know the statement that holds a node. An empty one matches every file."""
    for above in node.ancestors():
        statement = above.owner.owner if above.kind == "VariableDeclaration" else above
        if statement.row == 0 or statement.owner.row or above.is_list:
            continue
        if above.kind == "ExportAssignment" or above.code.startswith(
            (b"export default", b"module.exports", b"exports")
        ):
            yield b""
        elif name := above.child("name"):
            bound = (each.code for each in name.descendants("Identifier"))
            yield from (word for word in bound if statement.code.startswith(b"export") or _is_shared(node.source, word))


def _is_shared(source: Source, name: bytes) -> bool:
    """Whether another file may see a name that is declared without `export`."""
    is_module = any(each.code.startswith((b"import ", b"export ")) for each in source.root.listed("statements"))
    exported = (token.code for each in source.root.descendants(*_EXPORTS) for token in each.descendants("Identifier"))
    return not is_module or b"declare global" in source.text or name in exported


def _aliases(words: set[bytes], sources: list[Source]) -> set[bytes]:
    exports = (each for source in sources for each in source.root.descendants(*_EXPORTS))
    pairs = ((each.child("propertyName") or each.child("expression"), each.child("name")) for each in exports)
    renamed = (new for old, new in pairs if old and old.code in words)
    return {new.code if new and new.code != b"default" else b"" for new in renamed}


def handed_on(source: Source) -> list[Node]:
    return [*passed_values(source), *source.root.descendants(*CASTS)]


def _may_be_modules(source: Source, names: set[bytes]) -> list[Node]:
    """A module first appears under a name that an import gives it, as the result of loading it, or as a `typeof`."""
    if b"import(" in source.text or b"require(" in source.text or not names.isdisjoint(_TYPE_OF.findall(source.text)):
        return handed_on(source)
    names = names | {name.code for each in source.root.descendants(*_IMPORTS) if (name := each.child("name"))}
    return [each for each in handed_on(source) if unwrapped(each).code.rpartition(b".")[2] in names]
