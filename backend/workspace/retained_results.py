"""Retained results: what an operation reported, page by page, without running it again."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from pando.backend.model.refusal import Json, Refusal
from pando.backend.store.formats import pack, unpack
from pando.backend.workspace.continuations import Continuations
from pando.backend.workspace.view import WorkspaceReader


def retain(workspace: WorkspaceReader, operation: str, fields: Mapping[str, Sequence[Any]]) -> str:
    """Keep these lists for good, and return their resultId."""
    result_id = f"result_{uuid.uuid4()}"
    rows = [(result_id, field, operation, pack(items)) for field, items in fields.items()]
    workspace.store.database.write_many("INSERT INTO results VALUES (?, ?, ?, ?)", rows)
    return result_id


def continuation_at(workspace: WorkspaceReader, result_id: str, field: str, offset: int) -> str:
    return workspace.service(Continuations).seal([result_id, field], offset)


def result_page(
    workspace: WorkspaceReader, operation: str, result_id: str, field: str, continuation: str | None, limit: int
) -> Json:
    stored = workspace.store.database.value(
        "SELECT items FROM results WHERE id = ? AND field = ? AND operation = ?", result_id, field, operation
    )
    if stored is None:
        message = f"resultId {result_id} is no result of {operation} that has {field}."
        raise Refusal("not-found", message, "Use the resultId of a receipt, with the operation that returned it.")
    offset = workspace.service(Continuations).open([result_id, field], continuation) if continuation else 0
    items = unpack(stored)
    page = {"resultId": result_id, "field": field, "items": items[offset : offset + limit], "total": len(items)}
    if offset + limit >= len(items):
        return page | {"exhausted": True}
    return page | {"exhausted": False, "continuation": continuation_at(workspace, result_id, field, offset + limit)}
