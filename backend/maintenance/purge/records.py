"""Removing quotations from all other records of the store, whatever their table.

So a new table needs nothing here, if its columns hold text, JSON or what `formats.pack` gives. An item of a list whose
`path` is purged is dropped whole. Only a table that holds files' content itself belongs in `history.py`.
"""

import contextlib
import re
from typing import Any

import msgspec

from pando.backend.jobs.command_history import TYPED_COMMANDS
from pando.backend.maintenance.purge.plan import Plan
from pando.backend.maintenance.purge.quotes import Quotes
from pando.backend.model.refusal import Refusal
from pando.backend.review.git_commits import COMMIT_PLAN
from pando.backend.store.database import StoreDatabase
from pando.backend.store.formats import pack, unpack

# These hold contents, IDs, names and paths, and no prose.
_OTHER_TABLES = frozenset(
    {
        *("blobs", "trees", "facts", "drafts", "draft_contents", "draft_copy_files", "review_files", "version_origins"),
        *("name_postings", "alias_postings", "checkout_stamps", "settings", "withheld", "capture_decisions", "staged"),
        "taken_in",
    }
)
_OTHER_COLUMNS = ("delta", "checkpoint")
# A state, a kind, an ID or a time, which the record needs as it is.
_STRUCTURE = re.compile(r"[a-z-]*|[\d.:TZ-]+|(result_)?[\da-f]{8}-[\da-f-]{27}")
_COMPRESSED = b"\x28\xb5\x2f\xfd"


def purge_records(database: StoreDatabase, plan: Plan, quotes: Quotes) -> None:
    tables = database.column("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    for table in set(tables) - _OTHER_TABLES:
        for column in database.column("SELECT name FROM pragma_table_info(?) WHERE type != 'INTEGER'", table):
            values = () if column in _OTHER_COLUMNS else database.stream(f'SELECT DISTINCT "{column}" FROM {table}')
            changes = [(new, old) for (old,) in values if (new := _stored_anew(old, plan, quotes)) != old]
            database.write_many(f'UPDATE OR REPLACE {table} SET "{column}" = ? WHERE "{column}" = ?', changes)
    if typed := database.setting(TYPED_COMMANDS):
        database.set_setting(TYPED_COMMANDS, _cleaned(typed, plan, quotes))
    if commit := database.setting(COMMIT_PLAN):
        database.set_setting(COMMIT_PLAN, commit | {"message": quotes.removed_from(commit["message"])})


def _stored_anew(stored: object, plan: Plan, quotes: Quotes) -> object:
    if not isinstance(stored, bytes):
        return _cleaned(stored, plan, quotes)
    decode, encode = (unpack, pack) if stored.startswith(_COMPRESSED) else (msgspec.json.decode, msgspec.json.encode)
    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError, Refusal):
        value = decode(stored)
        if (cleaned := _cleaned(value, plan, quotes)) != value:
            return encode(cleaned)
    return stored


def _cleaned(value: Any, plan: Plan, quotes: Quotes) -> Any:
    if isinstance(value, str):
        return value if _STRUCTURE.fullmatch(value) else quotes.removed_from(value)
    if isinstance(value, dict):
        return {key: _cleaned(item, plan, quotes) for key, item in value.items()}
    if isinstance(value, list):
        kept = (item for item in value if not (isinstance(item, dict) and plan.covers(str(item.get("path", "")))))
        return [_cleaned(item, plan, quotes) for item in kept]
    return value
