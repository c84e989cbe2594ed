"""The first snapshot of a workspace."""

import stat
from collections import Counter
from dataclasses import replace

from pando.backend.languages.recognition import NOT_SOURCE, Recogniser
from pando.backend.model.events import Events
from pando.backend.model.ids import DocumentId, SnapshotId, VersionId
from pando.backend.model.manifest import Delta, Entry
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.events import Progress
from pando.backend.model.replies.receipts import GitPosition, PathReason, Provenance
from pando.backend.model.snapshots import PERSON, Snapshot
from pando.backend.model.text import counted, printable
from pando.backend.store.store import Store
from pando.backend.workspace.capture.scan import Scan, scan_checkout
from pando.backend.workspace.capture.stable_read import read_found
from pando.backend.workspace.generations import Generations
from pando.backend.workspace.locations import Locations


def capture(locations: Locations, store: Store, generations: Generations, events: Events, now: str) -> None:
    """One transaction, so a capture that is killed leaves nothing and simply starts again. Trees come later."""
    events.publish(Progress("capture", 0, 0))
    scan = scan_checkout(locations)
    with store.database.transaction():
        entries = _store_entries(locations, store, events, scan)
        store.withheld.set_paths(scan.withheld)
        generation = generations.record(scan)
        files = sum(entry.kind != "directory" for entry in entries)
        first = SnapshotId(1)
        summary = f"capture {counted(files, 'file')}"
        snapshot = Snapshot(
            first, None, first, "discovery", "capture", summary, PERSON.name, now, "unchecked", generation
        )
        skipped = [PathReason(printable(path), reason) for path, reason in sorted(scan.skipped)]
        git = GitPosition(scan.git.commit, scan.git.branch and printable(scan.git.branch))
        receipt = {"changedFileCount": files} | to_wire(Provenance(git, skipped))
        store.history.add(snapshot, Delta(tuple(entries), reindex=None), receipt)


def _store_entries(locations: Locations, store: Store, events: Events, scan: Scan) -> list[Entry]:
    entries, recogniser = [], Recogniser(found.path for found in scan.found)
    groups: dict[tuple[int, int], int] = {}
    for done, found in enumerate(scan.found):
        if done % 100 == 0:
            events.publish(Progress("capture", done, len(scan.found)))
        try:
            content, status = read_found(locations.checkout, found)
        except OSError as error:
            scan.skipped.append((found.path, f"It cannot be read: {error.strerror}."))
            continue
        if scan.withholds_content(found, content):
            continue
        document_id, version_id = DocumentId(store.documents.allocate_one()), VersionId(store.documents.allocate_one())
        store.documents.add_version(version_id, document_id, content)
        recognised = recogniser.recognise(found.path, content) if found.kind == "file" else NOT_SOURCE
        linked = found.kind == "file" and status.st_nlink > 1
        group = groups.setdefault((status.st_dev, status.st_ino), document_id) if linked else None
        described = (found.kind, stat.S_IMODE(status.st_mode), len(content), *recognised)
        entries.append(Entry(document_id, version_id, found.path, *described, group))
    members = Counter(entry.link_group for entry in entries)
    return [replace(entry, link_group=None) if members[entry.link_group] == 1 else entry for entry in entries]
