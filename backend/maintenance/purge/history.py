"""Rewriting snapshots, drafts and reviews as if the purged files had never been in them."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec.json import decode, encode

from pando.backend.maintenance.purge.plan import Plan
from pando.backend.model.replies.review import ReviewDecision
from pando.backend.review.records import ReviewFile, Staged
from pando.backend.store.database import StoreDatabase
from pando.backend.store.formats import pack_delta, pack_manifest, unpack_delta, unpack_manifest

_BY_VERSION = {"trees": "version_id", "incomplete_versions": "version_id", "taken_in": "version_id"}
_BY_DOCUMENT = ("document_changes", "name_postings", "alias_postings", "symbol_postings", "versions")
_BY_PATH = ("drafts", "draft_copy_files", "checkout_stamps")


def purge_snapshots(database: StoreDatabase, plan: Plan) -> None:
    gone = plan.documents
    for snapshot_id in database.column("SELECT snapshot_id FROM snapshot_data") if gone else ():
        packed, checkpoint = database.row(
            "SELECT delta, checkpoint FROM snapshot_data WHERE snapshot_id = ?", snapshot_id
        )
        delta = unpack_delta(packed)
        written = tuple(entry for entry in delta.written if entry.document_id not in gone)
        delta = replace(delta, written=written, removed=tuple(each for each in delta.removed if each not in gone))
        if checkpoint:
            manifest = unpack_manifest(checkpoint)
            entries = {key: entry for key, entry in manifest.entries.items() if key not in gone}
            checkpoint = pack_manifest(replace(manifest, entries=entries))
        statement = "UPDATE snapshot_data SET delta = ?, checkpoint = ? WHERE snapshot_id = ?"
        database.write(statement, pack_delta(delta), checkpoint, snapshot_id)
    documents, versions = [(each,) for each in gone], "(SELECT id FROM versions WHERE document_id = ?1)"
    database.write_many(
        f"DELETE FROM version_origins WHERE version_id IN {versions} OR origin_id IN {versions}", documents
    )
    for table, column in _BY_VERSION.items():
        database.write_many(f"DELETE FROM {table} WHERE {column} IN {versions}", documents)
    for table in _BY_DOCUMENT:
        database.write_many(f"DELETE FROM {table} WHERE document_id = ?", documents)
    database.write("DELETE FROM blobs WHERE id NOT IN (SELECT blob_id FROM versions)")
    # Those of other files may lead to what is gone, and all can be computed again.
    database.write("DELETE FROM facts WHERE ?", bool(gone))


def purge_drafts(database: StoreDatabase, plan: Plan) -> None:
    for table in _BY_PATH:
        paths = database.column(f"SELECT DISTINCT path FROM {table}")
        database.write_many(
            f"DELETE FROM {table} WHERE path = ?", [(each,) for each in paths if plan.covers(os.fsdecode(each))]
        )
    database.write("DELETE FROM draft_contents WHERE digest NOT IN (SELECT digest FROM draft_copy_files)")
    database.write("DELETE FROM draft_copies WHERE id NOT IN (SELECT copy_id FROM draft_copy_files)")


def purge_reviews(database: StoreDatabase, plan: Plan, now: str) -> None:
    """The other files are numbered anew. An open review that had no others is closed."""
    for review_id, state, packed in database.rows("SELECT id, state, staged FROM reviews"):
        records = database.column("SELECT record FROM review_files WHERE review_id = ? ORDER BY number", review_id)
        files = [decode(record, type=ReviewFile) for record in records]
        kept = [file for file in files if not any(map(plan.covers, file.paths))]
        if len(kept) == len(files):
            continue
        numbers = {str(file.number): str(number) for number, file in enumerate(kept, 1)}
        rows = [(review_id, number, encode(replace(file, number=number))) for number, file in enumerate(kept, 1)]
        database.write("DELETE FROM review_files WHERE review_id = ?", review_id)
        database.write_many("INSERT INTO review_files (review_id, number, record) VALUES (?, ?, ?)", rows)
        added, removed = sum(file.added for file in kept), sum(file.removed for file in kept)
        staged = replace(decode(packed, type=Staged), file_count=len(kept), added=added, removed=removed)
        database.write("UPDATE reviews SET staged = ? WHERE id = ?", encode(staged), review_id)
        _renumber_records(database, review_id, numbers)
        _renumber_choices(database, review_id, {int(old): int(new) for old, new in numbers.items()})
        if state == "open" and not kept:
            decision = encode(ReviewDecision(decided_at=now, message="Its files were purged."))
            database.write("UPDATE reviews SET state = 'rejected', decision = ? WHERE id = ?", decision, review_id)


def _renumber_records(database: StoreDatabase, review_id: int, numbers: Mapping[str, str]) -> None:
    outline, decision = database.row("SELECT outline, decision FROM reviews WHERE id = ?", review_id)
    summary = _renumbered(decode(outline), numbers)
    summary["summaryCount"] -= len(decode(outline)["summary"]) - len(summary["summary"])
    decision = decision and encode(_renumbered(decode(decision), numbers))
    database.write("UPDATE reviews SET outline = ?, decision = ? WHERE id = ?", encode(summary), decision, review_id)
    for comment_id, record in database.rows("SELECT id, record FROM review_comments WHERE review_id = ?", review_id):
        if kept := _renumbered([decode(record)], numbers):
            database.write("UPDATE review_comments SET record = ? WHERE id = ?", encode(kept[0]), comment_id)
        else:
            database.write("DELETE FROM review_comments WHERE id = ?", comment_id)


def _renumber_choices(database: StoreDatabase, review_id: int, numbers: Mapping[int, int]) -> None:
    """What the person has rejected and looked at. The rejection of a rename has the number 0."""
    for table in ("rejections", "rejection_effects"):
        for row, packed in database.rows(f"SELECT rowid, record FROM {table} WHERE review_id = ?", review_id):
            record = decode(packed)
            if number := numbers.get(record["number"]):
                database.write(
                    f"UPDATE {table} SET record = ? WHERE rowid = ?", encode(record | {"number": number}), row
                )
            elif record["number"]:
                database.write(f"DELETE FROM {table} WHERE rowid = ?", row)
    looks = database.rows("SELECT number, viewed FROM review_looks WHERE review_id = ?", review_id)
    database.write("DELETE FROM review_looks WHERE review_id = ?", review_id)
    rows = ((review_id, numbers[number], viewed) for number, viewed in looks if number in numbers)
    database.write_many("INSERT INTO review_looks VALUES (?, ?, ?)", rows)


def _renumbered(value: Any, numbers: Mapping[str, str]) -> Any:
    """A list loses the items that are only about files which have no number any more."""
    if isinstance(value, list):
        return [_renumbered(item, numbers) for item in value if not _is_about_others(item, numbers)]
    if not isinstance(value, dict):
        return value
    changed = {key: _renumbered(item, numbers) for key, item in value.items()}
    if value.get("fileId"):
        changed["fileId"] = numbers[value["fileId"]]
    if value.get("fileIds"):
        changed["fileIds"] = [numbers[each] for each in value["fileIds"] if each in numbers]
        changed["fileCount"] -= len(value["fileIds"]) - len(changed["fileIds"])
    return changed


def _is_about_others(item: Any, numbers: Mapping[str, str]) -> bool:
    file_ids = (item.get("fileIds") or [item.get("fileId")]) if isinstance(item, dict) else []
    return any(file_ids) and numbers.keys().isdisjoint(file_ids)
