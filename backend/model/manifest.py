"""What a snapshot holds, and how it differs from its parent."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pando.backend.model.ids import DocumentId, NodeId, SymbolId, VersionId, symbol_of

EntryKind = Literal["file", "directory", "symlink"]


def folders_of(path: str) -> list[str]:
    """Outermost first."""
    return [path[:end] for end, character in enumerate(path) if character == "/"]


@dataclass(frozen=True, slots=True)
class Entry:
    """A file, folder or link in a snapshot.

    `path` is relative, with `/`, and holds undecodable bytes as `os.fsdecode` does. A file is managed when it has a
    `language`; source that could not be managed has an `opaque_reason` instead. Hard links share a `link_group`.
    """

    document_id: DocumentId
    version_id: VersionId
    path: str
    kind: EntryKind
    mode: int
    size: int
    language: str | None = None
    opaque_reason: str | None = None
    link_group: int | None = None

    def __hash__(self) -> int:
        # Queries put thousands in sets, and hashing every field would be most of their work.
        return self.version_id

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


@dataclass(frozen=True)
class Delta:
    """The difference between a manifest and its parent's.

    `reindex` names the documents whose semantic facts no longer hold, whether or not their text changed; None means
    all of them. `carried` gives a symbol's ID to declarations that outlived the one it derives from.
    """

    written: tuple[Entry, ...] = ()
    removed: tuple[DocumentId, ...] = ()
    reindex: tuple[DocumentId, ...] | None = ()
    carried: dict[NodeId, SymbolId] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Manifest:
    """The entries of one state of the program.

    A document's facts are stored under its epoch: the snapshot in which they last stopped holding. Snapshots that
    agree on a document's epoch share its facts.
    """

    entries: Mapping[DocumentId, Entry] = field(default_factory=dict)
    common_epoch: int = 0
    epochs: Mapping[DocumentId, int] = field(default_factory=dict)
    carried: Mapping[NodeId, SymbolId] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Entry]:
        """Entries in path order."""
        return iter(self.ordered)

    @cached_property
    def ordered(self) -> Sequence[Entry]:
        return sorted(self.entries.values(), key=lambda entry: entry.path)

    @cached_property
    def by_path(self) -> dict[str, Entry]:
        return {entry.path: entry for entry in self}

    @cached_property
    def children(self) -> Mapping[str, Sequence[Entry]]:
        """By the path of their folder, in path order. An empty folder is left out."""
        children: dict[str, list[Entry]] = {}
        for entry in self:
            children.setdefault(entry.folder, []).append(entry)
        return children

    @cached_property
    def link_groups(self) -> Mapping[int, Sequence[Entry]]:
        groups: dict[int, list[Entry]] = {}
        for entry in self:
            if entry.link_group:
                groups.setdefault(entry.link_group, []).append(entry)
        return groups

    @cached_property
    def managed(self) -> list[Entry]:
        return [entry for entry in self if entry.language]

    @cached_property
    def unmanaged_source(self) -> list[Entry]:
        return [entry for entry in self if entry.opaque_reason]

    @cached_property
    def languages(self) -> frozenset[str]:
        return frozenset(entry.language for entry in self.entries.values() if entry.language)

    def resolve(self, path: str, link_target: Callable[[Entry], bytes]) -> str | None:
        """The path with its symbolic links followed, or None if it leaves the project or loops. It need not exist."""
        pending, resolved, followed = path.split("/")[::-1], list[str](), 0
        while pending:
            name = pending.pop()
            if name == "..":
                if not resolved:
                    return None
                resolved.pop()
            elif name not in ("", "."):
                entry = self.by_path.get("/".join([*resolved, name]))
                if entry is None or entry.kind != "symlink":
                    resolved.append(name)
                    continue
                target, followed = os.fsdecode(link_target(entry)), followed + 1
                if target.startswith("/") or followed > 40:
                    return None
                pending += target.split("/")[::-1]
        return "/".join(resolved)

    def symbol_id(self, declarations: Iterable[NodeId]) -> SymbolId:
        """The ID of the symbol that these nodes declare."""
        return min(self.carried.get(node_id) or symbol_of(node_id) for node_id in declarations)

    def epoch_of(self, document_id: DocumentId) -> int:
        return self.epochs.get(document_id, self.common_epoch)

    def apply(self, delta: Delta, epoch: int) -> Manifest:
        return self.apply_all([(delta, epoch)])

    def apply_all(self, deltas: Iterable[tuple[Delta, int]]) -> Manifest:
        """Each delta with its epoch, oldest first."""
        entries, common_epoch, epochs, carried = dict(self.entries), self.common_epoch, dict(self.epochs), self.carried
        for delta, epoch in deltas:
            for entry in delta.written:
                entries[entry.document_id] = entry
            for document_id in delta.removed:
                del entries[document_id]
            if delta.carried:
                carried = {**carried, **delta.carried}
            if delta.reindex is None:
                common_epoch, epochs = epoch, {}
            else:
                epochs.update(dict.fromkeys(delta.reindex, epoch))
        return Manifest(entries, common_epoch, epochs, carried)

    def changes_since(self, older: Manifest) -> list[tuple[Entry | None, Entry | None]]:
        """Each document that differs, as (old entry, new entry), in path order."""
        pairs: list[tuple[str, Entry | None, Entry | None]] = [
            (entry.path, old, entry)
            for document_id, entry in self.entries.items()
            if (old := older.entries.get(document_id)) is not entry and old != entry
        ]
        pairs += [(old.path, old, None) for key, old in older.entries.items() if key not in self.entries]
        return [(old, new) for _, old, new in sorted(pairs, key=lambda pair: pair[0])]
