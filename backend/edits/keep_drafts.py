"""Keeping drafts: a snapshot of what has been written in the sibling."""

import posixpath
from collections import Counter
from collections.abc import Collection

from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.limits import MAX_PROJECT_BYTES, MAX_PROJECT_ENTRIES, MIB
from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.receipts import DraftWriter, Provenance, Receipt
from pando.backend.model.snapshots import PANDO, Author
from pando.backend.model.text import clip, first_and_more
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


def keep_drafts(
    workspace: Workspace, author: Author, paths: Collection[str] | None = None, *, message: str | None = None
) -> Receipt:
    """Make a `compatibility` snapshot of the drafts, or of those at or below `paths`, and return its receipt.

    With no drafts nothing is made, and the receipt names the head with a `changedFileCount` of 0. Paths of which none
    has a draft are refused, as is one that the project lacks; what the drafts break never is.
    """
    with workspace.writing:
        snapshots = SnapshotBatch(workspace)
        receipt = stage_drafts(snapshots, author, paths, message=message)
        snapshots.commit()
        return receipt or receipt_of(Candidate(snapshots.view, checked=False), snapshots.last.semantic_status)


def stage_drafts(
    snapshots: SnapshotBatch,
    author: Author | None,
    paths: Collection[str] | None = None,
    *,
    message: str | None = None,
    given: list[Draft] | None = None,
) -> Receipt | None:
    """As `keep_drafts`, but as the first snapshot of a batch, so that it happens only with what follows.

    The snapshot's author is whoever wrote most of its files. `author` only has them kept, and is None for a new base.
    `given` files of the sibling, such as ignored ones, are kept in place of the drafts.
    """
    drafts = snapshots.workspace.service(Drafts)
    chosen = given
    if chosen is None:
        chosen = drafts.read() if paths is None else _chosen(snapshots.view, drafts.read(), paths)
    if not chosen:
        return None
    _require_within_limits(snapshots.view, chosen)
    candidate = Candidate(snapshots.view, checked=False)
    apply_text_changes(candidate, chosen)
    entries = candidate.changed_entries
    if not entries:
        return None
    files = [entry for entry in entries if entry.kind != "directory"] or entries
    candidate.summaries.append(message or f"keep {first_and_more([file.path for file in files])}")
    credits = drafts.credits([entry.path for entry in entries])
    writers = {entry.path: DraftWriter(str(entry.document_id), credits[entry.path].name) for entry in entries}
    known = [writer for path, writer in writers.items() if credits[path].is_told]
    guessed = [writer for path, writer in writers.items() if not credits[path].is_told]
    credited = Counter(credits[entry.path].name for entry in files).most_common(1)[0][0]
    provenance = Provenance(writers=known, likely_writers=guessed, kept_by=author.name if author else "")
    meta = SnapshotMeta(author or PANDO, "compatibility", "keep")
    return snapshots.add(meta, candidate, *survey(candidate), provenance, credited=credited)


def _require_within_limits(view: View, drafts: list[Draft]) -> None:
    sizes = {entry.path: entry.size for entry in view.manifest} | {each.path: len(each.content) for each in drafts}
    if (
        len(sizes) - sum(each.deleted for each in drafts) > MAX_PROJECT_ENTRIES
        or sum(sizes.values()) > MAX_PROJECT_BYTES
    ):
        raise Refusal(
            "limit-exceeded",
            f"The drafts take the project past {MAX_PROJECT_ENTRIES:,} entries or {MAX_PROJECT_BYTES // MIB} MiB.",
            "Delete generated files in the sibling, or list them in its .gitignore.",
        )


def _chosen(view: View, drafts: list[Draft], paths: Collection[str]) -> list[Draft]:
    chosen: dict[str, Draft] = {}
    bare: list[str] = []
    for path in paths:
        folder = "" if (normal := posixpath.normpath(path)) == "." else normal
        within = {draft.path: draft for draft in drafts if is_within(draft.path, folder)}
        if folder and not within:
            bare.append(folder)
        chosen |= within
    # A shell's `src/*` names unchanged files too.
    if wrong := [path for path in bare if not chosen or path not in view.manifest.by_path]:
        hint = "List the drafts with status. Ignored files and likely secrets are never drafts."
        raise Refusal("not-found", f"{clip(wrong[0], 200)} has no draft.", hint)
    folders = {folder for path in chosen for folder in folders_of(path)}
    return [draft for draft in drafts if draft.path in chosen or (draft.path in folders and draft.kind == "directory")]
