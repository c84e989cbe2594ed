"""The select `diagnostics`."""

from collections.abc import Iterable, Iterator, Sequence

from pando.backend.browse.query.context import NOTHING, Item, Matches, Search, Selection, common_documents
from pando.backend.browse.query.filters.structure import SUBTREE_FILTERS, scoped_subtrees
from pando.backend.model.cache import ServiceCache
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import DocumentId, SnapshotId
from pando.backend.model.limits import MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.text import counted, printable
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.language_support import structure_only
from pando.backend.workspace.unjudged import unmanaged_code, without_ignored_imports

_CHECKED_AHEAD_BYTES = 2 * MIB


class _Checked(ServiceCache[tuple[SnapshotId, DocumentId], list[Diagnostic]]):
    CAPACITY = 200_000


class Diagnostics(Selection):
    """A diagnostic's kind is its severity."""

    accepts = frozenset({"where.kind", "kind", "editing", *SUBTREE_FILTERS})

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._severities = search.kinds(("error", "warning", "suggestion", "message"))
        self._subtrees = scoped_subtrees(search)
        self._found: dict[Entry, list[Diagnostic]] = {}

    def candidates(self) -> Sequence[Entry]:
        narrowings = (self.search.documents.listed, *(each.roots for each in self._subtrees))
        files = [entry for entry in common_documents(list(self.view.manifest), *narrowings) if entry.kind == "file"]
        if titles := structure_only(self.view, filter(self.search.documents.admits, files)):
            self.search.warnings.add(f"In {titles}, only syntax errors are found.")
        if unjudged := unmanaged_code(self.view, filter(self.search.documents.admits, files)):
            count = counted(len(unjudged), "file")
            self.search.warnings.add(f"Pando does not check the code of {count}, first {printable(unjudged[0].path)}.")
        return files

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        view, cache = self.view, self.view.workspace.service(_Checked)
        for batch in in_batches(entries, _CHECKED_AHEAD_BYTES, growing=True):
            self.search.deadline.check()
            known = {entry: cache.get((view.snapshot_id, entry.document_id)) for entry in batch}
            fresh = self._check([entry for entry, found in known.items() if found is None])
            for entry, found in fresh.items():
                cache.put((view.snapshot_id, entry.document_id), found, len(found) + 1)
            self._found = {entry: found for entry, found in {**known, **fresh}.items() if found}
            yield from self._found

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        found = [each for each in self._found[entry] if each.severity in self._severities]
        for subtrees in self._subtrees:
            roots = subtrees.roots[entry]
            found = [
                each
                for each in found
                if any(root.start <= each.start <= max(root.start, root.end - 1) for root in roots)
            ]
        return Matches([each.severity for each in found], lambda at: self._item(entry, found[at])) if found else NOTHING

    def _check(self, entries: list[Entry]) -> dict[Entry, list[Diagnostic]]:
        view = self.view
        found: dict[Entry, list[Diagnostic]] = {entry: [] for entry in entries}
        for language in view.workspace.languages.used_in(view.manifest) if entries else ():
            for diagnostic in without_ignored_imports(view, language.diagnostics(view, entries)):
                found[view.manifest.by_path[diagnostic.path]].append(diagnostic)
        return found

    def _item(self, entry: Entry, diagnostic: Diagnostic) -> Item:
        node = self.view.source(entry).node(diagnostic.node_id) if diagnostic.node_id else None
        return Item(diagnostic.to_wire(), node, {"startByte": diagnostic.start, "endByte": diagnostic.end})
