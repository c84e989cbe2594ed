"""The tools behind the panes that show one snapshot."""

import contextlib
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.browse.position import Spot
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_FIND_CHARACTERS, MAX_INDEXED_AHEAD_BYTES, SOURCE_PAGE_LINES
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.code import (
    ChangePage,
    Definition,
    FoundPlaces,
    NodeRows,
    Problems,
    SourcePage,
    TextMatch,
    Uses,
)
from pando.backend.model.requests import Count, Id, Request, optional_id
from pando.backend.model.text import printable
from pando.backend.panes.diff_rows import change_rows, remarks_on
from pando.backend.panes.find import find, find_text
from pando.backend.panes.node_rows import node_rows
from pando.backend.panes.problems import problems_of
from pando.backend.panes.uses import definition_of, symbol_at, uses_of
from pando.backend.tools.targets import Line
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View


class SpotRequest(Request, frozen=True):
    document_id: Id
    node_id: Id | None = None
    line: Line | None = None
    column: Count = 0

    @property
    def spot(self) -> Spot:
        return Spot(parse_id(self.document_id), optional_id(self.node_id), self.line, self.column)


class SnapshotRequest(Request, frozen=True):
    snapshot_id: Id

    def view(self, call: Call) -> View:
        return call.workspace.view(parse_id(self.snapshot_id))


class ComparingRequest(SnapshotRequest, frozen=True):
    against_id: Id | None = None

    def before(self, call: Call) -> View | None:
        """The snapshot to compare with: the one named, or else the parent."""
        other = optional_id(self.against_id) or call.workspace.snapshot(parse_id(self.snapshot_id)).parent_id
        return call.workspace.view(other, "againstId") if other else None


class ChangeRequest(ComparingRequest, frozen=True):
    offset: Count = 0


class NodesRequest(ComparingRequest, frozen=True):
    opened: list[Id] | None = None
    syntax: bool = False
    reveal: SpotRequest | None = None
    held_digest: str | None = None


class SourceRequest(SnapshotRequest, frozen=True):
    document_id: Id
    page: Count = 0


class DefinitionRequest(SnapshotRequest, frozen=True):
    at: SpotRequest


class UsesRequest(DefinitionRequest, frozen=True):
    only_calls: bool = False


class FindRequest(SnapshotRequest, frozen=True):
    text: Annotated[str, Meta(max_length=MAX_FIND_CHARACTERS)]


class FindTextRequest(SnapshotRequest, frozen=True):
    document_id: Id
    text: Annotated[str, Meta(min_length=1, max_length=MAX_FIND_CHARACTERS)]
    line: Line = 1
    column: Count = 0
    backwards: bool = False


@tool("pane-change", "Give a page of a snapshot's diff, as rows.", audience="person", read_only=True)
def _change(call: Call, request: ChangeRequest) -> ChangePage:
    view, before = request.view(call), request.before(call)
    page = ChangePage(**asdict(change_rows(before, view, request.offset))) if before else ChangePage([], None)
    if not (request.offset or request.against_id):
        page.remarks, page.git = remarks_on(view), call.workspace.store.history.provenance(view.snapshot_id).git
    return page


@tool("pane-nodes", "List the node browser's open rows.", audience="person", read_only=True)
def _nodes(call: Call, request: NodesRequest) -> NodeRows:
    opened = None if request.opened is None else [parse_id(each) for each in request.opened]
    spot = request.reveal.spot if request.reveal else None
    return node_rows(request.view(call), request.before(call), opened, request.syntax, spot, request.held_digest)


@tool("pane-source", "Give a page of a file's coloured lines.", audience="person", read_only=True)
def _source(call: Call, request: SourceRequest) -> SourcePage:
    view = request.view(call)
    entry = view.entry(parse_id(request.document_id))
    listing, first = listing_of(view, entry), request.page * SOURCE_PAGE_LINES + 1
    notes = [
        entry.opaque_reason and f"Opaque source. {entry.opaque_reason}",
        entry.kind == "symlink" and "A symbolic link to:",
        listing.why_not,
    ]
    lines = listing.lines(range(first, min(first + SOURCE_PAGE_LINES, len(listing) + 1)))
    return SourcePage(printable(entry.path), len(listing), lines, " ".join(note for note in notes if note))


@tool("pane-definition", "Find where a name is declared.", audience="person", read_only=True)
def _definition(call: Call, request: DefinitionRequest) -> Definition:
    view = request.view(call)
    return definition_of(view, symbol_at(view, request.at.spot))


@tool("pane-uses", "List the lines that use or call a symbol.", audience="person", read_only=True)
def _uses(call: Call, request: UsesRequest) -> Uses:
    view = request.view(call)
    return uses_of(view, symbol_at(view, request.at.spot), request.only_calls)


@tool("pane-problems", "List a snapshot's diagnostics.", audience="person", read_only=True)
def _problems(call: Call, request: SnapshotRequest) -> Problems:
    return problems_of(request.view(call))


@tool("pane-find", "Find symbols and files by name, or anything by ID.", audience="person", read_only=True)
def _find(call: Call, request: FindRequest) -> FoundPlaces:
    view = request.view(call)
    # A small project is then searched whole, even just after its capture. Files are found without a compiler too.
    with contextlib.suppress(Refusal):
        waiting = (entry for entry in view.unparsed() if entry.size <= MAX_INDEXED_AHEAD_BYTES)
        call.workspace.trees.parse(next(in_batches(waiting), []))
    return FoundPlaces(find(view, request.text.strip()), len(view.unparsed()))


@tool("pane-find-text", "Find the next occurrence of text in a file.", audience="person", read_only=True)
def _find_text(call: Call, request: FindTextRequest) -> TextMatch:
    view = request.view(call)
    entry = view.entry(parse_id(request.document_id))
    return find_text(view, entry, request.text, request.line, request.column, request.backwards)
