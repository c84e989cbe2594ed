"""Telling a side's refactorings from its IDs, whichever tool made them, and planning each again on another state.

A declaration with another name was renamed, and one in another file was moved. So a text edit or a `git pull` counts
as much as a refactoring tool. Only those are given that the other side's new code may have to follow.

IDs cannot tell what a new call should pass for a new parameter. Only the parameter tool's stored request does.
"""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge.extents import tokens_of
from pando.backend.edits.merge.sides import WORD, Side
from pando.backend.edits.planners.to_path import plan_entry_to_path
from pando.backend.languages.capabilities.callables import Callables
from pando.backend.languages.capabilities.move_symbol import SymbolMoving
from pando.backend.languages.capabilities.parameters import NewParameter, Parameters
from pando.backend.languages.capabilities.rename import Renaming
from pando.backend.languages.interface import Capability
from pando.backend.model.facts import Declaration, Symbol
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View

# It only shows which calls would need a value. What is planned with it is never kept.
_ANY_ARGUMENT = "0"


class Refactoring(ABC):
    @property
    @abstractmethod
    def key(self) -> Hashable: ...

    @property
    @abstractmethod
    def title(self) -> str:
        """Such as "the rename of `a`"."""

    @abstractmethod
    def plan(self, candidate: Candidate, *, checked: bool) -> None:
        """It refuses where the candidate has nothing to refactor."""


@dataclass(frozen=True)
class Rename(Refactoring):
    old: Declaration
    name: str

    @property
    def key(self) -> Hashable:
        return "rename", self.old.node.id

    @property
    def title(self) -> str:
        return f"the rename of `{self.old.name}` to `{self.name}`"

    def plan(self, candidate: Candidate, *, checked: bool) -> None:
        view, symbol = candidate.view, _symbol(candidate.view, self.old.node.id)
        renaming = view.language(symbol.source).capability(Renaming)
        candidate.rewrite(renaming.plan(view, symbol, self.name, checked=checked))


@dataclass(frozen=True)
class NewSignature(Refactoring):
    """If `is_whole` is false, nobody has said what a new call should pass for a new parameter.

    It `has_rival` if the other side changed the same list in another way.
    """

    declaration: Declaration
    anchor_id: NodeId
    final: tuple[NodeId | NewParameter, ...]
    is_whole: bool
    has_rival: bool

    @property
    def key(self) -> Hashable:
        return "parameters", self.anchor_id

    @property
    def title(self) -> str:
        return f"the change of the parameters of `{self.declaration.name}`"

    def plan(self, candidate: Candidate, *, checked: bool) -> None:
        view, symbol = candidate.view, _symbol(candidate.view, self.declaration.node.id)
        final = [each if isinstance(each, NewParameter) else view.node(each) for each in self.final]
        parameters = view.language(symbol.source).capability(Parameters)
        candidate.rewrite(parameters.plan(view, symbol, view.node(self.anchor_id), final, checked=checked).rewrite)


@dataclass(frozen=True)
class EntryMove(Refactoring):
    old: Entry
    path: str

    @property
    def key(self) -> Hashable:
        return "entry", self.old.document_id

    @property
    def title(self) -> str:
        return f"the move of {self.old.path} to {self.path}"

    def plan(self, candidate: Candidate, *, checked: bool) -> None:
        if self.path in candidate.view.manifest.by_path:
            raise Refusal("conflict", f"{self.path} is taken.", "Move one of the two.")
        plan_entry_to_path(candidate, self.old.document_id, self.path)


@dataclass(frozen=True)
class SymbolsMove(Refactoring):
    """All that went from one file to another. `entries` are the target's folders and the target, which may be new."""

    declarations: tuple[Declaration, ...]
    entries: tuple[Entry, ...]

    @property
    def key(self) -> Hashable:
        return "symbols", self.declarations[0].node.source.document_id, self.entries[-1].document_id

    @property
    def title(self) -> str:
        return f"the move of `{self.declarations[0].name}` to {self.entries[-1].path}"

    def plan(self, candidate: Candidate, *, checked: bool) -> None:
        target, manifest = self.entries[-1], candidate.view.manifest
        if target.document_id not in manifest.entries:
            if target.path in manifest.by_path or not target.language:
                raise Refusal("conflict", f"{target.path} is taken.", "Move one of the two.")
            folders = [each for each in self.entries[:-1] if each.path not in manifest.by_path]
            candidate.write(
                {candidate.revise(each, 0): b"" for each in folders if each.document_id not in manifest.entries}
            )
            empty = replace(candidate.revise(target, 0), link_group=None)
            candidate.write({empty: candidate.new_source(empty, target.language, b"")})
        for declaration in self.declarations:
            view, symbol = candidate.view, _symbol(candidate.view, declaration.node.id)
            if symbol.source.document_id != target.document_id:
                mover = view.language(symbol.source).capability(SymbolMoving)
                move = mover.plan(view, symbol, view.source(view.entry(target.document_id)))
                candidate.rewrite(move.rewrite)
                candidate.warnings += move.obstacles


def refactorings_of(side: Side) -> Iterator[Refactoring]:
    if side.other.touched.any():
        yield from _renames(side)
        yield from _new_signatures(side)
        yield from _entry_moves(side)
        yield from _symbol_moves(side)


def _symbol(view: View, node_id: NodeId) -> Symbol:
    if symbol := symbol_declared_by(view, view.node(node_id)):
        return symbol
    raise Refusal("not-found", f"Node {node_id} declares no symbol.", "Nothing can follow it.")


def _offers(side: Side, node: Node, kind: type[Capability]) -> bool:
    return side.view.language(node.source).offers(kind)


def _as_on_other_side(side: Side, declaration: Declaration) -> Declaration | None:
    node = side.other.get(declaration.node.id)
    return side.other.view.language(node.source).declaration_at(node) if node else None


def _renames(side: Side) -> Iterator[Refactoring]:
    for old, new in sorted(side.renamed, key=lambda pair: pair[0].kind == "alias"):
        # An import of something else is no rename, unless the import gives its own name.
        is_other_import = old.kind == "alias" and min(len(tokens_of(each.node)) for each in (old, new)) == 1
        is_spelled = old.name.lstrip("#") in side.other.fresh_words and _offers(side, new.node, Renaming)
        if is_spelled and not is_other_import and (other := _as_on_other_side(side, old)) and other.name == old.name:
            yield Rename(old, new.name)


def _new_signatures(side: Side) -> Iterator[Refactoring]:
    for sequence in side.rearranged_lists("parameters"):
        old, other = side.origin.get(sequence.id), side.other.get(sequence.id)
        if not (old and other and _offers(side, sequence, Parameters)):
            continue
        language, function = side.view.language(sequence.source), sequence.owner
        declaration = language.declaration_at(function) or language.declaration_at(function.owner)
        old_ids = [each.id for each in old.values]
        if not declaration or not declaration.node.row or side.words(sequence) == side.other.words(other):
            continue
        # A parameter that was written anew under its old name is the same to a call.
        gone = {language.name_of(each): each.id for each in old.values if side.get(each.id) is None}
        kept = [each.id if each.id in old_ids else gone.pop(language.name_of(each), None) for each in sequence.values]
        shape = language.capability(Callables).shape(declaration.node)
        required = {each.name for each in shape.parameters if not (each.optional or each.rest)} if shape else set()
        added = [each for each, key in zip(sequence.values, kept, strict=True) if key is None]
        needy = [each for each in added if (found := language.declaration_at(each)) and found.name in required]
        arguments = _given_arguments(side, added)
        passes_more = any(arguments.values()) or (needy and _has_changed_calls(side, declaration))
        # Calls still fit, or else the compiler says so.
        if kept[: len(old_ids)] == old_ids and not passes_more:
            continue
        final = [
            key or NewParameter(each.text, arguments.get(each) or (_ANY_ARGUMENT if each in needy else None))
            for each, key in zip(sequence.values, kept, strict=True)
        ]
        # Where one parameter has taken the place of another, a call's argument may or may not be meant for it.
        heirs = [each for each, key in zip(sequence.values, old_ids, strict=False) if each in added and key not in kept]
        is_whole = all(map(arguments.get, needy)) and all(each in arguments for each in heirs)
        has_rival = old_ids != [each.id for each in other.values]
        yield NewSignature(declaration, function.id, tuple(final), is_whole, has_rival)


def _given_arguments(side: Side, parameters: list[Node]) -> dict[Node, str | None]:
    """What was said for all calls, for those that the parameter tool added. What some calls pass says nothing of it."""
    store = side.view.workspace.store
    homes = {home for each in parameters for home in store.documents.homes_of(each.id)}
    given = {key: code for home in homes for key, code in store.history.given_arguments(home).items()}
    return {each: given[each.id] for each in parameters if each.id in given}


def callee_names(side: Side, declaration: Declaration) -> set[str]:
    """A constructor is called by the name of its class."""
    around = side.view.language(declaration.node.source).declaration_at(declaration.node.owner)
    return {declaration.name, *([around.name] if around and around.kind == "class" else [])}


def _has_changed_calls(side: Side, declaration: Declaration) -> bool:
    names, calls = callee_names(side, declaration), (each.owner for each in side.rearranged_lists("arguments"))
    callees = (tokens_of(call.child("expression") or call.children[0]) for call in calls)
    return any(tokens and tokens[-1].text in names for tokens in callees)


def _entry_moves(side: Side) -> Iterator[Refactoring]:
    other, before = side.other, side.origin.view.manifest
    moves = [
        (old, new) for old, new in side.view.manifest.changes_since(before) if old and new and old.path != new.path
    ]
    written = [source.path for source in other.sources.values() if other.has_fresh(source.root)] if moves else []
    for old, new in sorted(moves, key=lambda pair: pair[0].path.count("/")):
        there = other.view.manifest.entries.get(old.document_id)
        # Its folder's name may stand for it.
        names = posixpath.splitext(old.path)[0].split("/")[-2:]
        words = {word.decode() for name in names for word in WORD.findall(name.encode(errors="replace"))}
        is_named = not words.isdisjoint(other.fresh_words) or any(is_within(path, old.folder) for path in written)
        if there and there.path == old.path and is_named:
            yield EntryMove(old, new.path)


def _symbol_moves(side: Side) -> Iterator[Refactoring]:
    groups: dict[tuple[DocumentId, DocumentId], list[Declaration]] = {}
    for node in side.nodes(side.moved & (side.sizes > 1) & among(side.ids, side.other.ids)):
        old, other = side.origin.get(node.id), side.other.get(node.id)
        assert old and other
        home, target = old.source.document_id, node.source.document_id
        if home != target and other.source.document_id == home and _offers(side, node, SymbolMoving):
            language = side.view.language(old.source)
            inner = (language.declaration_at(Node(old.source, row)) for row in range(old.row, old.row + old.size))
            if (first := next(filter(None, inner), None)) and first.kind != "alias":
                groups.setdefault((home, target), []).append(first)
    for (_, target), declarations in groups.items():
        theirs = [each for declaration in declarations if (each := side.other.get(declaration.node.id))]
        is_named = any(each.name in side.other.fresh_words for each in declarations)
        if is_named or any(map(side.other.has_fresh, theirs)):
            entry, by_path = side.view.entry(target), side.view.manifest.by_path
            folders = [by_path[path] for path in folders_of(entry.path)]
            yield SymbolsMove(tuple(declarations), (*folders, entry))
