"""The tools behind the Changes screen. Whatever draft they replace is copied first."""

import base64
import hashlib
import os
import secrets
from dataclasses import dataclass, field, replace
from typing import Annotated

import msgspec
from msgspec import Meta

from pando.backend.agents.assignments import Assignments
from pando.backend.agents.fork_state import read_all_forks
from pando.backend.diff.file_changes import FileChange, chosen_by, project_path, with_changes
from pando.backend.diff.marked_text import first_new_marker, new_conflicts
from pando.backend.diff.resolve_conflicts import resolved
from pando.backend.edits.planners.entry_names import require_writable
from pando.backend.model.limits import MAX_CHANGE_PATHS, MAX_VALUE_BYTES, MIB, PAGE_SIZE
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.diffs import ChangeRows
from pando.backend.model.replies.work import (
    ConflictSide,
    DraftsWritten,
    DraftText,
    ForkWork,
    MarkedFile,
    Work,
    WorkPart,
)
from pando.backend.model.requests import Count, Request
from pando.backend.model.text import clip, counted, printable
from pando.backend.panes.work_rows import shown_conflicts, work_rows
from pando.backend.review.change_set import Unapproved
from pando.backend.review.work_list import WorkList, WorkWatch
from pando.backend.sibling.service import Sibling
from pando.backend.tools.catalog.change import ProjectPath
from pando.backend.tools.tool import Call, tool
from pando.backend.tools.values import from_base64
from pando.backend.workspace.client_saves import note_saves
from pando.backend.workspace.draft_copies import Occasion, digest_of
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.workspace import Workspace

Paths = Annotated[list[ProjectPath], Meta(min_length=1, max_length=MAX_CHANGE_PATHS)]
_UNDOABLE = 50


class WorkRequest(Request, frozen=True):
    with_files: bool = False
    quickly: bool = False
    held_digest: str | None = None

    @property
    def is_idle(self) -> bool:
        return self.quickly


class WorkDiffRequest(Request, frozen=True):
    part: WorkPart | None = None
    paths: Paths | None = None
    offset: Count = 0


class FileRequest(Request, frozen=True):
    path: ProjectPath


class ResolveRequest(FileRequest, frozen=True):
    """Without the `line` of a conflict's first marker, all conflicts of the file are meant."""

    digest: str
    side: ConflictSide
    line: Count | None = None


class SaveRequest(FileRequest, frozen=True):
    digest: str
    content_base64: str


class DiscardRequest(Request, frozen=True):
    paths: Paths


class UndoRequest(Request, frozen=True):
    undo_id: str


@dataclass
class _Writes:
    """A connection's last ones, as changes of the fork's files. The copies of drafts outlast them."""

    by_id: dict[tuple[str, str], list[FileChange]] = field(default_factory=dict)


@tool("pane-work", "List each fork's unapproved work.", audience="person", read_only=True)
def _work(call: Call, request: WorkRequest) -> Work:
    forks = read_all_forks(call.workspace, lambda found: [_work_of(fork, request) for fork in found])
    digest = hashlib.sha256(msgspec.json.encode(forks)).hexdigest()[:16]
    return Work(digest, None if digest == request.held_digest else forks)


def _work_of(fork: Workspace, request: WorkRequest) -> ForkWork:
    agent = fork.service(Assignments).agent_on(fork.fork) or ""
    try:
        found = fork.service(WorkWatch).current(quickly=request.quickly)
    except Refusal as refusal:
        return ForkWork(fork.fork, str(fork.head), "", 0, 0, 0, [], [], agent, trouble=refusal.explanation)
    files = found.files if request.with_files else []
    return ForkWork(
        name=fork.fork,
        head=found.work.ids[0],
        stamp=found.stamp,
        file_count=len({change.path for change in (*found.drafts, *found.kept)}),
        draft_count=len(found.drafts),
        conflict_count=sum(found.conflict_counts.values()),
        conflict_paths=[printable(path) for path in found.marked][:PAGE_SIZE],
        draft_ids=found.draft_ids[:MAX_CHANGE_PATHS],
        agent=agent,
        files=files[:MAX_CHANGE_PATHS],
        unlisted_count=max(len(files) - MAX_CHANGE_PATHS, 0),
    )


@tool("pane-work-diff", "Give a page of a fork's unapproved work, as rows.", audience="person", read_only=True)
def _diff(call: Call, request: WorkDiffRequest) -> ChangeRows:
    found = call.workspace.service(WorkWatch).current(quickly=True)
    return work_rows(*found.compared(request.part, request.paths), request.offset)


@tool("pane-marked", "Give the conflicts of a marked file, as rows.", audience="person", read_only=True)
def _marked(call: Call, request: FileRequest) -> MarkedFile:
    change = _marked_change(call.workspace.service(WorkWatch).current(), request.path)
    conflicts, digest = new_conflicts(change), digest_of(change.new).hex()
    return MarkedFile(digest, first_new_marker(change) or 1, len(conflicts), shown_conflicts(change.new, conflicts))


@tool("resolve-conflict", "Take a side in a marked conflict.", audience="person")
def _resolve(call: Call, request: ResolveRequest) -> DraftsWritten:
    with call.workspace.writing:
        found = WorkList(Unapproved.of(call.workspace))
        change = _marked_change(found, request.path)
        _require_as_read(change.new, request.digest)
        conflicts = [each for each in new_conflicts(change) if request.line in (None, each.whole.start + 1)]
        if not conflicts:
            message = f"The markers in {printable(change.path)} do not show two sides there."
            raise Refusal("not-found", message, "Resolve it in the editor.")
        drafts = resolved(found.work.tree, change, conflicts, request.side)
        for draft in drafts:
            require_writable(draft.path)
        return _write(call, found, drafts, Occasion("resolve", call.author.name))


@tool("pane-draft", "Give a file's text as the fork's folder has it.", audience="person", read_only=True)
def _text(call: Call, request: FileRequest) -> DraftText:
    draft = _file_at(call.workspace.service(WorkWatch).current(), request.path)
    if len(draft.content) > MAX_VALUE_BYTES:
        message = f"{printable(draft.path)} is larger than {MAX_VALUE_BYTES // MIB} MiB."
        raise Refusal("limit-exceeded", message, "Edit it in the fork's folder.")
    return DraftText(digest_of(draft).hex(), base64.b64encode(draft.content).decode())


@tool("save-draft", "Give a file in the fork's folder new text.", audience="person")
def _save(call: Call, request: SaveRequest) -> DraftsWritten:
    workspace, content = call.workspace, from_base64(request.content_base64, "contentBase64")
    with workspace.writing:
        found = WorkList(Unapproved.of(workspace))
        draft = _file_at(found, request.path)
        _require_as_read(draft, request.digest)
        written = _write(call, found, [replace(draft, content=content)], Occasion("save", call.author.name))
        folder = os.path.realpath(workspace.service(Sibling).path)
        note_saves(workspace.locations.folder, call.author.name, [f"{folder}/{draft.path}"])
        return written


@tool("discard-drafts", "Make drafts as the head has them, after a copy.", audience="person")
def _discard(call: Call, request: DiscardRequest) -> DraftsWritten:
    with call.workspace.writing:
        found = WorkList(Unapproved.of(call.workspace))
        chosen = chosen_by(found.drafts, [project_path(path) for path in request.paths])
        if not chosen:
            raise Refusal("not-found", "There is no draft of that.", "It may have been kept meanwhile.")
        tree, undone = found.work.tree, [FileChange(change.new, change.old) for change in chosen]
        drafts = with_changes(tree, undone, found.head).changes_from(tree)
        return _write(call, found, drafts, Occasion("discard", call.author.name))


@tool("undo-drafts", "Take back a resolution, a save or a discard of drafts.", audience="person")
def _undo(call: Call, request: UndoRequest) -> DraftsWritten:
    with call.workspace.writing:
        found, hint = WorkList(Unapproved.of(call.workspace)), "The copies of drafts have what was there before."
        changes = call.connection.state(_Writes).by_id.pop((call.workspace.fork, request.undo_id), None)
        if changes is None:
            raise Refusal("not-found", "That can no longer be undone.", hint)
        if changed := [each.path for each in changes if not found.work.tree[each.path].same_as(each.new)]:
            raise Refusal("changed-meanwhile", f"{printable(changed[0])} has been changed since.", hint)
        return _write(call, found, [change.old for change in changes], Occasion("restore", call.author.name))


def _write(call: Call, found: WorkList, drafts: list[Draft], occasion: Occasion) -> DraftsWritten:
    workspace = call.workspace
    written, copy_id = workspace.service(Sibling).restore(drafts, occasion)
    if written:
        deed = {"discard": "discarded", "resolve": "resolved a conflict in", "save": "edited", "restore": "restored"}
        named = clip(", ".join(printable(draft.path) for draft in written[:5]), 400)
        message = f"The person {deed[occasion.reason]} {counted(len(written), 'draft')}: {named}."
        workspace.store.agents.tell_others(call.author, "drafts-changed", message, workspace.fork)
    writes, undo_id = call.connection.state(_Writes).by_id, secrets.token_hex(8)
    writes[workspace.fork, undo_id] = [FileChange(found.work.tree[draft.path], draft) for draft in written]
    if len(writes) > _UNDOABLE:
        del writes[next(iter(writes))]
    changes = (FileChange(found.base[draft.path], draft) for draft in written)
    left = sum(len(new_conflicts(change)) or 1 for change in changes if first_new_marker(change))
    return DraftsWritten(undo_id, left, copy_id)


def _marked_change(found: WorkList, path: str) -> FileChange:
    for change in found.marked.values():
        if printable(change.path) == path:
            return change
    raise Refusal("not-found", f"{clip(path, 200)} has no conflict.", "It may have been resolved meanwhile.")


def _file_at(found: WorkList, path: str) -> Draft:
    tree = found.work.tree
    draft = tree[path if path in tree.kinds else next((each for each in tree.kinds if printable(each) == path), "")]
    if draft.kind != "file":
        raise invalid(f"{clip(path, 200)} is not a file, so it has no text to edit.", "Choose a file that is there.")
    return draft


def _require_as_read(draft: Draft, digest: str) -> None:
    if digest_of(draft).hex() != digest:
        message = f"{printable(draft.path)} was changed since you read it."
        raise Refusal("changed-meanwhile", message, "Nothing was written.")
