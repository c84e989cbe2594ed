"""The rows of the node browser: folders and files, and under each file its outline or its full tree."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

from pando.backend.browse.coloured_lines import Listing, listing_of
from pando.backend.browse.file_outline import Outline, outline_of
from pando.backend.browse.position import Spot, has_tree
from pando.backend.diff.file_changes import change_of
from pando.backend.model.facts import Declaration
from pando.backend.model.limits import MAX_NODE_ROWS
from pando.backend.model.manifest import Entry, Manifest
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.code import NodeRow, NodeRows
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.view import View


def node_rows(
    view: View, before: View | None, opened: Collection[int] | None, syntax: bool, spot: Spot | None, held: str | None
) -> NodeRows:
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
    result = NodeRows(digest, [str(key) for key in revealed], str(way[-1]) if way else None)
    if digest != held:
        rows = _Rows(view, before, all_open, syntax).under("", 0)
        result.rows = list(itertools.islice(rows, MAX_NODE_ROWS))
        if next(rows, None):
            result.rows.append(_note(f"Only {MAX_NODE_ROWS:,} rows are shown. Close a folder, or find by name.", 0))
    return result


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
        way.insert(0, folder.document_id)
        entry = folder
    if node and syntax:
        return way + [each.id for each in [node, *node.ancestors()][-2::-1]]
    return way + [each.node.id for each in outline_of(view, node.source).around(node)] if node else way


def _is_gone(view: View, spot: Spot) -> bool:
    return not view.find_node(spot.node_id) if spot.node_id else spot.document_id not in view.manifest.entries


def _note(text: str, depth: int) -> NodeRow:
    return NodeRow("", "note", text, depth)


def _declared_row(declaration: Declaration, listing: Listing, depth: int) -> NodeRow:
    name, start = clip(printable(declaration.name), 200), (declaration.name_node or declaration.node).start
    return _node_row(declaration.node, declaration.kind, name, start, listing, depth)


def _node_row(node: Node, kind: str, name: str, name_start: int, listing: Listing, depth: int) -> NodeRow:
    span, at = listing.span(node), listing.position(name_start)
    return NodeRow(str(node.id), kind, name, depth, str(node.source.document_id), open=None, span=span, at=at)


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

    def under(self, folder: str, depth: int) -> Iterator[NodeRow]:
        entries = _children(self._view.manifest).get(folder, [])
        for entry in sorted([*entries, *self._deleted[folder]], key=_order) if folder in self._deleted else entries:
            is_folder, is_here = entry.kind == "directory", entry.document_id in self._view.manifest.entries
            is_open = entry.document_id in self._opened if is_folder or (entry.language and is_here) else None
            key, kind = str(entry.document_id), "opaque" if entry.opaque_reason else entry.kind
            row = NodeRow(key, kind, printable(entry.name), depth, key, is_open, self._changes.get(entry.path))
            yield row if is_here else self._as_deleted(row)
            if is_open:
                yield from self.under(entry.path, depth + 1) if is_folder else self._within(entry, depth + 1)

    def _as_deleted(self, row: NodeRow) -> NodeRow:
        assert self._before
        row.change, row.snapshot_id = "deleted", str(self._before.snapshot_id)
        return row

    def _within(self, entry: Entry, depth: int) -> Iterator[NodeRow]:
        try:
            source = self._view.source(entry) if has_tree(self._view, entry) else None
        except Refusal:
            source = None
        if source is None:
            yield _note("needs the compiler", depth)
            return
        listing = listing_of(self._view, entry)
        if self._syntax:
            yield from self._tree(source.root, listing, depth)
        else:
            rows = self._members(outline_of(self._view, source), source.root, listing, depth)
            yield next(rows, _note("declares nothing", depth))
            yield from rows

    def _members(self, outline: Outline, holder: Node, listing: Listing, depth: int) -> Iterator[NodeRow]:
        for declaration in outline.members.get(holder.row, ()):
            node, row = declaration.node, _declared_row(declaration, listing, depth)
            row.open = node.id in self._opened if node.row in outline.members else None
            row.change = self._change_of(node)
            yield row
            if row.open:
                yield from self._members(outline, node, listing, depth + 1)
        if holder.source.path in self._changes:
            yield from self._deleted_members(holder, depth)

    def _deleted_members(self, holder: Node, depth: int) -> Iterator[NodeRow]:
        """Not those that moved, nor those that were replaced with one of the same name."""
        before, source = self._before, holder.source
        entry = before and before.manifest.entries.get(source.document_id)
        if not (before and entry and entry.language and (old := before.source(entry).node(holder.id))):
            return
        names = {member.name for member in outline_of(self._view, source).members.get(holder.row, ())}
        for member in outline_of(before, old.source).members.get(old.row, ()):
            if member.name not in names and not self._view.find_node(member.node.id):
                yield self._as_deleted(_declared_row(member, listing_of(before, entry), depth))

    def _tree(self, root: Node, listing: Listing, depth: int) -> Iterator[NodeRow]:
        # A long chain of calls or sums nests deeper than Python may recurse.
        pending = [(child, depth) for child in reversed(root.children)]
        while pending:
            node, depth = pending.pop()
            row = _node_row(node, "syntax", node.kind, node.start, listing, depth)
            row.open = node.id in self._opened if node.size > 1 else None
            row.change, row.detail = self._change_of(node), node.role if node.is_list else node.preview
            yield row
            if row.open:
                pending += [(child, depth + 1) for child in reversed(node.children)]

    def _change_of(self, node: Node) -> str | None:
        if not (self._before and node.source.path in self._changes):
            return None
        entry = self._before.manifest.entries.get(node.source.document_id)
        if entry and entry.language and (old := self._before.source(entry).node(node.id)):
            return None if old.code == node.code else "modified"
        return "moved" if self._before.find_node(node.id) else "added"
