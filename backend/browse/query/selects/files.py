"""The selects `files` and `entities`. They work without a compiler."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from pando.backend.browse.packages import Packages
from pando.backend.browse.query.context import NOTHING, Item, Matches, Search, Selection
from pando.backend.model.ids import parse_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, invalid
from pando.backend.model.text import printable

_FIRST_BATCH = 64


class Files(Selection):
    accepts = frozenset({"scope.directory", "where.kind", "where.name", "aggregate", "kind", "editing"})

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._kinds = search.kinds(("file", "directory", "symlink"))
        self._name = search.name_test(search.where.name)

    def candidates(self) -> Sequence[Entry]:
        listed, directory = self.search.documents.listed, self.search.scope.directory
        if directory:
            return self.view.manifest.children.get(self._folder(directory), ())
        return self.view.manifest.ordered if listed is None else listed

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Names are tested in batches that grow, so a page that fills early looks no further."""
        wanted = (entry for entry in entries if self.search.where.kind is None or entry.kind in self._kinds)
        size = _FIRST_BATCH
        while batch := list(itertools.islice(wanted, size)):
            if self._name:
                yield from itertools.compress(batch, self._name.mask([printable(entry.name) for entry in batch]))
            else:
                yield from batch
            size *= 4

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        return Matches([entry.kind], lambda _: self._item(entry))

    def _folder(self, directory: str) -> str:
        if directory == "root":
            return ""
        entry = self.view.entry(parse_id(directory), "scope.directory")
        if entry.kind != "directory":
            message = f"scope.directory {directory} is the {entry.kind} {entry.path}, not a directory."
            raise invalid(message, 'Give the documentId of a directory, or "root".')
        return entry.path

    def _item(self, entry: Entry) -> Item:
        wire: Json = {
            "documentId": str(entry.document_id),
            "documentVersionId": str(entry.version_id),
            "path": printable(entry.path),
            "kind": entry.kind,
            "language": entry.language,
            "byteLength": entry.size,
        }
        if self.search.scope.directory:
            wire["name"] = printable(entry.name)
        if entry.opaque_reason:
            wire["opaqueReason"] = entry.opaque_reason
        documents = self.view.workspace.store.documents
        root = documents.root_node_id(entry.version_id) if self.search.can_parse(entry) else None
        if root:
            wire["rootNodeId"] = str(root)
        folder = self.view.manifest.by_path.get(entry.folder)
        metadata: Json = {"mode": entry.mode, "parentDirectoryId": str(folder.document_id) if folder else "root"}
        if entry.link_group:
            metadata["hardLinkGroup"] = str(entry.link_group)
        has_editing = root and "editing" in (self.search.query.include or ())
        return Item(wire, self.view.source(entry).root if has_editing else None, metadata)


class Entities(Selection):
    accepts = frozenset({"where.kind", "where.name", "aggregate", "kind"})

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._packages = Packages.of(self.view).by_manifest
        self._name = search.name_test(search.where.name)

    def candidates(self) -> Sequence[Entry]:
        return list(self._packages) if self.search.kinds(("package",)) else []

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        package = self._packages[entry]
        if self._name and not self._name.holds(package.name):
            return NOTHING
        wire = {
            "entityId": str(entry.document_id),
            "kind": "package",
            "name": package.name,
            "path": package.path,
            "manifestPath": printable(entry.path),
        }
        metadata = {
            "version": package.version,
            "scriptCount": len(package.scripts),
            "dependencyCount": sum(map(len, package.dependencies.values())),
        }
        return Matches(["package"], lambda _: Item(wire, None, metadata))
