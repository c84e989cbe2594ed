"""The tools behind the person's own edits. Their planners are imported on first use."""

import base64
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import asdict

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import run_edit
from pando.backend.languages.registry import language_of
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_FIND_CHARACTERS, PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.code import EditableText, MoveTargets, Subject, Trial
from pando.backend.model.requests import Count, Id, Request, optional_id
from pando.backend.model.text import printable
from pando.backend.panes.diff_rows import change_rows
from pando.backend.panes.find import ranked_files
from pando.backend.panes.uses import symbol_at
from pando.backend.review.build import view_of
from pando.backend.review.change_set import Unapproved
from pando.backend.tools.catalog.workstation.code_panes import DefinitionRequest
from pando.backend.tools.mutation import LastTrial, MutationRequest, edit_for
from pando.backend.tools.targets import PathText
from pando.backend.tools.tool import Call, tool
from pando.backend.tools.values import from_base64
from pando.backend.workspace.index.symbols import require_symbol, symbol_declared_by


class SubjectRequest(DefinitionRequest, frozen=True):
    wanted: Literal["node", "symbol"]


class TextRequest(Request, frozen=True):
    document_id: Id
    node_id: Id | None = None


class EditTextRequest(MutationRequest, frozen=True):
    document_id: Id
    content_base64: str
    node_id: Id | None = None
    read_digest: str | None = None


class MoveToRequest(MutationRequest, frozen=True):
    path: PathText
    document_id: Id | None = None
    symbol_id: Id | None = None

    def __post_init__(self) -> None:
        if (self.document_id is None) == (self.symbol_id is None):
            raise ValueError("Give either `documentId` or `symbolId`")


class TriedPlace(Request, frozen=True):
    """In the file of this path or ID."""

    line: int
    path: str = ""
    document_id: Id | None = None


class TrialRequest(Request, frozen=True):
    offset: Count = 0
    places: Annotated[tuple[TriedPlace, ...], Meta(max_length=PAGE_SIZE)] = ()


class FilesRequest(Request, frozen=True):
    beside_document_id: Id
    text: Annotated[str, Meta(max_length=MAX_FIND_CHARACTERS)]


@tool("pane-subject", "Describe the node or the symbol at a spot.", audience="person", read_only=True)
def _subject(call: Call, request: SubjectRequest) -> Subject:
    """A symbol is described as it is at the head, where edits are made. A row that declares none is just a node."""
    from pando.backend.panes.edit_target import described, described_symbol, node_at

    view, head, spot = request.view(call), call.workspace.view(), request.at.spot
    entry, node = spot.resolve(view) if request.wanted == "symbol" else node_at(view, spot)
    if request.wanted == "node":
        return described(view, entry, node)
    if node is None and (spot.line is None or not entry.language):
        return described(head, head.entry(entry.document_id, "The file"), None)
    if node and spot.node_id and node.size > 1 and not symbol_declared_by(view, node):
        return described(view, entry, node)
    symbol = symbol_at(view, spot)
    return described_symbol(head, require_symbol(head, symbol.id, symbol.name), node and head.find_node(node.id))


@tool("pane-text", "Give a file's or a node's text, to edit.", audience="person", read_only=True)
def _text(call: Call, request: TextRequest) -> EditableText:
    """With the drafts, since an edit is made on top of them."""
    from pando.backend.edits.planners.text_edit import EditedText

    tree, ids = Unapproved.of(call.workspace).tree, (parse_id(request.document_id), optional_id(request.node_id))
    edited = EditedText.of(tree.view, *ids)
    if edited.entry.path in tree.changes:
        try:
            edited = EditedText.of(view_of(tree, tree.view), *ids)
        except Refusal as refusal:
            if refusal.code != "not-found":
                raise
            message = f"A draft of {printable(edited.entry.path)} has deleted that."
            raise Refusal("not-found", message, "List the drafts with status.") from refusal
    return EditableText(edited.digest, base64.b64encode(edited.text).decode(), edited.first_line)


@tool("edit-text", "Give a file or a node new text, checked.", audience="person")
def _edit_text(call: Call, request: EditTextRequest) -> Json:
    from pando.backend.edits.planners.text_edit import plan_text

    ids = parse_id(request.document_id), optional_id(request.node_id)
    text = from_base64(request.content_base64, "contentBase64")
    edit = edit_for(call, request, "node" if request.node_id else "entry", "edit-text")
    return run_edit(call.workspace, edit, lambda candidate: plan_text(candidate, *ids, text, request.read_digest))


@tool("move-to", "Move a file or a symbol to a path, making what is missing.", audience="person")
def _move_to(call: Call, request: MoveToRequest) -> Json:
    from pando.backend.edits.planners.to_path import plan_entry_to_path, plan_symbol_to_path

    move = plan_symbol_to_path if request.symbol_id else plan_entry_to_path
    moved_id = parse_id(request.symbol_id or request.document_id or "")
    edit = edit_for(call, request, "semantic", "move-to")
    return run_edit(call.workspace, edit, lambda candidate: move(candidate, moved_id, request.path))


@tool("pane-trial", "Give a page of the last dry run's diff, as rows.", audience="person", read_only=True)
def _trial(call: Call, request: TrialRequest) -> Trial:
    from pando.backend.panes.preview_places import tried_place

    candidate = call.connection.state(LastTrial).candidate or Candidate(call.workspace.view(), checked=False)
    before, tried = candidate.base, candidate.view
    paths = (tried.entry(parse_id(each.document_id)).path if each.document_id else each.path for each in request.places)
    places = [tried_place(before, tried, path, each.line) for path, each in zip(paths, request.places, strict=True)]
    return Trial(
        **asdict(change_rows(before, tried, request.offset)), snapshot_id=str(before.snapshot_id), places=places
    )


@tool("pane-forget-trial", "Forget the last dry run.", audience="person", read_only=True)
def _forget_trial(call: Call, _: Request) -> Json:
    call.connection.state(LastTrial).candidate = None
    return {}


@tool("pane-files", "Find the files that a symbol can move to.", audience="person", read_only=True)
def _files(call: Call, request: FilesRequest) -> MoveTargets:
    head = call.workspace.view()
    beside = head.entry(parse_id(request.beside_document_id), "besideDocumentId")
    languages = call.workspace.languages
    own = beside.language and languages[beside.language]
    entries = (each for each in head.manifest.managed if each != beside and languages[each.language or ""] is own)
    is_new = bool(language_of(request.text)) and request.text not in head.manifest.by_path
    return MoveTargets([printable(entry.path) for _, entry in ranked_files(entries, request.text)], is_new)
