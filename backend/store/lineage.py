"""Pages of the snapshot graph: a filtered ancestry, and the tips of branches."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from pando.backend.model.ids import SnapshotId
from pando.backend.model.snapshots import Snapshot
from pando.backend.store.database import StoreDatabase
from pando.backend.store.history import snapshots_where


@dataclass(frozen=True, slots=True)
class HistoryFilter:
    """None lets everything through. The times are inclusive, in UTC, as `2026-01-31T12:00:00.000000`."""

    types: tuple[str, ...] | None = None
    operations: tuple[str, ...] | None = None
    since: str | None = None
    until: str | None = None


# Through both parents, down to just below ?2. Numbers rise from parent to child, so the newest waiting one goes first.
_ANCESTRY = """WITH RECURSIVE line (id, type, operation, created_at) AS (
    SELECT id, type, operation, created_at FROM snapshots WHERE id IN (SELECT value FROM json_each(?1))
    UNION SELECT p.id, p.type, p.operation, p.created_at
    FROM line JOIN snapshots AS s USING (id) JOIN snapshots AS p ON p.id IN (s.parent_id, s.merged_id)
    WHERE line.id > ?2 ORDER BY 1 DESC)"""


def ancestry(
    database: StoreDatabase, starts: Sequence[SnapshotId], history_filter: HistoryFilter, limit: int
) -> list[Snapshot]:
    """Those of these snapshots and their ancestors that pass, newest first. The walk stops at the last one returned."""
    types, operations = (
        None if names is None else _json(names) for names in (history_filter.types, history_filter.operations)
    )
    ids = database.column(
        f"""{_ANCESTRY} SELECT id FROM line
           WHERE (?3 IS NULL OR type IN (SELECT value FROM json_each(?3)))
             AND (?4 IS NULL OR operation IN (SELECT value FROM json_each(?4)))
             AND (?5 IS NULL OR replace(created_at, 'Z', '000') >= ?5)
             AND (?6 IS NULL OR replace(created_at, 'Z', '000') <= ?6) LIMIT ?7""",
        *(_json(starts), 0, types, operations, history_filter.since, history_filter.until, limit),
    )
    return snapshots_where(database, "id IN (SELECT value FROM json_each(?)) ORDER BY id DESC", _json(ids))


def starts_from(database: StoreDatabase, starts: Sequence[SnapshotId], newest: SnapshotId) -> list[SnapshotId]:
    """The snapshots from which the same ancestry goes on, once all above `newest` have been listed."""
    return database.column(f"{_ANCESTRY} SELECT id FROM line WHERE id <= ?2", _json(starts), newest)


def _json(values: Sequence[object]) -> str:
    return msgspec.json.encode(values).decode()


def tips(database: StoreDatabase, start: int, limit: int) -> list[Snapshot]:
    """The snapshots from this one down that have no child."""
    clauses = "id IN (SELECT snapshot_id FROM branch_tips WHERE snapshot_id <= ?) ORDER BY id DESC LIMIT ?"
    return snapshots_where(database, clauses, start, limit)
