"""A described language behind the language interface: all of its structure, and none of its semantics."""

from collections.abc import Collection, Mapping, Sequence

from pando.backend.languages.interface import Binding, Capability, Language, Program, Reach, Unparsed
from pando.backend.languages.treesitter.branches import END_OF_FILE, ERROR, TEXT, VALUE
from pando.backend.languages.treesitter.description import Description, Flaw, named
from pando.backend.languages.treesitter.tables import table_of
from pando.backend.model.facts import RELATIONSHIP_CODE, Declaration, Diagnostic, Facts
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import LIST, Node, Source, SyntaxTable

# A grammar does not number its errors.
SYNTAX_ERROR_CODE = 1
_AS_MEMBER = {"function": "method", "variable": "property"}


class DescribedLanguage(Language):
    """`names` are those of the registry that it serves.

    `served/` adds the semantics of a language server to it, and `python/` its own.
    """

    def __init__(self, description: Description, names: Collection[str]) -> None:
        self.description = description
        self.names = names
        self.title = description.title
        self.node_kinds = frozenset(
            {*description.reader.kinds, *description.added_kinds, LIST, ERROR, TEXT, VALUE, END_OF_FILE}
        )

    def parse(self, texts: Sequence[Unparsed]) -> list[SyntaxTable]:
        return [table_of(each.text, self.description) for each in texts]

    def declarations(self, source: Source) -> list[Declaration]:
        nodes = source.nodes(source.table.of_kind(*self.description.declarations))
        return [found for node in nodes if (found := self.declaration_at(node))]

    def declaration_at(self, node: Node) -> Declaration | None:
        if node.row == 0:
            return Declaration(node, node.source.path, "namespace", None)
        rule = self.description.declarations.get(node.kind)
        found = named(node, rule, node.child("name")) if isinstance(rule, str) else rule(node) if rule else None
        if found and found.kind in _AS_MEMBER and self._is_in_type(node):
            return Declaration(node, found.name, _AS_MEMBER[found.kind], found.name_node)
        return found

    def _is_in_type(self, node: Node) -> bool:
        """Whether it is, or belongs to, a member of a class or the like, with no code in between."""
        for each in (node, *node.ancestors()):
            if each != node and each.kind in self.description.callables:
                return False
            if each.role in ("member", "statement", "element", "argument"):
                return each.role == "member"
        return False

    def name_of(self, node: Node) -> str | None:
        if node.kind in self.description.names:
            return node.text
        declaration = self.declaration_at(node) if node.row else None
        return declaration.name if declaration else None

    def names_among(self, tokens: Sequence[Node]) -> set[str]:
        return {token.text for token in tokens if token.kind in self.description.names}

    def may_merge(self, declaration: Declaration) -> bool:
        return False

    def may_hide_names(self, source: Source) -> bool:
        return False

    def may_respell(self, source: Source, names: Collection[str]) -> bool:
        return False

    def facts(self, program: Program, source: Source) -> Facts:
        """Each declaration is a symbol of its own, and nothing is known to refer to it."""
        ids, kind = [each.node.id for each in self.declarations(source)], RELATIONSHIP_CODE["declaration"]
        return Facts.of([(kind, node_id, program.manifest.symbol_id([node_id]), 0, 0) for node_id in ids], [])

    def flaws(self, source: Source) -> list[Flaw]:
        """The file's syntax errors."""
        return source.derived(self._flaws)

    def _flaws(self, source: Source) -> list[Flaw]:
        further = self.description.further_flaws
        return self.description.reader.flaws(source.text) or (further(source) if further else [])

    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]:
        sources = program.sources([entry for entry in entries if entry.language in self.names])
        severity = "warning" if self.description.has_macros else "error"
        return [diagnostic_at(each, flaw, SYNTAX_ERROR_CODE, severity) for each in sources for flaw in self.flaws(each)]

    def bindings(self, program: Program, names: Mapping[DocumentId, Collection[str]]) -> dict[int, Binding]:
        return {}

    def reach(self, before: Program, after: Program) -> Reach:
        return Reach()

    def compilers(self) -> list[str]:
        return []

    def capabilities(self) -> Sequence[type[Capability]]:
        # A first answer needs none of the planners, and should not wait for their import.
        from pando.backend.languages.treesitter.capabilities import CAPABILITIES

        return CAPABILITIES

    def close(self) -> None:
        """It holds no process."""


def diagnostic_at(source: Source, flaw: Flaw, code: int | str, severity: str) -> Diagnostic:
    line = source.line_of(flaw.start)
    column = len(source.text[source.line_starts[line - 1] : flaw.start].decode("utf-8-sig", "ignore")) + 1
    where = (source.path, flaw.start, flaw.end, line, column)
    return Diagnostic(*where, code, severity, flaw.message, source.token_at(flaw.start).id)
