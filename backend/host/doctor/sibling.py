"""Which mode the sibling has, and why."""

import tempfile
from pathlib import Path

from pando.backend.host.client import HostClient
from pando.backend.host.doctor.finding import Finding
from pando.backend.model.replies.jobs import SiblingState
from pando.backend.sibling.extras import drift_message
from pando.backend.sibling.fuse.control import why_mounting_fails
from pando.backend.sibling.setup import FUSE_CURE, refuse_if_forced, wanted_mode
from pando.backend.workspace.locations import Locations

_MODES = {"fuse": "fuse mode (a mount)", "folder": "folder mode (a real folder)"}


def check(locations: Locations) -> Finding:
    if not locations.store.exists():
        return _predict(locations)
    with HostClient(locations) as client:
        sibling = client.ask("sibling", SiblingState)
    summary = f"{sibling.path}, in {_MODES[sibling.mode]}"
    problems = []
    if reason := sibling.why_unmounted:
        problems.append((f"It is not mounted: {reason}.", FUSE_CURE))
    if reason := sibling.why_elsewhere:
        problems.append(
            (f"It is not beside the checkout: {reason}.", "Make that path free and writable, then run `pando stop`.")
        )
    if locks := sibling.differing_lock_files:
        problems.append((drift_message(locks), "Run `pando allow network on`, and your package manager in a job."))
    if not problems:
        return Finding("ok", summary)
    return Finding("limited", summary, " ".join(cure for _, cure in problems), tuple(dict(problems)))


def _predict(locations: Locations) -> Finding:
    mode = wanted_mode(locations)
    with tempfile.TemporaryDirectory() as scratch:
        reason = None if mode == "folder" else why_mounting_fails(Path(scratch))
    if reason:
        refuse_if_forced(mode, reason)
        return Finding("limited", f"It will be in {_MODES['folder']}: {reason}.", FUSE_CURE)
    return Finding("ok", f"It will be in {_MODES['folder' if mode == 'folder' else 'fuse']}.")
