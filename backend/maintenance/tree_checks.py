"""Holding stored syntax trees against the bytes that they describe."""

import contextlib

import numpy as np

from pando.backend.languages.capabilities.placeholders import Placeholders
from pando.backend.languages.interface import Language, Unparsed
from pando.backend.languages.registry import Languages
from pando.backend.maintenance.findings import Findings
from pando.backend.model.ids import ID_STEP
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import MISSING, SyntaxTable
from pando.backend.store.database import StoreDatabase
from pando.backend.store.documents import Documents

_SHAPE = ("kinds", "roles", "fields", "starts", "ends", "parents", "sizes")


def check_trees(database: StoreDatabase, findings: Findings, entries: list[Entry]) -> None:
    """Each tree must be what a fresh parse gives, and each of its nodes must be found by its ID."""
    documents, homes, unparsed = Documents(database), _Homes(database), dict[str, str]()
    with contextlib.closing(Languages()) as languages:
        for entry in entries:
            subject = f"The tree of {entry.path} (version {entry.version_id})"
            with findings.reading("trees", subject):
                if entry.language is None or (table := documents.tree(entry.version_id)) is None:
                    continue
                if not homes.find_all(entry, table):
                    findings.add("trees", f"{subject} has nodes that their IDs do not lead to.")
                if entry.language in unparsed:
                    continue
                text = Unparsed(entry.path, entry.language, documents.content(entry.version_id))
                try:
                    fresh = _parsed(languages[entry.language], text, table)
                except Refusal as refusal:
                    unparsed[entry.language] = refusal.message
                    continue
                findings.count("tree")
                if not all(np.array_equal(getattr(table, column), getattr(fresh, column)) for column in _SHAPE):
                    findings.add("trees", f"{subject} does not match its bytes.")
    for why in sorted(set(unparsed.values())):
        findings.report.gaps.append(f"Some trees were not held against their bytes. {why}")


def _parsed(language: Language, text: Unparsed, stored: SyntaxTable) -> SyntaxTable:
    if stored.predecessors:
        return language.capability(Placeholders).parse(text, stored.starts[stored.of_kind(MISSING)].tolist())
    return language.parse([text])[0]


class _Homes:
    """The store's index from node to document, for whole trees at a time."""

    def __init__(self, database: StoreDatabase) -> None:
        runs = [(0, -1, 0), *database.rows("SELECT first, last, document_id FROM node_runs ORDER BY first")]
        self._firsts, self._lasts, self._documents = (np.array(column) for column in zip(*runs, strict=True))
        self._moved = set(database.rows("SELECT node_id, document_id FROM moved_nodes"))
        self._next_id = database.setting("next-id") or 0

    def find_all(self, entry: Entry, table: SyntaxTable) -> bool:
        ids = table.ids
        runs = self._firsts.searchsorted(ids, "right") - 1
        elsewhere = ids[(ids > self._lasts[runs]) | (self._documents[runs] != entry.document_id)].tolist()
        are_valid = len(np.unique(ids)) == len(ids) and ids.max() < self._next_id and not (ids % ID_STEP).any()
        return bool(are_valid) and all((node_id, entry.document_id) in self._moved for node_id in elsewhere)
