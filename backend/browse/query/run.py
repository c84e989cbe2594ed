"""Answering several queries on one snapshot, within one budget of bytes."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from pando.backend.browse.query.context import Deadline
from pando.backend.browse.query.cursor import START, Position
from pando.backend.browse.query.pages import Page, read_page
from pando.backend.browse.query.request import Query
from pando.backend.browse.query.validate import check_applicable
from pando.backend.model.limits import DEFAULT_BROWSE_BYTES, MAX_BROWSE_BYTES
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.workspace.continuations import Continuations
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class _Resumption:
    snapshot_id: int | None = None
    position: Position = START


def answer(
    workspace: Workspace, queries: Sequence[Query], snapshot_id: int | None, max_bytes: int, deadline: Deadline
) -> Json:
    """Without a `snapshot_id`, the snapshot is the one that the first continuation pins, or else the head."""
    starts = [_resumption(workspace, query, queries[:position]) for position, query in enumerate(queries)]
    pinned = (start.snapshot_id for start in starts if isinstance(start, _Resumption) and start.snapshot_id)
    view = workspace.view(snapshot_id or next(pinned, None), "snapshot")
    outcomes = [_outcome(view, query, start, deadline) for query, start in zip(queries, starts, strict=True)]
    pages = [outcome for outcome in outcomes if isinstance(outcome, Page)]
    sizes = []
    while True:
        reply = _reply(view, queries, outcomes, max_bytes)
        sizes.append(len(msgspec.json.encode(reply)))
        if sizes[-1] <= max_bytes:
            return reply
        # A long list of uncertain places is halved before any item goes. Their count stays.
        if long := next((page.uncertain for page in pages if len(page.uncertain) > max(len(page.rows), 1)), None):
            del long[len(long) // 2 :]
            continue
        # One item stays, or following nextRequest would never end.
        if sum(len(page.rows) for page in pages) <= 1:
            raise Refusal(
                "limit-exceeded",
                f"maxBytes {max_bytes} is too small: the shortest useful reply takes {min(sizes)} bytes.",
                f"Raise maxBytes, up to {MAX_BROWSE_BYTES}, or send fewer or shorter queries.",
                details={"requiredBytes": min(sizes) + len(f',"maxBytes":{MAX_BROWSE_BYTES}')},
            )
        max(reversed(pages), key=lambda page: len(page.rows)).drop_last()


def _subject(query: Query) -> object:
    """What decides the matches and their order. The rest of a query may change between pages."""
    return msgspec.json.encode(["browse", query.select, query.scope, query.where, query.fts_query, query.aggregate])


def _resumption(workspace: Workspace, query: Query, earlier: Sequence[Query]) -> _Resumption | Refusal:
    if any(other.key == query.key for other in earlier):
        return invalid(f"key {query.key!r} is used twice.", "Give each query a key of its own.")
    try:
        check_applicable(query)
        if query.continuation is None:
            return _Resumption()
        snapshot_id, *position = workspace.service(Continuations).open(_subject(query), query.continuation)
    except Refusal as refusal:
        return refusal
    return _Resumption(snapshot_id, Position(*position))


def _outcome(view: View, query: Query, start: _Resumption | Refusal, deadline: Deadline) -> Page | Refusal:
    if isinstance(start, Refusal):
        return start
    if start.snapshot_id not in (None, view.snapshot_id):
        return invalid(
            f"The continuation is of snapshot {start.snapshot_id}, and this call reads snapshot {view.snapshot_id}.",
            f'Send it with snapshot "{start.snapshot_id}", or leave it out to start over.',
        )
    try:
        return read_page(view, query, start.position, deadline)
    except Refusal as refusal:
        return refusal


def _reply(view: View, queries: Sequence[Query], outcomes: Sequence[Page | Refusal], max_bytes: int) -> Json:
    results, unfinished = [], []
    for query, outcome in zip(queries, outcomes, strict=True):
        if isinstance(outcome, Refusal):
            refused = {"outcome": "refused", "items": [], "exhausted": False, "refusal": outcome.to_wire()}
            results.append({"key": query.key, **refused})
            continue
        results.append(outcome.to_wire())
        if outcome.rest is not None:
            token = view.workspace.service(Continuations).seal(_subject(query), [view.snapshot_id, *outcome.rest])
            results[-1]["continuation"] = token
            facets = query.facets if outcome.facets is None else None
            unfinished.append(msgspec.to_builtins(msgspec.structs.replace(query, continuation=token, facets=facets)))
    reply: Json = {"snapshotId": str(view.snapshot_id), "results": results}
    if unfinished:
        budget = {} if max_bytes == DEFAULT_BROWSE_BYTES else {"maxBytes": max_bytes}
        reply["nextRequest"] = {"snapshot": str(view.snapshot_id), "queries": unfinished, **budget}
    return reply
