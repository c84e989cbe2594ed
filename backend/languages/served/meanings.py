"""From what a server says of a name to the declarations of the tree.

    int twice(int);   in lib.h     Each file is compiled alone, so main.c is told only of the prototype. But the
    int twice(int n)  in lib.c     server gives all three names one key, which makes them one symbol with two
    twice(2)          in main.c    declarations.

What the grammar takes for a declaration may be none: Go's `:=` can assign, and a macro can look like a function.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pando.backend.languages.served.names import Mention, Target
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

if TYPE_CHECKING:
    from pando.backend.languages.served.analysis import Analysis

# One symbol: its declarations, a string for each one outside the project, or the token at which the server points.
Meaning = frozenset[Declaration | Node | str]


class Meanings:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._engine = analysis.engine

    def of(self, mention: Mention) -> list[Meaning]:
        return list(dict.fromkeys(self.of_target(each, mention.name) for each in self._analysis.targets(mention)))

    def is_shorthand(self, mention: Mention) -> bool:
        """Whether it stands for both a field and a variable, and can be written out."""
        if len(meant := self.of(mention)) < 2:
            return False
        declared = (each for meaning in meant for each in declarations_of(meaning))
        return any(self._analysis.description.respelling(mention, each, mention.name) for each in declared)

    def bound_to(self, mention: Mention) -> list[Meaning]:
        """What its token has to go on meaning. Written out, a shorthand's token is the variable."""
        meant = self.of(mention)
        if not self.is_shorthand(mention):
            return meant
        return [each for each in meant if any(own.kind != "property" for own in declarations_of(each))]

    def declared_by(self, declaration: Declaration) -> Meaning | None:
        """Where the server says nothing, the grammar's word stands."""
        assert declaration.name_node
        meanings = self.of(Mention.of(declaration.name_node))
        if not meanings and self._engine.grammar(declaration.node.source).declaration_at(declaration.node):
            return frozenset([declaration])
        return next((each for each in meanings if declaration in each), None)

    @memoized
    def of_target(self, target: Target, name: str) -> Meaning:
        tokens = [self._analysis.source(path).token_at(offset) for path, offset in target.homes]
        found: set[Declaration | Node | str] = set(filter(None, map(self._engine.declared_by, tokens)))
        if target.key:
            found.update(self._redeclarations(target, name))
        if tokens and not found:
            found.update(self._behind(tokens[0], name))
        return frozenset(found | {target.outside} - {""} or [f"{target.key}#"])

    def _redeclarations(self, target: Target, name: str) -> list[Declaration]:
        analysis, files = self._analysis, self._analysis.files
        among = None if target.is_linked else files.with_users([path for path, _ in target.homes])
        sources = analysis.program.sources(files.spelling(name, among))
        candidates = {
            each: Mention.of(each.name_node)
            for source in sources
            for each in self._engine.declared_in(source).get(name, ())
            if each.name_node
        }
        grammar, may_redeclare = self._engine.grammar, analysis.description.may_redeclare
        candidates = {each: mention for each, mention in candidates.items() if may_redeclare(each, target.key)}
        analysis.prefetch(candidates.values())
        return [
            declaration
            for declaration, mention in candidates.items()
            for own in analysis.targets(mention)
            if own.key == target.key
            if (mention.source.path, mention.start) in own.homes
            or grammar(mention.source).declaration_at(declaration.node)
        ]

    def _behind(self, token: Node, name: str) -> set[Declaration | Node | str]:
        """A token that declares nothing may itself lead on, as the type does that is embedded in a Go struct."""
        onward = self._analysis.targets(Mention.of(token)) if token.row and token.text == name else []
        tokens = (self._analysis.source(path).token_at(offset) for each in onward for path, offset in each.homes)
        return {*filter(None, map(self._engine.declared_by, tokens))} or {token}


def keys_of(meaning: Meaning) -> set[int | str]:
    """As a `Binding` has them."""
    return {each if isinstance(each, str) else each.id if isinstance(each, Node) else each.node.id for each in meaning}


def declarations_of(meaning: Meaning) -> list[Declaration]:
    return sorted((each for each in meaning if isinstance(each, Declaration)), key=lambda each: each.node.id)
