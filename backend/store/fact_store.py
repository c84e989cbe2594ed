"""Semantic facts, by document and epoch. All of it can be computed again."""

from collections.abc import Collection, Mapping

import numpy as np

from pando.backend.model.cache import Cache
from pando.backend.model.facts import Facts
from pando.backend.model.ids import DocumentId, SymbolId
from pando.backend.store.database import StoreDatabase
from pando.backend.store.formats import pack_facts, unpack_facts

FactsKey = tuple[DocumentId, int]
_PROVISIONAL = "provisional-facts"


class FactStore:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database
        # One epoch of each document, so that edits do not fill it with those that are past.
        self._cache: Cache[DocumentId, tuple[FactsKey, Facts]] = Cache(1_500_000)
        self._keys: set[FactsKey] = set()

    def drop_provisional(self) -> None:
        """Have all worked out again if some were provisional, since the machine may now have what it lacked."""
        if self._database.setting(_PROVISIONAL):
            with self._database.transaction():
                self.keep_only(())
                self._database.set_setting(_PROVISIONAL, False)

    def has(self, key: FactsKey) -> bool:
        if key not in self._keys and self._database.value(
            "SELECT 1 FROM facts WHERE document_id = ? AND epoch = ?", *key
        ):
            self._keys.add(key)
        return key in self._keys

    def get(self, key: FactsKey) -> Facts | None:
        if (held := self._cache.get(key[0])) and held[0] == key:
            return held[1]
        data = self._database.value("SELECT data FROM facts WHERE document_id = ? AND epoch = ?", *key)
        if data is None:
            return None
        facts = unpack_facts(data)
        self._cache.put(key[0], (key, facts), len(facts) + 20)
        return facts

    def add(self, found: Mapping[FactsKey, Facts]) -> None:
        packed = {key: pack_facts(facts) for key, facts in found.items()}
        with self._database.transaction():
            for (document_id, epoch), facts in found.items():
                self._database.write(
                    "INSERT OR IGNORE INTO facts VALUES (?, ?, ?)", document_id, epoch, packed[document_id, epoch]
                )
                if facts.is_provisional:
                    self._database.set_setting(_PROVISIONAL, True)
                symbols = np.union1d(facts.targets, facts.vias).tolist()
                self._database.write_many(
                    "INSERT OR IGNORE INTO symbol_postings VALUES (?, ?)",
                    ((symbol_id, document_id) for symbol_id in symbols if symbol_id),
                )

    def replace(self, key: FactsKey, facts: Facts) -> None:
        with self._database.transaction():
            self._database.write("DELETE FROM facts WHERE document_id = ? AND epoch = ?", *key)
            self.add({key: facts})
        self._cache.put(key[0], (key, facts), len(facts) + 20)

    def keep_only(self, keys: Collection[FactsKey]) -> None:
        """Postings stay, so they still name each document that was ever indexed."""
        stored = self._database.rows("SELECT document_id, epoch FROM facts")
        unwanted = [key for key in stored if key not in keys]
        self._database.write_many("DELETE FROM facts WHERE document_id = ? AND epoch = ?", unwanted)
        self._keys.difference_update(unwanted)

    def clear(self) -> None:
        self.keep_only(())
        self._cache = Cache(self._cache.capacity)

    def mentioning(self, symbol_id: SymbolId) -> list[DocumentId]:
        """The documents whose facts name this symbol in some epoch."""
        return self._database.column("SELECT document_id FROM symbol_postings WHERE symbol_id = ?", symbol_id)
