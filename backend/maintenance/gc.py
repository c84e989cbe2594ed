"""Freeing what can be made again. No snapshot, draft or review is touched."""

import contextlib
import time
from collections.abc import Collection
from pathlib import Path

from pando.backend.checkout.new_base import checkout_generation
from pando.backend.jobs.confinement.service import Confinement
from pando.backend.jobs.language_servers import LanguageServers
from pando.backend.jobs.service import Jobs
from pando.backend.maintenance.disk_usage import delete, freeable_bytes
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import FRESH_OUTPUT_SECONDS, PAGE_SIZE
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.maintenance import Collected
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import printable
from pando.backend.review.checkers.runner import CheckerRunner
from pando.backend.review.omitted_files import only_copies
from pando.backend.review.reviews import Reviews
from pando.backend.sibling.old_dependencies import old_dependencies_except
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.tree import Tree
from pando.backend.store.lineage import tips
from pando.backend.workspace.draft_copies import delete_old_copies
from pando.backend.workspace.index.trigrams import TextIndex
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace


def collect(workspace: Workspace) -> Collected:
    """Files go first and the store is compacted last, since compacting takes room."""
    locations, jobs = workspace.locations, workspace.service(Jobs)
    freed = {"jobOutput": delete(_job_output(locations, FRESH_OUTPUT_SECONDS, jobs.all_running_ids))}
    freed |= {"caches": freeable_bytes(_text_index(locations)), "dependencies": 0, "derivedOutput": 0}
    workspace.service(TextIndex).clear()
    with workspace.service(CheckerRunner).idle_folders() as folders:
        freed["caches"] += delete(folders)
    with workspace.service(LanguageServers).idle_folders() as folders:
        freed["caches"] += delete(folders)
    derived, skipped = list[str](), list[str]()
    try:
        with contextlib.ExitStack() as holding:
            # While a sibling is held no job begins there, and no install is recorded.
            forks = [workspace.on_fork(name) for name in workspace.store.forks.names()]
            sites = [holding.enter_context(fork.service(Sibling).extras.held()) for fork in forks]
            for fork in forks:
                holding.enter_context(fork.writing)
            if jobs.all_running_ids:
                raise Refusal("in-use", "A job is running.", "Wait for it to end.")
            freed["caches"] += delete(workspace.service(Confinement).kept_files())
            freed["dependencies"] = _free_dependencies(workspace, [site.files for site in sites])
            for fork, site in zip(forks, sites, strict=True):
                paths, tree = fork.service(Sibling).derived_output(), Tree(site.files)
                spared = {each for path in only_copies(fork) for each in (*folders_of(path), path)}
                paths = [path for path in paths if path not in spared]
                for path in paths:
                    tree.touch(path)
                freed["derivedOutput"] += delete(site.files / path for path in paths)
                site.announce(tree)
                derived += paths if fork.fork == MAIN else [f"../{site.path.name}/{path}" for path in paths]
    except Refusal as refusal:
        skipped.append(f"Dependencies and derived output were left. {refusal.message}")
    try:
        freed["caches"] += _compact_store(workspace)
    except Refusal as refusal:
        skipped.append(f"The store was not compacted. {refusal.message}")
    listed = [printable(path) for path in derived[:PAGE_SIZE]]
    return Collected(freed, listed, len(derived), skipped)


def collect_closed(locations: Locations) -> dict[str, int]:
    """What can be freed without the store, for a disk so full that it does not open. Nobody may have it open."""
    return {
        "jobOutput": delete(_job_output(locations, 0, ())),
        "caches": delete(
            [*_text_index(locations), *locations.folder.glob("checkers"), *locations.folder.glob("servers")]
        ),
        "dependencies": delete(locations.folder.glob("dependencies/*.partial")),
    }


def _text_index(locations: Locations) -> list[Path]:
    return list(locations.folder.glob("text-index.sqlite*"))


def _job_output(locations: Locations, older_than_seconds: float, running: Collection[str]) -> list[Path]:
    old, limit = [], time.time() - older_than_seconds
    for folder in locations.folder.glob("jobs/output/*"):
        with contextlib.suppress(OSError):
            if folder.name not in running and all(each.stat().st_mtime < limit for each in (folder, *folder.iterdir())):
                old.append(folder)
    return old


def _heads(workspace: Workspace) -> set[SnapshotId]:
    return set(filter(None, map(workspace.store.history.head, workspace.store.forks.names())))


def _free_dependencies(workspace: Workspace, siblings: list[Path]) -> int:
    """Those stay on which work may go on: of each head, of each branch's tip, of open reviews, and of their bases."""
    staged = [review.staged for review in workspace.service(Reviews).newest(-1, state="open")]
    snapshots = [
        *tips(workspace.store.database, workspace.store.history.next_id, -1),
        *map(
            workspace.snapshot,
            (*_heads(workspace), workspace.store.history.base_id, *(each.snapshot_id for each in staged)),
        ),
    ]
    used = {snapshot.dependency_generation for snapshot in snapshots}
    for base_id in {snapshot.base_id for snapshot in snapshots}:
        used |= {workspace.snapshot(base_id).dependency_generation, checkout_generation(workspace, base_id)}
    with workspace.dependencies.giving_up_all_but(used) as folders:
        return delete([*(old for each in siblings for old in old_dependencies_except(each, used)), *folders])


def _compact_store(workspace: Workspace) -> int:
    database, folder = workspace.store.database, workspace.locations.folder
    before = freeable_bytes(folder.glob(f"{database.path.name}*"))
    with workspace.writing:
        manifests = [workspace.view(head).manifest for head in _heads(workspace)]
        workspace.store.facts.keep_only(
            {(each.document_id, manifest.epoch_of(each.document_id)) for manifest in manifests for each in manifest}
        )
    delete_old_copies(workspace)
    database.compact()
    return max(before - freeable_bytes(folder.glob(f"{database.path.name}*")), 0)
