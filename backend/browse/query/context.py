"""What every select works with, and what it gives back."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from pando.backend.browse.query.filters.name import NameTest
from pando.backend.browse.query.filters.scope import DocumentScope
from pando.backend.browse.query.request import NameFilter, Query, Scope, Where
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import SymbolId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip
from pando.backend.workspace.view import View


class OutOfTime(Exception):
    """The call has waited as long as it may. Its message says why it stopped."""


@dataclass(frozen=True)
class Deadline:
    """`ends_at` is on the monotonic clock."""

    ends_at: float
    cancelled: threading.Event

    def check(self) -> None:
        if self.cancelled.is_set():
            raise OutOfTime("The call was cancelled.")
        if time.monotonic() > self.ends_at:
            raise OutOfTime("Time ran out while the project was being indexed. Send nextRequest to go on.")


class Search:
    """One query on one snapshot. `warnings` collects what its answer cannot cover.

    `gap` says why the answer may lack matches however far it is paged, which makes its outcome partial. So may
    the uses that cannot be followed: of the symbols whose uses are `sought`, or of any if it `seeks_all_uses`.
    """

    def __init__(self, view: View, query: Query, deadline: Deadline) -> None:
        self.view = view
        self.query = query
        self.scope = query.scope or Scope()
        self.where = query.where or Where()
        self.deadline = deadline
        self.documents = DocumentScope(view, self.scope, folders_hold_files=query.select != "files")
        self.warnings: set[str] = set()
        self.gap: str | None = None
        self.sought: dict[SymbolId, Symbol] = {}
        self.seeks_all_uses = False
        self._unparsable: set[str] = set()

    def name_test(self, name: NameFilter | None, field_name: str = "where.name") -> NameTest | None:
        return NameTest(self.view.workspace, name, field_name) if name else None

    def kinds(self, known: Collection[str]) -> Collection[str]:
        """The kinds that the query asks for, which must be among these."""
        return self.among(self.where.kind, known, "where.kind")

    def among(self, wanted: Collection[str] | None, known: Collection[str], field_name: str) -> Collection[str]:
        for kind in wanted or ():
            if kind not in known:
                message = f"{field_name} {clip(kind, 80)!r} is no kind of {self.query.select}."
                raise invalid(message, f"The kinds are {', '.join(known)}.")
        return known if wanted is None else wanted

    def can_parse(self, entry: Entry) -> bool:
        """Whether an entry has a tree or can be given one, for the selects that also work without a compiler."""
        trees = self.view.workspace.trees
        if entry.language and entry.language not in self._unparsable:
            try:
                trees.parse([entry])
            except Refusal as refusal:
                self._unparsable.add(entry.language)
                self.warnings.add(f"Some items lack node IDs. {refusal.explanation}")
        return entry.language is not None and trees.is_parsed(entry)


@dataclass(frozen=True, slots=True)
class Item:
    """`node` is what `include: ["editing"]` describes."""

    wire: Json
    node: Node | None = None
    metadata: Json = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Matches:
    """What one document contributes: the kind of each match, and a way to make the item of the nth."""

    kinds: Sequence[str]
    item: Callable[[int], Item]


NOTHING = Matches((), list[Item]().__getitem__)


class Selection(ABC):
    """One select. Its matches are ordered by pass, then by path, then by their order in the document.

    `accepts` names the optional parts of a query that apply to it, beyond those that apply to all.
    """

    accepts: ClassVar[frozenset[str]]
    passes: ClassVar[int] = 1

    def __init__(self, search: Search) -> None:
        self.search = search
        self.view = search.view

    @abstractmethod
    def candidates(self) -> Sequence[Entry]:
        """The documents that may hold a match, in path order. The query's scope is applied to them afterwards."""

    def candidates_of_pass(self, pass_number: int) -> Sequence[Entry] | None:
        """Fewer documents that will do for this pass, if there are such."""
        return None

    @abstractmethod
    def matches(self, entry: Entry, pass_number: int) -> Matches: ...

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """The entries, less any that cannot match. Work that is cheaper in bulk is done here, a little ahead."""
        return iter(entries)


def common_documents(everything: Sequence[Entry], *narrowings: Iterable[Entry] | None) -> Sequence[Entry]:
    """The entries that are in each narrowing that is not None, in path order."""
    given = [set(narrowing) for narrowing in narrowings if narrowing is not None]
    return sorted(set.intersection(*given), key=lambda entry: entry.path) if given else everything
