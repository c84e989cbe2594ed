"""What every select works with, and what it gives back."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from pando.backend.browse.names import NameTest
from pando.backend.browse.query import NameFilter, Query, Scope, Where
from pando.backend.browse.scoping import DocumentScope
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip
from pando.backend.program.view import View


class OutOfTime(Exception):
    """The call has waited as long as it may. Its message says why it stopped."""


@dataclass(frozen=True)
class Patience:
    """`deadline` is on the monotonic clock."""

    deadline: float
    cancelled: threading.Event

    def check(self) -> None:
        if self.cancelled.is_set():
            raise OutOfTime("The call was cancelled.")
        if time.monotonic() > self.deadline:
            raise OutOfTime("Time ran out while the project was being indexed. Send nextRequest to go on.")


class Search:
    """One query on one snapshot. `warnings` collects what its answer cannot cover."""

    def __init__(self, view: View, query: Query, patience: Patience) -> None:
        self.view = view
        self.query = query
        self.scope = query.scope or Scope()
        self.where = query.where or Where()
        self.patience = patience
        self.documents = DocumentScope(view, self.scope, folders_hold_files=query.select != "files")
        self.warnings: set[str] = set()

    def name_test(self, name: NameFilter | None, field_name: str = "where.name") -> NameTest | None:
        return NameTest(self.view.workspace, name, field_name) if name else None

    def kinds(self, known: Collection[str]) -> Collection[str]:
        """The kinds that the query asks for, which must be among these."""
        for kind in self.where.kind or ():
            if kind not in known:
                raise Refusal(
                    "invalid-request",
                    f"where.kind {clip(kind, 80)!r} is no kind of {self.query.select}.",
                    f"The kinds are {', '.join(known)}.",
                )
        return known if self.where.kind is None else self.where.kind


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

    @staticmethod
    def of(items: Sequence[Item], kind_field: str = "kind") -> Matches:
        return Matches([item.wire[kind_field] for item in items], items.__getitem__)


NOTHING = Matches.of(())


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

    @abstractmethod
    def matches(self, entry: Entry, pass_number: int) -> Matches: ...

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """The same entries. A select whose work is cheaper in bulk does it here, a little ahead of them."""
        return iter(entries)


def common_documents(everything: Sequence[Entry], *narrowings: Iterable[Entry] | None) -> Sequence[Entry]:
    """The entries that are in each narrowing that is not None, in path order."""
    given = [set(narrowing) for narrowing in narrowings if narrowing is not None]
    return sorted(set.intersection(*given), key=lambda entry: entry.path) if given else everything


def growing_batches(entries: Iterable[Entry], most_bytes: int) -> Iterator[list[Entry]]:
    """Small at first, so that a page which fills at once pays for little else."""
    batch, size, room = list[Entry](), 0, most_bytes // 16
    for entry in entries:
        batch.append(entry)
        size += entry.size + 1000
        if size >= room:
            yield batch
            batch, size, room = [], 0, min(room * 2, most_bytes)
    if batch:
        yield batch
