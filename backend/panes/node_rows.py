"""The rows of the node browser: folders and files, and under each file its outline or its full tree."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

from pando.backend.browse.coloured_lines import Listing, listing_of
from pando.backend.browse.file_outline import Outline, outline_of
from pando.backend.browse.position import Spot, has_tree
from pando.backend.diff.lines import change_of
from pando.backend.model.facts import Declaration
from pando.backend.model.limits import MAX_NODE_ROWS
from pando.backend.model.manifest import Entry, Manifest
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.view import View


def node_rows(
    view: View, before: View | None, opened: Collection[int] | None, syntax: bool, spot: Spot | None, held: str | None
) -> Json:
    """The rows that show when `opened` are open, and so is the way to `spot`. Changes since `before` are marked.

    A file or a declaration that has gone since keeps a row, with the `snapshotId` in which it can be read.
    They are left out if they would be those whose `digest` the caller has `held`.
    """
    way = _way_to(view, spot, syntax) if spot else []
    if spot and before and not syntax and (spot.node_id or spot.document_id) not in way and _is_gone(view, spot):
        way = _way_to(before, spot, syntax) or way
    revealed = way[:-1] if way or opened is not None else _only_folders(view.manifest)
    # Between two declarations a file stays open, or its rows would come and go as the cursor passes.
    if spot and spot.line and way[-1:] == [spot.document_id]:
        revealed = way
    all_open = {*(opened or ()), *revealed}
    digest = str(hash((view.snapshot_id, before.snapshot_id if before else 0, frozenset(all_open), syntax)))
    result = {"digest": digest, "revealed": [str(each) for each in revealed], "targetId": str(way[-1]) if way else None}
    if digest == held:
        return result
    rows = _Rows(view, before, all_open, syntax).under("", 0)
    listed = list(itertools.islice(rows, MAX_NODE_ROWS))
    if next(rows, None):
        listed.append(_note(f"Only {MAX_NODE_ROWS:,} rows are shown. Close a folder, or find by name.", 0))
    return result | {"rows": listed}


def _order(entry: Entry) -> tuple[bool, str]:
    return entry.kind != "directory", entry.name.casefold()


@lru_cache(4)
def _children(manifest: Manifest) -> dict[str, list[Entry]]:
    children = defaultdict(list)
    for entry in sorted(manifest, key=_order):
        children[entry.folder].append(entry)
    return dict(children)


def _only_folders(manifest: Manifest) -> list[int]:
    """A folder that is the only one of its level starts open."""
    chain: list[Entry] = []
    while True:
        here = _children(manifest).get(chain[-1].path if chain else "", [])
        folders = [entry for entry in here if entry.kind == "directory" and not entry.name.startswith(".")]
        if len(folders) != 1:
            return [entry.document_id for entry in chain]
        chain += folders


def _way_to(view: View, spot: Spot, syntax: bool) -> list[int]:
    try:
        entry, node = spot.resolve(view)
    except Refusal:
        return []
    way: list[int] = [entry.document_id]
    while folder := view.manifest.by_path.get(entry.folder):
        way.insert(0, (entry := folder).document_id)
    if node and syntax:
        return way + [each.id for each in [node, *node.ancestors()][-2::-1]]
    return way + [each.node.id for each in outline_of(view, node.source).around(node)] if node else way


def _is_gone(view: View, spot: Spot) -> bool:
    return not view.find_node(spot.node_id) if spot.node_id else spot.document_id not in view.manifest.entries


def _note(text: str, depth: int) -> Json:
    return {"id": "", "kind": "note", "name": text, "depth": depth}


class _Rows:
    def __init__(self, view: View, before: View | None, opened: set[int], syntax: bool) -> None:
        self._view, self._before, self._opened, self._syntax = view, before, opened, syntax
        self._changes: dict[str, str] = {}
        self._deleted: defaultdict[str, list[Entry]] = defaultdict(list)
        for old, new in view.manifest.changes_since(before.manifest) if before else ():
            if new:
                self._changes[new.path] = change_of(old, new)
            elif old:
                self._deleted[old.folder].append(old)
            for folder in (entry.folder for entry in (old, new) if entry):
                while folder:
                    self._changes.setdefault(folder, "modified")
                    folder = folder.rpartition("/")[0]

    def under(self, folder: str, depth: int) -> Iterator[Json]:
        entries = _children(self._view.manifest).get(folder, [])
        for entry in sorted([*entries, *self._deleted[folder]], key=_order) if folder in self._deleted else entries:
            is_folder, is_here = entry.kind == "directory", entry.document_id in self._view.manifest.entries
            is_open = entry.document_id in self._opened if is_folder or (entry.language and is_here) else None
            yield {
                "id": str(entry.document_id),
                "documentId": str(entry.document_id),
                "kind": "opaque" if entry.opaque_reason else entry.kind,
                "name": printable(entry.name),
                "depth": depth,
                "open": is_open,
                **({"change": self._changes.get(entry.path)} if is_here else self._as_deleted),
            }
            if is_open:
                yield from self.under(entry.path, depth + 1) if is_folder else self._within(entry, depth + 1)

    @property
    def _as_deleted(self) -> Json:
        assert self._before
        return {"change": "deleted", "snapshotId": str(self._before.snapshot_id)}

    def _within(self, entry: Entry, depth: int) -> Iterator[Json]:
        try:
            source = self._view.source(entry) if has_tree(self._view, entry) else None
        except Refusal:
            source = None
        if source is None:
            yield _note("needs the compiler", depth)
            return
        listing, changed = listing_of(self._view, entry), entry.path in self._changes
        if self._syntax:
            yield from self._tree(source.root, listing, changed, depth)
        else:
            rows = self._members(outline_of(self._view, source), source.root, listing, changed, depth)
            yield next(rows, _note("declares nothing", depth))
            yield from rows

    def _members(self, outline: Outline, holder: Node, listing: Listing, changed: bool, depth: int) -> Iterator[Json]:
        for declaration in outline.members.get(holder.row, ()):
            node = declaration.node
            is_open = node.id in self._opened if node.row in outline.members else None
            yield self._declared(declaration, listing, changed, depth) | {"open": is_open}
            if is_open:
                yield from self._members(outline, node, listing, changed, depth + 1)
        if changed:
            yield from self._deleted_members(holder, depth)

    def _deleted_members(self, holder: Node, depth: int) -> Iterator[Json]:
        """Not those that moved, nor those that were replaced with one of the same name."""
        before, source = self._before, holder.source
        entry = before and before.manifest.entries.get(source.document_id)
        if not (before and entry and entry.language and (old := before.source(entry).node(holder.id))):
            return
        names = {each.name for each in outline_of(self._view, source).members.get(holder.row, ())}
        for each in outline_of(before, old.source).members.get(old.row, ()):
            if each.name not in names and not self._view.find_node(each.node.id):
                yield self._declared(each, listing_of(before, entry), False, depth) | {"open": None} | self._as_deleted

    def _declared(self, declaration: Declaration, listing: Listing, changed: bool, depth: int) -> Json:
        row = self._row(declaration.node, declaration.name_node or declaration.node, listing, changed, depth)
        return row | {"kind": declaration.kind, "name": clip(printable(declaration.name), 200)}

    def _tree(self, root: Node, listing: Listing, changed: bool, depth: int) -> Iterator[Json]:
        # A long chain of calls or sums nests deeper than Python may recurse.
        pending = [(child, depth) for child in reversed(root.children)]
        while pending:
            node, depth = pending.pop()
            is_open = node.id in self._opened if node.size > 1 else None
            detail = node.role if node.is_list else node.preview
            described = {"kind": "syntax", "name": node.kind, "detail": detail, "open": is_open}
            yield self._row(node, node, listing, changed, depth) | described
            if is_open:
                pending += [(child, depth + 1) for child in reversed(node.children)]

    def _row(self, node: Node, name: Node, listing: Listing, changed: bool, depth: int) -> Json:
        return {
            "id": str(node.id),
            "documentId": str(node.source.document_id),
            "depth": depth,
            "span": listing.span(node),
            "at": listing.position(name.start),
            "change": self._change_of(node) if changed else None,
        }

    def _change_of(self, node: Node) -> str | None:
        assert self._before
        entry = self._before.manifest.entries.get(node.source.document_id)
        if entry and entry.language and (old := self._before.source(entry).node(node.id)):
            return None if old.code == node.code else "modified"
        return "moved" if self._before.find_node(node.id) else "added"
