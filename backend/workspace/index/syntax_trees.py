"""The syntax tree of each stored version. A captured file is parsed, and its nodes get their IDs, when first needed."""

import itertools
import os
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from pando.backend.languages.interface import Unparsed
from pando.backend.languages.registry import Languages
from pando.backend.model.cache import Cache
from pando.backend.model.facts import DeclaredNames
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Ids, Source
from pando.backend.store.documents import PackedTree
from pando.backend.store.store import Store
from pando.backend.workspace.identity.nodes import matched_ids

_CACHED_NODES = 4_000_000
_CACHED_DECLARATIONS = 400_000
_BATCH_BYTES = 200_000


def in_batches(
    entries: Iterable[Entry], most_bytes: int = _BATCH_BYTES, *, growing: bool = False
) -> Iterator[list[Entry]]:
    """Groups small enough that work on one holds nobody up for long.

    `growing` ones are smaller at first, so that a page which fills at once pays for little else.
    """
    batch, size, room = list[Entry](), 0, most_bytes // 16 if growing else most_bytes
    for entry in entries:
        batch.append(entry)
        size += entry.size + 1000
        if size >= room:
            yield batch
            batch, size, room = [], 0, min(room * 2, most_bytes)
    if batch:
        yield batch


class Trees:
    def __init__(self, store: Store, languages: Languages) -> None:
        self._store = store
        self._languages = languages
        self._sources: Cache[tuple[VersionId, str], Source] = Cache(_CACHED_NODES)
        # Planners tell sources apart by identity, so a version has one for as long as anyone holds it.
        self._held = weakref.WeakValueDictionary[tuple[VersionId, str], Source]()
        self._declared: Cache[VersionId, DeclaredNames] = Cache(_CACHED_DECLARATIONS)
        self._parsed: set[VersionId] = set()
        self._numbering = threading.Lock()

    def is_parsed(self, entry: Entry) -> bool:
        if entry.version_id not in self._parsed and self._store.documents.root_node_id(entry.version_id):
            self._parsed.add(entry.version_id)
        return entry.version_id in self._parsed

    def source(self, entry: Entry) -> Source:
        key = (entry.version_id, entry.path)
        if source := self._sources.get(key) or self._held.get(key):
            return source
        documents = self._store.documents
        if entry.language is None:
            reason = entry.opaque_reason or "It is not source code."
            raise Refusal("not-managed", f"{entry.path} has no syntax tree. {reason}", "Read it with read-entry.")
        if table := documents.tree(entry.version_id):
            source = Source(entry.document_id, entry.path, entry.language, documents.content(entry.version_id), table)
            return self.remember(entry, source)
        self.parse([entry])
        return self.source(entry)

    def remember(self, entry: Entry, source: Source) -> Source:
        self._held[entry.version_id, entry.path] = source
        return self._sources.put((entry.version_id, entry.path), source, len(source.table))

    def forget(self, entry: Entry) -> None:
        """Free the memory of a version that was replaced. It is read from the store if it is needed again."""
        self._sources.discard((entry.version_id, entry.path))
        self._declared.discard(entry.version_id)
        self._store.documents.forget(entry.version_id)

    def parse(self, entries: Sequence[Entry]) -> None:
        """Give a tree to each of these that has none."""
        by_language = defaultdict(list)
        for entry in entries:
            if entry.language and not self.is_parsed(entry):
                if self._origin(entry):
                    self._parse_after_origins(entry)
                else:
                    by_language[entry.language].append(entry)
        for language, unparsed in by_language.items():
            for batch in in_batches(unparsed):
                self._parse([entry for entry in batch if not self.is_parsed(entry)], language)

    def pack(self, entry: Entry, source: Source, respelled: Ids | None = None) -> PackedTree:
        """A version that differs from a stored one only in `respelled` tokens declares few names that are new."""
        if respelled is None:
            return PackedTree.of(source.table, self._list_declarations(entry, source))
        table = source.table
        passed, rows = np.append(0, np.cumsum(among(table.ids, respelled))), np.arange(len(table))
        around = (passed[rows + table.sizes] > passed[rows]) & (rows > 0)
        found = map(self._languages[source.language].declaration_at, source.nodes(around))
        return PackedTree.of(table, DeclaredNames.of(list(filter(None, found))))

    def defer(self, entry: Entry, origin: Entry) -> None:
        """Have a version that could not be parsed take over an earlier one's node IDs once it is."""
        row = (entry.version_id, origin.version_id, os.fsencode(origin.path), origin.language)
        self._store.database.write("INSERT INTO version_origins VALUES (?, ?, ?, ?)", *row)

    def declared(self, entry: Entry) -> DeclaredNames:
        return self._declared.get(entry.version_id) or self._list_declarations(entry, self.source(entry))

    def _list_declarations(self, entry: Entry, source: Source) -> DeclaredNames:
        declared = DeclaredNames.of(self._languages[source.language].declarations(source))
        return self._declared.put(entry.version_id, declared, len(declared.names) + 10)

    def _origin(self, entry: Entry) -> Entry | None:
        statement = "SELECT origin_id, path, language FROM version_origins WHERE version_id = ?"
        for version_id, path, language in self._store.database.rows(statement, entry.version_id):
            return replace(entry, version_id=version_id, path=os.fsdecode(path), language=language)
        return None

    def _parse_after_origins(self, entry: Entry) -> None:
        line = [entry]
        while not self.is_parsed(line[-1]) and (origin := self._origin(line[-1])):
            line.append(origin)
        for newer, older in reversed(list(itertools.pairwise(line))):
            source = self.source(older)
            if newer.language and not self.is_parsed(newer):
                self._parse([newer], newer.language, [source])

    def _numbered(self, source: Source, origins: Sequence[Source]) -> Source:
        ids = matched_ids(origins, [source], lambda each: self._languages[each.language].declarations(each))[0]
        ids[ids == 0] = self._store.documents.allocate(int((ids == 0).sum()))
        return replace(source, table=replace(source.table, ids=ids))

    def _parse(self, entries: list[Entry], language: str, origins: Sequence[Source] = ()) -> None:
        documents = self._store.documents
        texts = [Unparsed(entry.path, language, documents.content(entry.version_id)) for entry in entries]
        tables = self._languages[language].parse(texts)
        with self._numbering:
            # Another thread may have been quicker, and a version gets its IDs only once.
            sources = {
                entry: self._numbered(Source(entry.document_id, entry.path, language, text.text, table), origins)
                for entry, text, table in zip(entries, texts, tables, strict=True)
                if not self.is_parsed(entry)
            }
            packed = {entry: self.pack(entry, source) for entry, source in sources.items()}
            with self._store.database.transaction():
                for entry, source in sources.items():
                    documents.add_tree(entry.version_id, entry.document_id, packed[entry])
                    documents.add_nodes(entry.document_id, source.table.ids)
            for entry, source in sources.items():
                self.remember(entry, source)
