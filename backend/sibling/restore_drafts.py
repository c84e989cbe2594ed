"""Putting the drafts of a copy back in the sibling. No head moves.

A draft is a change to the snapshot that it was written on. If the head's file differs from that one, the change is
merged into it, so that restoring a draft takes no edit back.
"""

from collections.abc import Collection

from pando.backend.diff.file_changes import places_of
from pando.backend.diff.merge_lines import Labels, conflict_marker_line
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.drafts import Restored
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip, counted, printable
from pando.backend.sibling.merge_save import merge_save
from pando.backend.sibling.service import Sibling
from pando.backend.workspace.draft_copies import DraftCopyTable, Occasion
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.workspace import Workspace


def restore_drafts(workspace: Workspace, author: Author, copy_id: str, paths: Collection[str] | None) -> Restored:
    """All of the copy's drafts, or those at or below `paths`."""
    with workspace.writing:
        snapshot_id, drafts = workspace.service(DraftCopyTable).read(copy_id)
        base, head = workspace.view(snapshot_id), workspace.view()
        labels = Labels(f"snapshot {head.snapshot_id}", f"copy {copy_id}")
        wanted, marked = [], set()
        for draft in drafts if paths is None else _chosen(drafts, paths):
            merged = merge_save(FileTree(base)[draft.path], FileTree(head)[draft.path], draft, labels) or draft
            wanted.append(merged)
            if conflict_marker_line(merged.content) and not merged.same_as(draft):
                marked.add(draft.path)
        written, previous = workspace.service(Sibling).restore(wanted, Occasion("restore", author.name))
    files = [printable(draft.path) for draft in written if draft.kind != "directory"]
    conflicts = [printable(draft.path) for draft in written if draft.path in marked]
    if previous:
        message = f"{author.name} restored {counted(len(files), 'draft')}. Copy {previous} has those that made way."
        workspace.store.agents.tell_others(author, "drafts-restored", message, workspace.fork)
    return Restored(len(files), files[:PAGE_SIZE], len(conflicts), conflicts[:PAGE_SIZE], previous)


def _chosen(drafts: list[Draft], paths: Collection[str]) -> list[Draft]:
    if missing := set(paths).difference(*(places_of(draft.path) for draft in drafts)):
        hint = 'List its files with `drafts show`, or with the action "drafts" of change and its copyId.'
        raise Refusal("not-found", f"The copy has no draft of {clip(min(missing), 200)}.", hint)
    return [draft for draft in drafts if not places_of(draft.path).isdisjoint(paths)]
