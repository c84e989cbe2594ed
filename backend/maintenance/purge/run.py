"""A purge, from start to end. Nobody may have the workspace open, so no memory holds what is purged.

Copies and quotations elsewhere go first, since the files themselves tell what to look for. Then the store is rewritten
in one transaction, and only then do the files leave the forks' folders, where they would seem deleted by hand. So a
purge that is cut short before that transaction can be made again, and after it the next host finishes the work.
"""

import contextlib
import itertools
import os
import subprocess
from collections.abc import Collection
from datetime import UTC, datetime

from pando.backend.checkout.journal import has_journal
from pando.backend.maintenance.purge import files
from pando.backend.maintenance.purge.git import purge_git
from pando.backend.maintenance.purge.history import purge_drafts, purge_reviews, purge_snapshots
from pando.backend.maintenance.purge.plan import Plan, plan_purge, stored_contents
from pando.backend.maintenance.purge.quotes import Quotes
from pando.backend.maintenance.purge.records import purge_records
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.maintenance import Purged
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip, printable
from pando.backend.pano.database import board_file
from pando.backend.store.database import StoreDatabase
from pando.backend.store.read_only import ReadOnlyDatabase
from pando.backend.store.store import Store
from pando.backend.workspace.locations import Locations, changing

# The paths of a purge that has rewritten the store and has not ended. They are in hex, since a path need not be text.
_UNFINISHED = "unfinished-purge"


def preview(locations: Locations, paths: Collection[str]) -> Purged:
    """A host may be running."""
    with contextlib.closing(ReadOnlyDatabase(locations.store)) as database:
        return _report(plan_purge(database, _checked(paths)), [])


def purge(locations: Locations, paths: Collection[str]) -> Purged:
    store = Store(locations.store)
    with contextlib.closing(store.database) as database, changing(locations.folder):
        if has_journal(database):
            raise Refusal("in-use", "An approval was cut short.", "Run `pando status`, which mends that. Then purge.")
        plan, folders = plan_purge(database, _checked(paths)), files.project_folders(locations)
        stored = list(stored_contents(database, plan, purged=True))
        known = {*plan.names, *(path for path, _ in stored), *store.withheld.paths(), *store.withheld.decisions()}
        for path in paths:
            is_on_disk = any(os.path.lexists(folder / path) for folder in folders)
            if not is_on_disk and not any(is_within(each, path) for each in known):
                raise Refusal("not-found", f"The workspace has never held {clip(path, 200)!r}.", "Check the path.")
        contents = {content for _, content in stored}
        contents.update(content for folder in folders for content in files.contents_in(folder, plan))
        quotes, unique = _quotes(store, plan, contents)
        quoting = [file for folder in folders for file in files.purge_build_output(folder, plan, quotes)]
        files.purge_data_folder(locations, quotes)
        try:
            purge_git(locations, folders, plan, contents, unique)
        except subprocess.SubprocessError as error:
            hint = "Check that the disk has room. If a fork's .git is damaged, delete it. Then purge again."
            raise Refusal("git-failed", f"The git objects could not be purged: {error}", hint) from error
        _purge_store(store, plan, quotes)
        try:
            with changing(locations.folder):
                finish_purge(locations, database)
        except Refusal as refusal:
            refusal.message = f"History is rewritten, but traces of the files remain. {refusal.message}"
            refusal.hint += " Then purge again."
            raise
        quoting += files.handed_over_files(locations, board_file(locations.home), quotes)
        return _report(plan, [str(file) for file in quoting])


def finish_purge(locations: Locations, database: StoreDatabase) -> None:
    """All that follows the store's transaction, if it is still to do. No fork's folder may be open. Raises OSError."""
    if (paths := database.setting(_UNFINISHED)) is not None:
        for folder in files.project_folders(locations):
            files.erase_purged(folder, [os.fsdecode(bytes.fromhex(path)) for path in paths])
        database.set_setting(_UNFINISHED, [])
        database.rebuild()
        database.set_setting(_UNFINISHED, None)


def _checked(paths: Collection[str]) -> Collection[str]:
    for path in paths:
        if "\0" in path or not {"", ".", "..", ".git"}.isdisjoint(path.split("/")):
            raise invalid(f"{clip(path, 200)!r} is no file or folder in the project.", "`pando remove` deletes it all.")
    return paths


def _quotes(store: Store, plan: Plan, contents: set[bytes]) -> tuple[Quotes, set[bytes]]:
    """With those of the contents that no other file has had."""
    unique = set(contents)

    def noted(content: bytes) -> bytes:
        unique.discard(content)
        return content

    # Drafts are left out, since an agent may have copied a secret into one.
    versions = (noted(content) for path, content in stored_contents(store.database, plan, purged=False) if not path)
    names = (*plan.other_paths, *plan.names, *plan.paths, *store.agents.names(-1), *store.forks.names())
    return Quotes(contents, itertools.chain(versions, map(os.fsencode, names))), unique


def _purge_store(store: Store, plan: Plan, quotes: Quotes) -> None:
    database, now = store.database, datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    with database.transaction():
        purge_snapshots(database, plan)
        purge_drafts(database, plan)
        purge_reviews(database, plan, now)
        purge_records(database, plan, quotes)
        files.purge_late_saves(database, store.forks.names(), plan)
        for path in plan.paths:
            store.withheld.decide(path, "purged")
        store.withheld.set_paths(store.withheld.paths() | dict.fromkeys(plan.paths, "purged"))
        named = clip(printable(", ".join(sorted(plan.paths))), 300)
        store.agents.tell_others(PERSON, "purged", f"The person purged {named} from every snapshot and review.")
        earlier = database.setting(_UNFINISHED) or []
        database.set_setting(_UNFINISHED, [*earlier, *(os.fsencode(path).hex() for path in plan.paths)])


def _report(plan: Plan, quoting: list[str]) -> Purged:
    paths, copies = (sorted(map(printable, each)) for each in (plan.paths | plan.names, plan.copies))
    return Purged(paths, plan.version_count, copies, sorted(map(printable, quoting)))
