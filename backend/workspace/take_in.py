"""Taking in as source, when a workspace is opened, the files that an earlier Pando stored as bytes.

    stored in snapshot 3    main.go, document 8, version 40, no language
    read from now on        main.go, document 8, version 40, Go

It holds for every snapshot at once, so no fork, review or draft differs from its base by it.

The traps: each version is parsed only when it is needed, and has to get its node IDs from the version before it, or a
merge would find nothing in common; and a header that was read as C++ has a tree already, whose IDs must live on.
"""

from collections.abc import Iterator
from dataclasses import replace

from pando.backend.languages.recognition import HEADER, Recognised, Recogniser
from pando.backend.languages.registry import LISTINGS, language_of
from pando.backend.model.ids import SnapshotId, VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.snapshots import Snapshot
from pando.backend.store.store import Store
from pando.backend.store.taken_in import suffix_of
from pando.backend.workspace.index.syntax_trees import Trees

_KNOWN = "source-suffixes"
_RENAMED = Recognised(None, "It was renamed from a file of another language. It is managed once it is changed.")


def take_in_source(store: Store, trees: Trees) -> None:
    """Before anything reads the history. It does its work once for each set of languages."""
    suffixes = sorted(suffix for listing in LISTINGS.values() for suffix in listing.suffixes.split())
    if (known := store.database.setting(_KNOWN)) == suffixes:
        return
    with store.database.transaction():
        # The release that kept no such list read every header as C++.
        if amendments := _Intake(store, trees, with_headers=known is None).amendments():
            store.history.take_in(amendments)
            store.facts.keep_only(())
        store.database.set_setting(_KNOWN, suffixes)


class _Intake:
    def __init__(self, store: Store, trees: Trees, *, with_headers: bool) -> None:
        self._store, self._trees, self._with_headers = store, trees, with_headers
        self._found: dict[tuple[VersionId, str], Recognised] = {}
        self._languages: dict[VersionId, str] = {}

    def amendments(self) -> dict[tuple[VersionId, str], Recognised]:
        written = list(self._written())
        recogniser = Recogniser({entry.path for _, entry in written})
        for snapshot, entry in written:
            is_bytes = entry.language is None and entry.opaque_reason is None and language_of(entry.path)
            is_header = self._with_headers and entry.language and entry.path.endswith(HEADER)
            if (is_bytes or is_header) and _key(entry) not in self._found:
                self._take(entry, self._before(snapshot.parent_id, entry), recogniser)
        return self._found

    def _written(self) -> Iterator[tuple[Snapshot, Entry]]:
        """Oldest first."""
        history = self._store.history
        for snapshot in history.since(0, -1):
            yield from ((snapshot, entry) for entry in history.delta(snapshot.id).written if entry.kind == "file")

    def _before(self, parent_id: SnapshotId | None, entry: Entry) -> Entry | None:
        """The version that this one replaced, if that is source."""
        old = self._store.history.manifest(parent_id).entries.get(entry.document_id) if parent_id else None
        if old is None or old.version_id == entry.version_id:
            return None
        language = self._found[_key(old)].language if _key(old) in self._found else old.language
        return replace(old, language=language) if language else None

    def _take(self, entry: Entry, before: Entry | None, recogniser: Recogniser) -> None:
        documents, version_id = self._store.documents, entry.version_id
        found = recogniser.recognise(entry.path, documents.content(version_id), before.language if before else None)
        if found == (entry.language, None):
            return
        # A version has one tree.
        is_first = version_id not in self._languages
        if found.language and self._languages.setdefault(version_id, found.language) != found.language:
            found = _RENAMED
        self._found[_key(entry)] = found
        if not (found.language and is_first):
            return
        if entry.language and documents.root_node_id(version_id):
            self._trees.defer(entry, replace(entry, version_id=documents.set_tree_aside(version_id)))
        elif before:
            self._trees.defer(entry, before)


def _key(entry: Entry) -> tuple[VersionId, str]:
    return entry.version_id, suffix_of(entry.path)
