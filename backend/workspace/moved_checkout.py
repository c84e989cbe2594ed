"""Recognising a checkout that was moved, by files whose sizes and times a move keeps. Front ends import this."""

import contextlib
import json
import os
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations, changing

_RECORD = "checkout.json"
_SAMPLE_FILES = 16


def note_checkout(locations: Locations, paths: Sequence[str]) -> None:
    """Record where the checkout is, and a sample of these files. A workspace works without the record."""
    with contextlib.suppress(OSError):
        sample = _stamps(locations.checkout, paths[:: len(paths) // _SAMPLE_FILES + 1])
        record = {"path": str(locations.checkout), "inode": locations.checkout.stat().st_ino, "files": sample}
        (partial := locations.folder / f"{_RECORD}.partial").write_text(json.dumps(record))
        partial.replace(locations.folder / _RECORD)


def former_place(locations: Locations) -> Locations | None:
    """The workspace of a checkout that is gone, and of which this one seems to be the new place."""
    for path in sorted(locations.folder.parent.glob(f"*/{_RECORD}")):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads(path.read_bytes())
            former, then = Locations(Path(record["path"]), path.parent), record["files"]
            if not os.path.isdir(former.checkout) and former.store.exists():
                same = sum(stamp == then[name] for name, stamp in _stamps(locations.checkout, then).items())
                # A new folder may get a deleted one's inode, so that alone proves nothing.
                if same and (2 * same >= len(then) or locations.checkout.stat().st_ino == record["inode"]):
                    return former
    return None


def refuse_if_moved(locations: Locations) -> None:
    """For a checkout without a workspace. One that has its own record was meant to start afresh."""
    if not os.path.exists(locations.folder / _RECORD) and (former := former_place(locations)):
        command = f"pando -C {shlex.quote(str(locations.checkout))} relocate"
        raise Refusal(
            "checkout-moved",
            f"{locations.checkout} seems to have been moved from {former.checkout}, which has a workspace.",
            f"Run `{command}` to carry its history, drafts and reviews over, or add --fresh to start without them.",
        )


def refuse_if_store_is_lost(locations: Locations) -> None:
    """Capturing again would hide the loss, and lay a new history under the old one's drafts and dependencies."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        was_captured = json.loads((locations.folder / _RECORD).read_bytes())["files"]
        if was_captured and not (locations.store.exists() and locations.store.stat().st_size):
            hint = "Restore it from a backup, or start again after `pando remove`."
            raise Refusal("store-unavailable", f"The store {locations.store} is missing or empty.", hint)


def start_afresh(locations: Locations) -> None:
    with changing(locations.folder):
        locations.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    note_checkout(locations, ())


def _stamps(checkout: Path, paths: Iterable[str]) -> dict[str, list[int]]:
    stamps = {}
    for path in paths:
        with contextlib.suppress(OSError):
            status = (checkout / path).lstat()
            stamps[path] = [status.st_size, status.st_mtime_ns]
    return stamps
