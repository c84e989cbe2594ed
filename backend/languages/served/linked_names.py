"""All the spellings of a name that must change together, found by asking the server about each.

    type Shape interface { Area() int }     From either `Area` it reaches the other, every other type that implements
    func (Square) Area() int                `Shape`, and all their uses.

The server's own rename is not used. It is silently partial while the server indexes, and does not say which spellings
it passed over. Here each spelling is linked, known to mean something else, or `unaccounted`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from pando.backend.languages.served.meanings import Meaning, declarations_of, keys_of
from pando.backend.languages.served.names import Mention
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

if TYPE_CHECKING:
    from pando.backend.languages.served.analysis import Analysis

Key = int | str


class LinkedNames:
    """`mentions` include the names of the `declarations`. `outside` has their ties to code elsewhere.

    A local has a `scope`. `paths` are the files that could name any of them.
    """

    def __init__(self, analysis: Analysis, start: Declaration, *, with_ties: bool = True) -> None:
        assert start.name_node
        self.analysis = analysis
        self.start = start
        self.name = start.name
        self.declarations = [start]
        self.mentions: list[Mention] = []
        self.outside: list[tuple[Declaration, str]] = []
        targets = analysis.targets(Mention.of(start.name_node))
        self.is_linked = any(each.is_linked for each in targets)
        self.is_method = self._is_method(start)
        is_public = any(each.key or each.is_member for each in targets)
        self.scope: Node | None = None if is_public else analysis.engine.scope_of(start)
        self.paths: set[str] = set()
        self._with_ties = with_ties
        while (paths := self._paths()) != self.paths:
            self.paths = paths
            # All of a local's file, since a grammar may be wrong about where its function ends.
            self._link(self._spellings_in_files(self.name))

    def spellings(self, name: str) -> list[Mention]:
        """Wherever code spells a name and could mean these symbols by it."""
        analysis, scope = self.analysis, self.scope
        if scope is None:
            return self._spellings_in_files(name)
        found = analysis.engine.mentions(scope.source, name, scope)
        found += analysis.description.expanded_in(analysis, scope, name)
        analysis.prefetch(found)
        return list(dict.fromkeys(found))

    def sources(self, name: str) -> list[Source]:
        return self.analysis.program.sources(self.analysis.files.spelling(name, self.paths))

    def unaccounted(self, name: str) -> list[Mention]:
        return [each for each in self.spellings(name) if not self.analysis.targets(each)]

    def _spellings_in_files(self, name: str) -> list[Mention]:
        found = [each for source in self.sources(name) for each in self.analysis.engine.mentions(source, name)]
        self.analysis.prefetch(found)
        return found

    def _is_method(self, declaration: Declaration) -> bool:
        if declaration.kind == "function" and declaration.name_node:
            return any(each.is_member for each in self.analysis.targets(Mention.of(declaration.name_node)))
        return declaration.kind == "method"

    def _paths(self) -> set[str]:
        homes = {each.node.source.path for each in self.declarations}
        files = self.analysis.files
        return homes if self.scope else set(files.sources) if self.is_linked else files.with_users(homes)

    def _link(self, spellings: Sequence[Mention]) -> None:
        meanings = self.analysis.meanings
        groups: list[tuple[set[Key], Mention | None, list[Meaning]]] = []
        for mention in spellings:
            meant = meanings.of(mention)
            families = {each.family for each in self.analysis.targets(mention) if each.family}
            # One that can be written out joins nothing, and follows whichever of its meanings is renamed.
            if meanings.is_shorthand(mention):
                groups += [(keys_of(each), mention, [each]) for each in meant]
            else:
                groups.append(({*families, *(key for each in meant for key in keys_of(each))}, mention, meant))
        groups += [
            ({method.node.id, *_inside(keys_of(tied))}, None, [tied, frozenset([method])])
            for method, tied in self._ties
        ]
        keys: set[Key] = {self.start.node.id}
        linked: dict[Mention, None] = {}
        declarations = dict.fromkeys(self.declarations)
        while joining := [group for group in groups if not keys.isdisjoint(group[0])]:
            groups = [group for group in groups if keys.isdisjoint(group[0])]
            for own, spelling, meant in joining:
                keys |= own
                linked |= {spelling: None} if spelling else {}
                declarations |= dict.fromkeys(each for meaning in meant for each in declarations_of(meaning))
        self.declarations, self.mentions = list(declarations), list(linked)
        ties = [*self._ties, *((each, meanings.declared_by(each) or frozenset()) for each in self.declarations)]
        self.outside = [
            (own, each) for own, tied in ties if own in declarations for each in tied if isinstance(each, str)
        ]

    @cached_property
    def _ties(self) -> list[tuple[Declaration, Meaning]]:
        """Of every method with this name, since a type can implement an interface that it does not use."""
        analysis = self.analysis
        if not self.is_method or not self._with_ties:
            return []
        sources = analysis.program.sources(
            analysis.files.spelling(self.name, analysis.files.sources.keys() - analysis.left_out.keys())
        )
        methods = [each for source in sources for each in analysis.engine.declared_in(source).get(self.name, ())]
        found = []
        for method, target in analysis.ties([each for each in methods if self._is_method(each)]):
            tied = analysis.meanings.of_target(target, self.name)
            # A server's index may still hold a place from an earlier text.
            if not target.homes or any(each.name == self.name for each in declarations_of(tied)):
                found.append((method, tied))
        return found


def _inside(keys: Iterable[Key]) -> list[Key]:
    """Two methods that implement one of a library's need not keep one name, since neither can lose it."""
    return [key for key in keys if isinstance(key, int)]
