"""The proof that a merge broke nothing that both sides had whole.

    ours  rename `limit` to `max`      theirs  function f(max) { return max + limit; }

Each side is sound, and so is the merge to a compiler, but `limit` has become the parameter. So a name that one side
wrote must stand for the same declarations in the merge as on that side. Only a name that the other side declared,
undeclared, renamed, moved or imports anew can fail this, so most merges ask the compiler about none.

An error counts only if it is new to both sides.
"""

from collections.abc import Iterator, Mapping, Sequence

from pando.backend.edits.check.alias_changes import past_aliases
from pando.backend.edits.check.check import all_added_diagnostics, errors_among
from pando.backend.edits.merge.extents import tokens_of
from pando.backend.edits.merge.replay import Doubt
from pando.backend.edits.merge.sides import Forest, Side, Sides
from pando.backend.languages.capabilities.broken_imports import Importing
from pando.backend.languages.capabilities.merging import Placing
from pando.backend.languages.interface import Binding, Language
from pando.backend.model.facts import Declaration, Diagnostic
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Mask, Node
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.view import View

Keys = frozenset[int | str]
_FUNCTIONS = ("function", "method", "accessor", "constructor")
_LOCALS = ("variable", "parameter", "type-parameter")


class MergeCheck:
    """`sides` are as they were before any refactoring was replayed."""

    def __init__(self, sides: Sides, merged: View, twins: Mapping[int, int]) -> None:
        self._sides, self._merged, self._twins = sides, merged, twins
        self._unsettled = {side: _unsettled_names(side) for side in (sides.ours, sides.theirs)}

    def new_errors(self, added: Sequence[Diagnostic]) -> list[Place]:
        """`added` is what the merge has and ours has not."""
        ours, theirs, merged = self._sides.ours, self._sides.theirs, self._merged
        documents = {merged.manifest.by_path[each.path].document_id for each in added}
        # Some uses are errors only to a check that sees the name go.
        if self._unsettled[ours] & theirs.fresh_words:
            documents |= theirs.changed & merged.manifest.entries.keys()
        others = all_added_diagnostics(theirs.view, merged, documents) if documents else []
        errors = {}
        for found, rest, other in ((added, others, theirs), (others, added, ours)):
            spots = {(each.path, each.start, each.code) for each in rest}
            for each in errors_among(found):
                is_unseen = each.node_id and other.other.is_new(each.node_id) and other.get(each.node_id) is None
                if is_unseen or (each.path, each.start, each.code) in spots:
                    errors[each.path, each.line] = each.place
        return [*errors.values(), *(place for place in self._stranded() if (place.path, place.line) not in errors)]

    def _stranded(self) -> Iterator[Place]:
        """Plain JavaScript has no error for an import of a file that is gone."""
        merged = self._merged
        for side in (self._sides.ours, self._sides.theirs):
            changes = merged.manifest.changes_since(side.view.manifest)
            if side.fresh.any() and any(old and not (new and new.path == old.path) for old, new in changes):
                for language in languages_concerned(side.view, merged):
                    places = (
                        language.capability(Importing).stranded(side.view, merged) if language.offers(Importing) else []
                    )
                    for place in places:
                        entry = merged.manifest.by_path[place.path]
                        tokens = tokens_of(merged.source(entry).root) if entry.language else []
                        if any(each.line == place.line and side.is_new(each.id) for each in tokens):
                            yield place

    def rebindings(self) -> list[Doubt]:
        ours, theirs = self._sides.ours, self._sides.theirs
        changed = {side: dict(self._rebound(side)) for side in (ours, theirs)}
        return [
            Doubt(token.id, "binding", reason)
            for side in (ours, theirs)
            for token, reason in changed[side].items()
            if side.wrote(token) or token.id in {each.id for each in changed[side.other]}
        ]

    def _rebound(self, side: Side) -> Iterator[tuple[Node, str]]:
        other, merged = side.other, self._merged
        names = self._unsettled[other] & (side.fresh_words | self._unsettled[side] | _moved_names(side))
        for moved in other.nodes(other.moved & (other.sizes > 1)):
            if (own := side.get(moved.id)) and side.has_fresh(own):
                names |= side.view.language(own.source).names_among(
                    [each for each in tokens_of(own) if side.wrote(each)]
                )
        if not names:
            return
        renamed = {new.name for old, new in other.renamed if old.name in names}
        documents: set[DocumentId] = {*side.changed, *other.changed}
        for language in dict.fromkeys(side.view.language(source) for source in side.sources.values()):
            before = language.bindings(side.view, dict.fromkeys(documents, names))
            then = _followed(language, side.view, before)
            after = language.bindings(merged, dict.fromkeys(documents, names | renamed))
            now = _followed(language, merged, {key: after[key] for key in before.keys() & after.keys()})
            for key in now:
                token = before[key].token
                old, there = side.origin.get(token.id), other.get(token.id)
                is_repointed = old and there and other.rewords(old, there)
                if not is_repointed and (reason := self._difference(side, then[key], now[key])):
                    yield token, f"`{token.preview}` {reason}"

    def _difference(self, side: Side, then: Keys, now: Keys) -> str | None:
        twins, merged = self._twins, self._merged
        kept = frozenset(twins.get(key, key) if isinstance(key, int) else key for key in then)
        if kept == now:
            return None
        lost = {key for key in kept - now if isinstance(key, str) or merged.find_node(key)}
        arrived = [merged.find_node(key) for key in now - kept if isinstance(key, int) and side.other.is_new(key)]
        if then and not (lost or kept & now or any(isinstance(key, int) for key in now)):
            return f"refers to something that {side.other.label} deleted"
        if lost or len(arrived) < len(now - kept):
            return f"would refer to {self._name(now - kept)}" if now - kept else "would lose its meaning"
        if kept & now:
            is_twice = arrived and all(isinstance(key, int) and side.is_new(key) for key in then)
            return f"is declared by both sides, also as {self._name(now - kept)}" if is_twice else None
        # A declaration that was written anew in the same place is the same to its users.
        homes = {self._home(side.get(key)) for key in then if isinstance(key, int)}
        return f"would refer to {self._name(now)}" if then and homes.isdisjoint(map(self._home, arrived)) else None

    def _home(self, node: Node | None) -> int:
        """The nearest of its ancestors that both sides have."""
        ours, theirs = self._sides.ours, self._sides.theirs
        return next(
            (each.id for each in (node.ancestors() if node else ()) if ours.get(each.id) and theirs.get(each.id)), 0
        )

    def _name(self, keys: Keys) -> str:
        first = min(keys, key=str)
        node = self._merged.find_node(first) if isinstance(first, int) else None
        return f"`{node.preview}` ({node.source.path}:{node.line})" if node else "a declaration outside the project"


def _followed(language: Language, view: View, bindings: Mapping[int, Binding]) -> dict[int, Keys]:
    """Code that was moved reaches the same declaration through other aliases."""
    return dict(zip(bindings, past_aliases(language, view, bindings.values()), strict=True))


def _moved_names(side: Side) -> set[str]:
    moved = side.nodes(side.moved)
    return {name for node in moved for name in side.view.language(node.source).names_among(tokens_of(node))}


def _unsettled_names(side: Side) -> set[str]:
    """The names to which a side may have given another meaning, in code that the other side wrote."""
    origin, names = side.origin, {each.name for pair in side.renamed for each in pair}
    for forest, mask in ((side, side.new), (origin, side.removed), (side, side.within_moved)):
        names |= {each.name for each in _declarations(forest, mask) if _may_reach(side.other, forest, each)}
    for document_id in side.changed & side.sources.keys() & origin.sources.keys():
        old, new = origin.sources[document_id], side.sources[document_id]
        language = side.view.language(new)
        names |= language.unsettled_names(origin.view, old, side.view, new)
        for statement in next(each for each in new.root.children if each.is_list).children:
            if side.has_fresh(statement) and side.merging(statement).placing(statement) == Placing.IMPORT:
                names |= language.names_among(tokens_of(statement))
    return names


def _declarations(forest: Forest, mask: Mask) -> Iterator[Declaration]:
    for node in forest.nodes(mask):
        if node.row and (declaration := forest.view.language(node.source).declaration_at(node)):
            yield declaration


def _may_reach(other: Side, forest: Forest, declaration: Declaration) -> bool:
    """A local matters only if the other side has touched its function."""
    language = forest.view.language(declaration.node.source)
    for node in declaration.node.ancestors() if declaration.kind in _LOCALS else ():
        if node.row and (around := language.declaration_at(node)) and around.kind in _FUNCTIONS:
            there = other.get(node.id)
            return there is not None and bool(other.touched[other.row(there)])
    return True
