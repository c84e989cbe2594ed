"""A node's history as the workstation shows it: a row for each touch, and the diff of that node alone."""

from pando.backend.browse.coloured_lines import Listing, listing_of
from pando.backend.diff.lines import DiffLine
from pando.backend.model.replies.code import NamedAt, TouchRow
from pando.backend.model.replies.diffs import DiffRow
from pando.backend.model.replies.receipts import Provenance
from pando.backend.model.text import clip, printable
from pando.backend.panes.diff_rows import diff_rows, excess_notes, file_header, file_rows, line_counts, lines_by_hunk
from pando.backend.panes.node_history import NodeState, Touch
from pando.backend.workspace.declaration_extent import comment_finder
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


def touch_row(workspace: Workspace, touch: Touch) -> TouchRow:
    snapshot = workspace.snapshot(touch.snapshot_id)
    provenance = (
        workspace.store.history.provenance(snapshot.id) if snapshot.operation in ("keep", "pick") else Provenance()
    )
    author = provenance.author_of(touch.state.entry.document_id) or snapshot.author
    was = NamedAt(*_where(touch.before)) if touch.before and touch.after else None
    return TouchRow(*_where(touch.state), snapshot_id=str(snapshot.id), deeds=touch.actions, author=author, was=was)


def _where(state: NodeState) -> tuple[str, str, str, str]:
    name, entry = clip(printable(state.name), 200), state.entry
    return name, printable(entry.path), str(entry.document_id), str(state.node_id or "")


def touch_diff(before: View | None, after: View, touch: Touch) -> list[DiffRow]:
    """Rows in the form of `change_rows`. A node that only moved is shown whole."""
    old, new = (each.entry if each else None for each in (touch.before, touch.after))
    if touch.state.node_id is None:
        return file_rows(before or after, after, old, new)
    left, left_start, left_text = _lines_of(before, touch.before)
    right, right_start, right_text = _lines_of(after, touch.after)
    hunks = [
        [DiffLine(line.mark, line.old + left_start, line.new + right_start) for line in hunk]
        for hunk in lines_by_hunk(left_text, right_text)
    ]
    if not hunks and right_text:
        hunks = [[DiffLine(" ", 0, right_start + number + 1) for number in range(len(right_text.splitlines()))]]
    header, notes = file_header(old, new)
    header.line = right_start + 1 if new else None
    header.added, header.removed = line_counts(hunks)
    return [header, *notes, *diff_rows(after, new, left, right, hunks), *excess_notes(hunks)]


def _lines_of(view: View | None, state: NodeState | None) -> tuple[Listing | None, int, bytes]:
    """The listing, the number of lines above the node, and the whole lines that it and its comments stand on."""
    node = view and state and state.node_id and view.source(state.entry).node(state.node_id)
    if not (view and state and node):
        return None, 0, b""
    source, start = node.source, comment_finder(view.language(node.source))(node)
    first, last = source.line_of(start), source.line_of(max(node.end - 1, start))
    end = source.line_starts.item(last) if last < len(source.line_starts) else len(source.text)
    lines = source.text[source.line_starts.item(first - 1) : end].splitlines()
    return listing_of(view, state.entry), first - 1, b"".join(line + b"\n" for line in lines)
