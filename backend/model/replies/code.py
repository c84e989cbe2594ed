"""What the panes of the Code screen show. Lines count from 1, and columns from 0."""

from msgspec import UNSET, UnsetType

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.diffs import ChangeRows, DiffRow
from pando.backend.model.replies.receipts import GitPosition, ReportedDiagnostic


class CodeSpot(Reply):
    """A document and, within it, a node, a position, or nothing more."""

    document_id: str
    node_id: str = ""
    line: int = 0
    column: int | None = None

    @property
    def spot(self) -> "CodeSpot":
        """Without the fields of a subclass, as requests take it."""
        return CodeSpot(self.document_id, self.node_id, self.line, self.column)


class Definition(CodeSpot, kw_only=True):
    path: str


class Found(CodeSpot, kw_only=True):
    """A symbol, another node, a file or a folder."""

    path: str
    kind: str
    name: str


class FoundPlaces(Reply):
    places: list[Found]
    unparsed_count: int


class SearchHit(CodeSpot, kw_only=True):
    path: str
    preview: str


class SearchHits(Reply):
    places: list[SearchHit]
    has_more: bool


class TextMatch(Reply):
    """The `number`th of `count` occurrences in a file."""

    count: int
    number: int = 0
    line: int = 0
    column: int | None = None


class SourcePage(Reply):
    """Each line is runs of text, with their meanings."""

    path: str
    line_count: int
    lines: list[list[tuple[str, str]]]
    note: str


class NodeRow(Reply):
    """A row of the node browser. A note has an empty `id`, and what was deleted has the `snapshotId` that holds it.

    `open` is null if nothing lies below. A node's `span` is its first line and column, then its last; its name is `at`.
    """

    id: str
    kind: str
    name: str
    depth: int
    document_id: str = ""
    open: bool | UnsetType | None = UNSET
    change: str | UnsetType | None = UNSET
    snapshot_id: str = ""
    span: list[int] = []
    at: tuple[int, int] | None = None
    detail: str | None = None


class NodeRows(Reply):
    """`rows` are left out if the caller holds those of this `digest`."""

    digest: str
    revealed: list[str]
    target_id: str | None
    rows: list[NodeRow] | None = None


class Problem(ReportedDiagnostic):
    """`folderIds` are the folders above its document."""

    document_id: str = ""
    folder_ids: list[str] | None = None

    @property
    def spot(self) -> CodeSpot | None:
        return CodeSpot(self.document_id, self.node_id, self.line, self.column) if self.document_id else None


class Problems(Reply):
    places: list[Problem]
    count: int


class SymbolSummary(Reply):
    symbol_id: str
    name: str
    kind: str
    path: str
    line: int
    declaration_node_ids: list[str]


class Use(CodeSpot, kw_only=True):
    """A line that uses a symbol, `within` some declaration."""

    path: str
    kind: str
    within: str
    runs: list[tuple[str, str]]


class UncertainUse(Reply):
    """Where Pando cannot tell whether a symbol is used. One in a file of `.pandoignore` has no line."""

    path: str
    reason: str
    line: int = 0
    preview: str | None = None
    document_id: str = ""
    column: int | None = None

    @property
    def spot(self) -> CodeSpot | None:
        return CodeSpot(self.document_id, line=self.line) if self.document_id else None


class Uses(Reply):
    """`reason` says why there may be more."""

    symbol: SymbolSummary
    declaration: CodeSpot
    places: list[Use]
    count: int
    reason: str = ""
    uncertain: list[UncertainUse] = []
    uncertain_count: int = 0


class ParameterCode(Reply):
    node_id: str
    code: str


class Subject(Reply):
    """The file, node or symbol that the person points at. Only a callable has `parameters`."""

    document_id: str
    path: str
    kind: str
    name: str
    version_id: str = ""
    node_id: str = ""
    symbol_id: str = ""
    parameters: list[ParameterCode] | None = None


class EditableText(Reply):
    """As the head has it with its drafts. `edit-text` takes the `digest` as `readDigest`."""

    digest: str
    content_base64: str
    first_line: int


class MoveTargets(Reply):
    """`isNew` if the text that was typed can be the path of a new file."""

    paths: list[str]
    is_new: bool


class TriedLine(Reply):
    """A line of a dry run's result, and the `target` that is nearest to it in the program as it is."""

    runs: list[tuple[str, str]] | None = None
    target: CodeSpot | None = None


class Trial(ChangeRows):
    """A page of the last dry run's diff, on a snapshot, with the lines that were asked for."""

    snapshot_id: str
    places: list[TriedLine]


class Remark(Reply):
    path: str
    message: str
    line: int | None = None
    code: str = ""


class RemarkGroup(Reply):
    """What a snapshot skipped, or could not vouch for."""

    title: str
    count: int
    items: list[Remark]


class ChangePage(Reply):
    """The first snapshot has no `fileCount`. Only the first page of a snapshot's own change has `remarks` and `git`."""

    rows: list[DiffRow]
    next_offset: int | None
    file_count: int | None = None
    remarks: list[RemarkGroup] | None = None
    git: GitPosition | UnsetType | None = UNSET


class NamedAt(Reply):
    """What a node or a file is called in some snapshot, and where it is."""

    name: str
    path: str
    document_id: str
    node_id: str = ""


class TouchRow(NamedAt, kw_only=True):
    """What one snapshot did to a node or a file."""

    snapshot_id: str
    deeds: list[str]
    author: str
    was: NamedAt | None = None


class TouchPage(Reply):
    """`waitingCount` snapshots are still to be looked at or sent."""

    touches: list[TouchRow]
    next_offset: int
    waiting_count: int


class TouchDiff(Reply):
    rows: list[DiffRow]
