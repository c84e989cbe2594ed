"""Pages of the snapshot graph: a filtered ancestry, and the tips of branches."""

from dataclasses import dataclass

import msgspec

from pando.backend.model.ids import SnapshotId
from pando.backend.model.snapshots import Snapshot
from pando.backend.store.database import StoreDatabase
from pando.backend.store.history import SNAPSHOT_COLUMNS


@dataclass(frozen=True, slots=True)
class HistoryFilter:
    """None lets everything through. The times are inclusive, in UTC, as `2026-01-31T12:00:00.000000`."""

    types: tuple[str, ...] | None = None
    operations: tuple[str, ...] | None = None
    since: str | None = None
    until: str | None = None


def ancestry(database: StoreDatabase, start: SnapshotId, history_filter: HistoryFilter, limit: int) -> list[Snapshot]:
    """Those of this snapshot and its ancestors that pass, newest first. The walk stops at the last one returned."""
    types, operations = (
        None if names is None else msgspec.json.encode(names).decode()
        for names in (history_filter.types, history_filter.operations)
    )
    ids = database.column(
        """WITH RECURSIVE line (id, parent_id, type, operation, created_at) AS (
             SELECT id, parent_id, type, operation, created_at FROM snapshots WHERE id = ?1
             UNION ALL SELECT s.id, s.parent_id, s.type, s.operation, s.created_at
             FROM line JOIN snapshots AS s ON s.id = line.parent_id)
           SELECT id FROM line
           WHERE (?2 IS NULL OR type IN (SELECT value FROM json_each(?2)))
             AND (?3 IS NULL OR operation IN (SELECT value FROM json_each(?3)))
             AND (?4 IS NULL OR replace(created_at, 'Z', '000') >= ?4)
             AND (?5 IS NULL OR replace(created_at, 'Z', '000') <= ?5) LIMIT ?6""",
        *(start, types, operations, history_filter.since, history_filter.until, limit),
    )
    return _newest(database, "id IN (SELECT value FROM json_each(?))", msgspec.json.encode(ids).decode(), limit)


def tips(database: StoreDatabase, start: int, limit: int) -> list[Snapshot]:
    """The snapshots from this one down that have no child."""
    return _newest(database, "id IN (SELECT snapshot_id FROM branch_tips WHERE snapshot_id <= ?)", start, limit)


def _newest(database: StoreDatabase, condition: str, parameter: object, limit: int) -> list[Snapshot]:
    statement = f"SELECT {SNAPSHOT_COLUMNS} FROM snapshots WHERE {condition} ORDER BY id DESC LIMIT ?"
    return [Snapshot(*row) for row in database.rows(statement, parameter, limit)]
