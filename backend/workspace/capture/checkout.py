"""What the checkout holds now."""

import os
import stat
import time
from dataclasses import dataclass

from pando.backend.model.manifest import Entry, folders_of
from pando.backend.workspace.capture.scan import Found, Scan, scan_checkout
from pando.backend.workspace.capture.stable_read import read_found
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View

# On the coarsest disks, a file written this recently can be written again with no change in its times.
_SETTLING_NANOSECONDS = 2_000_000_000


@dataclass(frozen=True)
class Checkout:
    """`tree` is what capture would take, laid over the view that it was compared with. `scan.git` has the branch."""

    tree: FileTree
    scan: Scan


def read_checkout(base: View) -> Checkout:
    """Walk the checkout, reading only the files that have not been found equal to `base` since they last changed.

    What is there but cannot be taken, such as an unreadable file, counts as unchanged and is in `scan.skipped`.
    """
    workspace, by_path = base.workspace, base.manifest.by_path
    database, scan = workspace.store.database, scan_checkout(workspace.locations, workspace.store.withheld.decisions())
    known = {path: (version, stamp) for path, version, stamp in database.rows("SELECT * FROM checkout_stamps")}
    changes, learned, present = dict[str, Draft](), [], set[str]()
    for found in scan.found:
        entry = by_path.get(found.path)
        if entry and known.get(os.fsencode(found.path)) == (entry.version_id, _stamp(found.status)):
            present.add(found.path)
            if entry.mode == stat.S_IMODE(found.status.st_mode):
                continue
        try:
            content, status = read_found(workspace.locations.checkout, found)
        except FileNotFoundError:
            continue
        except OSError as error:
            scan.skipped.append((found.path, f"It cannot be read: {error.strerror}."))
            continue
        present.add(found.path)
        draft = Draft(found.path, found.kind, stat.S_IMODE(status.st_mode), content)
        if not (entry and _holds(base, entry, draft)):
            if not scan.withholds_content(found, content, base.content(entry) if entry else b""):
                changes[found.path] = draft
        elif _has_settled(found, status):
            learned.append((os.fsencode(found.path), entry.version_id, _stamp(status)))
    workspace.store.withheld.set_paths(scan.withheld)
    if learned:
        database.write_many("INSERT OR REPLACE INTO checkout_stamps VALUES (?, ?, ?)", learned)
    skipped = {path for path, _ in scan.skipped if os.path.lexists(workspace.locations.checkout / path)}
    gone = (path for path in by_path if path not in present and skipped.isdisjoint([path, *folders_of(path)]))
    return Checkout(FileTree(base, changes | {path: Draft(path) for path in gone}), scan)


def _holds(view: View, entry: Entry, draft: Draft) -> bool:
    described = (entry.kind, entry.mode, entry.size) == (draft.kind, draft.mode, len(draft.content))
    return described and (not entry.size or view.content(entry) == draft.content)


def _has_settled(found: Found, status: os.stat_result) -> bool:
    return found.kind == "file" and time.time_ns() - status.st_ctime_ns > _SETTLING_NANOSECONDS


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
