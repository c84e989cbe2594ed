"""The history tool."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from pando.backend.browse.history_pages import history_page, receipt_page, summaries_of
from pando.backend.edits.check.stale_reads import ReadMarks
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_ANNOTATION_LENGTH, PAGE_SIZE
from pando.backend.model.refusal import Json, invalid
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.history import Selected
from pando.backend.model.requests import Count, Id, Request, ResultId
from pando.backend.model.snapshots import HistoryType
from pando.backend.model.text import clip
from pando.backend.store.annotations import Fact
from pando.backend.store.lineage import HistoryFilter
from pando.backend.tools.forms import require_form
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.annotations import annotate
from pando.backend.workspace.retained_results import result_page

GUIDE = """
Every change is a snapshot, and snapshots never change. A request does one of four things.

**List** the head and its ancestors, newest first, 20 to a page. Send `continuation` back for the next page: it keeps
its place and its filter even if the head moves. `branchTips` are the snapshots without a child, on every branch and
unfiltered; past 20, send `branchTipsContinuation` as `continuation`.

```json
{"filter": {"types": ["semantic", "discovery"], "since": "2020-01-01T00:00:00Z"}, "include": ["effects"]}
```

An entry must pass every field of `filter`, and match any one value of a list. `operations` are tool names, `capture`
and the like. `since` and `until` are inclusive. `effects` adds each receipt's counts, status and result IDs, and for a
capture the `git` commit and the first 20 files that were `skipped`.

| Type | Made by |
|---|---|
| `semantic` | rename, delete, parameters, moves, `transaction` |
| `node` | `insert`, `transform-nodes` |
| `entry`, `opaque` | `write-entry`, `replace-opaque-values` |
| `discovery`, `compatibility` | capture and sync; `keep` |
| `history`, `indexing` | revert, restore and approval; a change of dependencies or compiler |

**Select** any snapshot as the head. This is the undo: the next edit branches, and what you left stays selectable.
To only look at a snapshot, pass its ID to a read instead.

```json
{"select": "1"}
```

**Annotate** a snapshot with any of `title`, `label`, `addTags` and `removeTags`. The latest title and label show. The
head stays where it is, and the reply is the whole annotation. A snapshot has at most 100 tags.

```json
{"annotate": "1", "title": "Before the migration", "label": "baseline", "addTags": ["verified"]}
```

**Page a result** that a receipt cut short, with `resultPage`. Nothing runs again. The reply is
`{items, total, exhausted, nextRequest?}`, and `limit` is at most 20.

| `operation` | Found by | `field` |
|---|---|---|
| `insert` | `snapshotId`, `transactionId`, `offset?` | `createdNodeIds`, `changedNodeIds`, `movedNodeIds`, `edits` |
| `insert` | the same | `removedSelectionRootNodeIds`, `affectedDocumentIds`, `documents`, `exactCompilerVersions` |
| `insert` | `resultId`, `continuation` | `moveDiagnosticDelta`, `moveBindingChanges`, `moveBlockingDiagnostics` |
| `transform-nodes` | `resultId`, `continuation?` | `outcomes`, `effects` |
| either | `resultId`, `continuation?` | `steps` |

```text
{"resultPage": {"operation": "insert", "snapshotId": "7", "transactionId": "7", "field": "createdNodeIds"}}
```
"""

_MAX_CONTINUATION = 4096
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)

Text = Annotated[str, Meta(min_length=1, max_length=MAX_ANNOTATION_LENGTH)]
Tags = Annotated[tuple[Text, ...], Meta(max_length=20)]
Operation = Annotated[str, Meta(min_length=1, max_length=128)]
Time = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
ReceiptField = Literal[
    "createdNodeIds",
    "changedNodeIds",
    "removedSelectionRootNodeIds",
    "affectedDocumentIds",
    "exactCompilerVersions",
    "edits",
    "documents",
    "movedNodeIds",
]
MoveField = Literal["moveDiagnosticDelta", "moveBindingChanges", "moveBlockingDiagnostics"]


class Filter(Request, frozen=True):
    types: Annotated[tuple[HistoryType, ...], Meta(min_length=1, max_length=20)] | None = None
    operations: Annotated[tuple[Operation, ...], Meta(min_length=1, max_length=20)] | None = None
    since: Time | None = None
    until: Time | None = None

    def __post_init__(self) -> None:
        for name, values in (("types", self.types), ("operations", self.operations)):
            if values and len(set(values)) < len(values):
                raise ValueError(f"`{name}` holds a value twice")


class ResultPage(Request, frozen=True):
    """The four forms as one flat object. `field` tells which is meant."""

    operation: Literal["insert", "transform-nodes"]
    field: Literal[ReceiptField, MoveField, "outcomes", "effects", "steps"]
    snapshot_id: Id | None = None
    transaction_id: Id | None = None
    offset: Count | None = None
    result_id: ResultId | None = None
    continuation: Annotated[str, Meta(min_length=1)] | None = None
    limit: Annotated[int, Meta(ge=1, le=PAGE_SIZE)] = PAGE_SIZE

    def __post_init__(self) -> None:
        owner = {"outcomes": "transform-nodes", "effects": "transform-nodes", "steps": self.operation}
        if self.operation != owner.get(self.field, "insert"):
            raise ValueError(f"`field` {self.field} is not a result of `operation` {self.operation}")
        required, optional = ["resultId"], ["continuation"]
        if self.field in get_args(ReceiptField):
            required, optional = ["snapshotId", "transactionId"], ["offset"]
        elif self.field in get_args(MoveField):
            required = ["resultId", "continuation"]
            if len(self.continuation or "") > _MAX_CONTINUATION:
                raise ValueError(f"`continuation` is longer than {_MAX_CONTINUATION} characters")
        require_form(self, f"`field` {self.field}", required, optional)


class HistoryRequest(Request, frozen=True):
    select: Id | None = None
    annotate: Id | None = None
    title: Text | None = None
    label: Text | None = None
    add_tags: Tags | None = None
    remove_tags: Tags | None = None
    continuation: Annotated[str, Meta(min_length=1, max_length=_MAX_CONTINUATION)] | None = None
    filter: Filter | None = None
    include: Annotated[tuple[Literal["effects"], ...], Meta(min_length=1, max_length=1)] | None = None
    result_page: ResultPage | None = None

    @property
    def is_change(self) -> bool:
        return bool(self.select)

    def __post_init__(self) -> None:
        annotating = any(each is not None for each in (self.title, self.label, self.add_tags, self.remove_tags))
        if self.select:
            require_form(self, "`select`", ["select"])
        elif self.result_page:
            require_form(self, "`resultPage`", ["resultPage"])
        elif annotating:
            require_form(self, "an annotation", ["annotate"], ["title", "label", "addTags", "removeTags"])
        elif self.annotate:
            raise ValueError("`annotate` needs `title`, `label`, `addTags` or `removeTags`")


@tool(
    "history", "List snapshots, select one as the head (undo), annotate one, or page a receipt's results.", guide=GUIDE
)
def _history(call: Call, request: HistoryRequest) -> Selected | Json:
    workspace = call.workspace
    if request.select:
        with workspace.writing:
            left, snapshot = workspace.head, workspace.select(parse_id(request.select), call.author)
        call.connection.state(ReadMarks).selects.append((left, snapshot.id))
        return Selected(str(snapshot.id), summaries_of(workspace, [snapshot])[0])
    if request.annotate:
        annotation = annotate(workspace, parse_id(request.annotate), _facts(request), call.author)
        return {"head": str(workspace.head), "annotation": to_wire(annotation)}
    if request.result_page:
        return _result_page(call, request.result_page)
    history_filter = _sieve(request.filter) if request.filter else None
    return history_page(workspace, history_filter, bool(request.include), request.continuation)


def _facts(request: HistoryRequest) -> list[Fact]:
    facts: list[Fact] = [("title", request.title or ""), ("label", request.label or "")]
    facts += [("remove-tag", tag) for tag in request.remove_tags or ()]
    facts += [("add-tag", tag) for tag in request.add_tags or ()]
    return [fact for fact in facts if fact[1]]


def _result_page(call: Call, asked: ResultPage) -> Json:
    if asked.result_id:
        found = (asked.operation, asked.result_id, asked.field, asked.continuation)
        page = result_page(call.workspace, *found, asked.limit)
        following = msgspec.structs.replace(asked, continuation=page.get("continuation") or asked.continuation)
    else:
        ids = parse_id(asked.snapshot_id or "0"), parse_id(asked.transaction_id or "0")
        page = receipt_page(call.workspace, asked.operation, *ids, asked.field, asked.offset or 0, asked.limit)
        following = msgspec.structs.replace(asked, offset=page.get("nextOffset"))
    return page if page["exhausted"] else page | {"nextRequest": {"resultPage": msgspec.to_builtins(following)}}


def _sieve(given: Filter) -> HistoryFilter:
    # No operation has a name outside ASCII. Dropping those keeps the filter short enough to ride in a continuation.
    operations = given.operations and tuple(sorted(name for name in given.operations if name.isascii()))
    types = given.types and tuple(sorted(given.types))
    return HistoryFilter(types, operations, _utc(given.since, "since"), _utc(given.until, "until"))


def _utc(text: str | None, field_name: str) -> str | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"(T\d\d:\d\d):60(\.\d+)?", r"\1:59.999999", text.upper()))
    except ValueError:
        moment = None
    if moment is None or not _TIME.fullmatch(text.upper()):
        message = f"filter.{field_name} {clip(text, 60)!r} is not a date and time with a zone."
        raise invalid(message, 'Write it as "2026-01-31T12:00:00Z", or with an offset as +01:00.')
    moment = min(max(moment, datetime.min.replace(tzinfo=UTC)), datetime.max.replace(tzinfo=UTC))
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds")
