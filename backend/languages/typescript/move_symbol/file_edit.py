"""All that a move changes in one file, gathered and then written as one set of splices."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.typescript.effects.call_syntax import is_directive
from pando.backend.languages.typescript.effects.module_order import bare_import
from pando.backend.languages.typescript.formatting.lists import arrange
from pando.backend.languages.typescript.formatting.style import Style, style_of
from pando.backend.languages.typescript.formatting.values import Value
from pando.backend.languages.typescript.modules.mentions import escaped
from pando.backend.languages.typescript.modules.top_level import (
    IMPORTS,
    TopLevel,
    bindings_in,
    is_type_only,
    specifier_of,
)
from pando.backend.languages.typescript.move_symbol.links import Link, braces_for, statement_for
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.ids import NodeId
from pando.backend.model.splices import Splice, insertion
from pando.backend.model.syntax import Node, Source


class FileEdit:
    """`dropped` are statements, declarators and the nodes of aliases. `for_effects` are imports that must still run.

    `additions` follow the statement that is their key, or with None begin the file.
    """

    def __init__(self, top: TopLevel, fallback: Source) -> None:
        self.top = top
        self.source = top.source
        self.style = _style(top.source, fallback)
        self._padding = _padding(top.source, fallback)
        self.links: list[Link] = []
        self.dropped: set[Node] = set()
        self.replaced: set[Node] = set()
        self.for_effects: set[Node] = set()
        self.additions: defaultdict[Node | None, list[Value]] = defaultdict(list)
        self.splices: list[Splice] = []
        self.removed: set[NodeId] = set()
        self.moved: set[NodeId] = set()

    @property
    def last_import(self) -> Node | None:
        """The end of the directives and imports that the file begins with."""
        last = None
        for statement in self.top.statements:
            if statement.kind not in IMPORTS and not is_directive(statement):
                break
            last = statement
        return last

    def replace(self, node: Node, code: bytes) -> list[Splice]:
        self.replaced.add(node)
        self.removed.add(node.id)
        return [Splice(node.start, node.end, (code,))]

    def respecify(self, token: Node, specifier: str) -> None:
        """The string becomes a new node, since it stands for another module."""
        quote = token.code[:1]
        self.splices += self.replace(token, quote + escaped(specifier, quote) + quote)

    def is_emptied(self, statement: Node) -> bool:
        parts = _parts(statement)
        return statement in self.dropped or (bool(parts) and self.dropped.issuperset(parts))

    def place_of(self, link: Link) -> Node | None:
        """The statement that a link joins or follows; None for the file's start."""
        return self._host(link) or link.after or self.last_import

    def finish(self, travelling: Collection[Node]) -> list[Splice]:
        """`travelling` nodes leave this file but live on."""
        merged, fresh = self._sort_links()
        values: list[Value] = [*fresh[None], *self.additions[None]]
        for statement in self.top.statements:
            if statement in self.for_effects:
                values.append(bare_import(statement))
            if self.is_emptied(statement):
                self.removed |= {statement.id} - {node.id for node in travelling}
            else:
                values.append(statement)
                self._thin(statement, merged[statement])
            values += [*fresh[statement], *self.additions[statement]]
        self.removed |= {node.id for node in self.dropped if node not in travelling and node.kind != "ImportClause"}
        self.removed -= self.moved
        statements = self.source.root.child("statements")
        assert statements
        return nested(self.source, [*arrange(statements, values), *self.splices])

    def _sort_links(self) -> tuple[defaultdict[Node, list[Link]], defaultdict[Node | None, list[Value]]]:
        """Each link joins a statement of its module, takes over the one that it came from, or gets a new one."""
        merged: defaultdict[Node, list[Link]] = defaultdict(list)
        groups: defaultdict[object, list[Link]] = defaultdict(list)
        for link in dict.fromkeys(self.links):
            if host := self._host(link):
                merged[host].append(link)
            else:
                form = (link.verb, link.specifier, link.is_type_clause, link.attributes)
                is_first_default = link.name == "default" and all(each.is_named for each in groups.get(form, ()))
                groups[form if link.is_named or (is_first_default and not link.is_type) else link].append(link)
        fresh: defaultdict[Node | None, list[Value]] = defaultdict(list)
        for links in groups.values():
            if not self._take_over(links):
                fresh[links[0].after or self.last_import].append(statement_for(links, self.style, self._padding))
                self._note_kept(links, links[0].is_type_clause)
        return merged, fresh

    def _host(self, link: Link) -> Node | None:
        hosts = [
            statement
            for statement in self.top.statements
            if statement.kind == f"{link.verb.title()}Declaration"
            and (token := specifier_of(statement))
            and spelling(token) == link.specifier
            and (_elements(statement) or self._takes_only_default(statement))
            and not (statement.child("attributes") or link.attributes or self.is_emptied(statement))
            and is_type_only(statement) == link.is_type_clause
        ]
        return hosts[0] if hosts and link.is_named else None

    def _takes_only_default(self, statement: Node) -> bool:
        return [part.kind for part in _parts(statement)] == ["ImportClause"] and not is_type_only(statement)

    def _take_over(self, links: list[Link]) -> bool:
        """A statement whose every name goes the same way only gets another specifier."""
        model = links[0].model
        if model is None or not all(link.is_as_before for link in links):
            return False
        nodes = {link.model.node for link in links if link.model}
        if nodes != set(_parts(model.statement)):
            return False
        self.dropped -= nodes
        self.respecify(model.specifier, links[0].specifier or "")
        return True

    def _note_kept(self, links: list[Link], in_type_clause: bool) -> list[Value]:
        elements: list[Value] = [link.element(in_type_clause=in_type_clause) for link in links if link.is_named]
        self.moved |= {each.id for each in elements if isinstance(each, Node)}
        return elements

    def _thin(self, statement: Node, links: list[Link]) -> None:
        """Take the dropped parts out of a statement that stays, and put these links in."""
        declarators = statement.child("declarationList")
        sequence = declarators.child("declarations") if declarators else _elements(statement)
        clause = statement.child("importClause")
        default, bindings = (clause.child(field) for field in ("name", "namedBindings")) if clause else (None, None)
        values: list[Value] = [each for each in (sequence.values if sequence else ()) if each not in self.dropped]
        values += self._note_kept(links, is_type_only(statement))
        if default and bindings and clause in self.dropped:
            self.splices.append(Splice(default.start, bindings.start))
        elif default and bindings and (bindings in self.dropped or (sequence and sequence.values and not values)):
            self.splices.append(Splice(default.end, bindings.end))
            self.removed.add(bindings.id)
            return
        if sequence:
            self.splices += arrange(sequence, values)
        elif default and links:
            self.splices.append(insertion(default.end, b", ", *braces_for(links, self._padding)))


def _elements(statement: Node) -> Node | None:
    clause = statement.child("importClause")
    braces = clause.child("namedBindings") if clause else statement.child("exportClause")
    return braces.child("elements") if braces else None


def _parts(statement: Node) -> list[Node]:
    """The aliases or declarators without which a statement has no purpose."""
    if declarators := statement.child("declarationList"):
        return declarators.listed("declarations")
    return bindings_in(statement) if statement.kind in (*IMPORTS, "ExportDeclaration") else []


def _style(source: Source, fallback: Source) -> Style:
    """A file that shows no habit takes that of the file from which the code comes."""
    own, other = style_of(source), style_of(fallback)
    return replace(
        own,
        newline=(own if "newline" in own.shown else other).newline,
        quote=(own if "quote" in own.shown else other).quote,
        semicolons=(own if "semicolons" in own.shown else other).semicolons,
    )


def _padding(*sources: Source) -> bytes:
    braces = (each for source in sources for each in source.root.descendants("NamedImports", "NamedExports"))
    sample = next((each.code for each in braces if b"\n" not in each.code and each.size > 4), b"{ ")
    return b" " if sample.startswith(b"{ ") else b""
