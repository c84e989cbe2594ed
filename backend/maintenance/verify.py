"""Checking a store for damage. It only reads, and needs no host, since a damaged store may not open in one."""

import contextlib
import hashlib
from collections import defaultdict

import msgspec

from pando.backend.maintenance.findings import Findings
from pando.backend.maintenance.folder_checks import (
    check_dependencies,
    check_files_of_docs,
    check_forks,
    check_staged_files,
)
from pando.backend.maintenance.tree_checks import check_trees
from pando.backend.model.ids import VersionId
from pando.backend.model.manifest import Delta, Entry, Manifest
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.maintenance import Verification
from pando.backend.model.replies.started import ConversationEntry, StartedAgent
from pando.backend.model.snapshots import MAIN
from pando.backend.pano.database import board_file
from pando.backend.pano.schema import BOARD_SCHEMA
from pando.backend.store.database import DAMAGE_HINT, StoreDatabase
from pando.backend.store.dispatches import Dispatch
from pando.backend.store.formats import decompress, unpack, unpack_delta, unpack_facts, unpack_manifest
from pando.backend.store.read_only import ReadOnlyDatabase
from pando.backend.store.taken_in import TakenIn
from pando.backend.workspace.locations import Locations, require_workspace
from pando.backend.workspace.moved_checkout import refuse_if_store_is_lost

_RECORDS = (
    ("drafts", ("content",), decompress),
    ("facts", ("data",), unpack_facts),
    ("results", ("items",), unpack),
    ("snapshot_data", ("receipt",), unpack),
    ("jobs", ("record",), msgspec.json.decode),
    ("reviews", ("staged", "decision", "outline"), msgspec.json.decode),
    ("review_files", ("record",), msgspec.json.decode),
    ("review_comments", ("record",), msgspec.json.decode),
    ("rejections", ("record",), msgspec.json.decode),
    ("rejection_effects", ("record",), msgspec.json.decode),
    ("review_checks", ("record",), msgspec.json.decode),
    ("check_runs", ("record",), unpack),
    ("messages", ("record",), msgspec.json.decode),
    ("todo_lists", ("record",), msgspec.json.decode),
    ("requests", ("record",), msgspec.json.decode),
    ("started_agents", ("record",), msgspec.json.Decoder(StartedAgent).decode),
    ("conversation_entries", ("record",), msgspec.json.Decoder(ConversationEntry).decode),
    ("unanswered_prompts", ("notices",), msgspec.json.decode),
    ("dispatches", ("record",), msgspec.json.Decoder(Dispatch).decode),
    ("settings", ("value",), msgspec.json.decode),
)


def verify(locations: Locations) -> Verification:
    if not locations.store.exists():
        refuse_if_store_is_lost(locations)
    require_workspace(locations)
    findings = Findings()
    try:
        with contextlib.closing(ReadOnlyDatabase(locations.store)) as database:
            _check_file(database, findings, "The store")
            _check_store(database, findings, locations)
    except Refusal as refusal:
        # A disk that keeps the store from opening is no damage.
        if refusal.hint != DAMAGE_HINT:
            raise
        findings.add("sqlite", refusal.message)
    if (board := board_file(locations.home)).exists():
        with (
            findings.reading("sqlite", "The Pano"),
            contextlib.closing(ReadOnlyDatabase(board, BOARD_SCHEMA)) as database,
        ):
            _check_file(database, findings, "The Pano")
            check_files_of_docs(database, findings, locations.home)
    return findings.report


def _check_file(database: StoreDatabase, findings: Findings, subject: str) -> None:
    with findings.reading("sqlite", subject):
        for complaint in database.column("PRAGMA integrity_check"):
            if complaint != "ok":
                findings.add("sqlite", f"{subject} fails SQLite's check: {' '.join(complaint.split())}")
        for table, _, parent, _ in database.rows("PRAGMA foreign_key_check"):
            findings.add("sqlite", f"{subject} has a row of {table} whose row of {parent} is missing.")


def _check_store(database: StoreDatabase, findings: Findings, locations: Locations) -> None:
    if not database.value("SELECT count(*) FROM sqlite_master"):
        findings.add("sqlite", "The store is empty.")
        return
    entries: dict[VersionId, Entry] = {}
    with findings.reading("history", "The history"):
        _check_history(database, findings, entries)
    with findings.reading("contents", "The table of contents"):
        whole = _check_contents(database, findings, entries)
        with findings.reading("trees", "The table of trees"):
            check_trees(database, findings, whole)
    # A store that no host of this version has opened lacks some tables.
    is_migrated = database.value("PRAGMA user_version") > 1
    if is_migrated:
        with findings.reading("records", "A copy of drafts"):
            _check_draft_copies(database, findings)
        with findings.reading("conversations", "A conversation"):
            _check_conversations(database, findings)
    with findings.reading("folders", "A fork's folder"):
        check_forks(database, findings, locations)
    with findings.reading("dependencies", "A copy of the dependencies"):
        check_dependencies(database, findings, locations)
    with findings.reading("attachments", "A staged file"):
        check_staged_files(database, findings, locations)
    tables = database.column("SELECT name FROM sqlite_master")
    for table, columns, decode in _RECORDS:
        for column in columns if is_migrated or table in tables else ():
            with findings.reading("records", f"A record of {table}"):
                for (data,) in database.stream(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL"):
                    findings.count("record")
                    decode(data)


def _check_draft_copies(database: StoreDatabase, findings: Findings) -> None:
    for digest, data in database.stream("SELECT digest, data FROM draft_contents"):
        findings.count("record")
        if hashlib.sha256(decompress(data)).digest() != digest:
            findings.add("records", "A file in a copy of drafts is damaged.")


def _check_conversations(database: StoreDatabase, findings: Findings) -> None:
    agents = database.column("SELECT name FROM started_agents")
    for name, count, last in database.rows("SELECT agent, count(*), max(number) FROM conversation_entries GROUP BY 1"):
        findings.count("conversation")
        if name not in agents:
            findings.add("conversations", f"The agent of the conversation with {name} is missing.")
        if count != last:
            findings.add("conversations", f"The conversation with {name} lacks {last - count} of its {last} entries.")


def _check_history(database: StoreDatabase, findings: Findings, entries: dict[VersionId, Entry]) -> None:
    """Replay every snapshot from the first, and note in `entries` each version that one holds."""
    rows = database.rows("SELECT id, parent_id, base_id FROM snapshots ORDER BY id")
    known, children = {row[0] for row in rows}, defaultdict(list)
    for number, (snapshot_id, parent_id, base_id) in enumerate(rows, 1):
        children[parent_id].append(snapshot_id)
        if (parent_id is None) != (number == 1) or (parent_id or 0) >= snapshot_id or base_id not in known:
            findings.add("history", f"Snapshot {snapshot_id} has an impossible parent or base.")
    # A number that a refused edit had taken may stay unused, so only one that something names is missed.
    named = database.column(
        """SELECT parent_id FROM snapshots
           UNION SELECT snapshot_id FROM snapshot_data UNION SELECT snapshot_id FROM document_changes"""
    )
    if lost := sorted(set(filter(None, named)) - known):
        findings.add("history", f"Snapshot {lost[0]} is missing.")
    heads = {MAIN: None} | {row[0]: row[1] for row in database.rows("SELECT name, snapshot_id FROM heads")}
    for fork, head in heads.items():
        if known and head not in known:
            findings.add("history", f"The head{'' if fork == MAIN else f' of fork {fork}'} is no snapshot.")
    taken_in = TakenIn(database)
    pending = [(first, Manifest()) for first in children[None]]
    while pending:
        snapshot_id, before = pending.pop()
        findings.count("snapshot")
        with findings.reading("history", f"Snapshot {snapshot_id}"):
            statement = "SELECT delta, checkpoint FROM snapshot_data WHERE snapshot_id = ?"
            packed, checkpoint = database.rows(statement, snapshot_id)[0]
            delta: Delta = taken_in.delta(unpack_delta(packed), snapshot_id)
            manifest = before.apply(delta, snapshot_id)
            entries |= {entry.version_id: entry for entry in delta.written if entry.version_id not in entries}
            pending += [(child, manifest) for child in children[snapshot_id]]
            if checkpoint and taken_in.manifest(unpack_manifest(checkpoint), snapshot_id).entries != manifest.entries:
                findings.add("history", f"The list of files of snapshot {snapshot_id} is not what its changes give.")


def _check_contents(database: StoreDatabase, findings: Findings, entries: dict[VersionId, Entry]) -> list[Entry]:
    """The entries whose bytes are as they were stored."""
    versions = {row[0]: row[1:] for row in database.rows("SELECT id, document_id, blob_id FROM versions")}
    sizes: dict[int, int] = {}
    for blob_id, digest, data in database.stream("SELECT id, digest, data FROM blobs"):
        with contextlib.suppress(Refusal):
            if hashlib.sha256(content := decompress(data)).digest() == digest:
                sizes[blob_id] = len(content)
    whole = []
    for entry in entries.values():
        findings.count("version")
        document_id, blob_id = versions.get(entry.version_id, (None, None))
        if document_id == entry.document_id and sizes.get(blob_id) == entry.size:
            whole.append(entry)
        else:
            findings.add("contents", f"The bytes of {entry.path} (version {entry.version_id}) are damaged or missing.")
    if max(versions, default=-1) >= (database.setting("next-id") or 0):
        findings.add("history", "The counter of IDs is behind those in use.")
    return whole
