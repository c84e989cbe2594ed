"""Verifying what lies beside the store: forks' folders, copies of dependencies, and attached files.

A fork's files may differ from its head, since those are drafts, and a folder or a copy that is gone is made anew. What
nothing would mend is a way from one of them into the checkout, through which a job could write there.
"""

import contextlib
import os
import stat
from dataclasses import replace
from pathlib import Path

from pando.backend.maintenance.findings import Findings
from pando.backend.pano.files import file_key
from pando.backend.sibling.dot_pando import STAGE, UNSETTLED, dot_pando_root
from pando.backend.sibling.placement import Placement
from pando.backend.sibling.update import SHOWN_SETTING
from pando.backend.store.database import StoreDatabase
from pando.backend.store.forks import ForkSettings
from pando.backend.workspace.folder_copies import walk
from pando.backend.workspace.generations import Generations
from pando.backend.workspace.locations import Locations


def check_forks(database: StoreDatabase, findings: Findings, locations: Locations) -> None:
    for name in database.column("SELECT name FROM heads"):
        fork = replace(locations, fork=name)
        if not (Placement.is_recorded(fork) and (folder := Placement(fork).files())):
            continue
        findings.count("folder")
        shown, *_ = ForkSettings(database, name).setting(SHOWN_SETTING) or [None]
        if shown and not database.value("SELECT 1 FROM snapshots WHERE id = ?", shown):
            findings.add("folders", f"The folder of fork {name} stands on snapshot {shown}, which is missing.")
        for path in walk(folder):
            if _is_the_checkouts(path, folder, locations.checkout):
                findings.add("folders", f"{path} and the checkout's file are one. Replace it with a copy.")


def check_dependencies(database: StoreDatabase, findings: Findings, locations: Locations) -> None:
    generations = Generations(locations, database)
    for number in filter(None, database.column("SELECT DISTINCT dependency_generation FROM snapshots")):
        with findings.reading("dependencies", f"The record of generation {number}"):
            generations[number]
        if not (copy := locations.folder / "dependencies" / str(number)).is_dir():
            continue
        findings.count("generation")
        for path in walk(copy):
            if _is_the_checkouts(path, copy, locations.checkout) or _leads_into(path, locations.checkout, copy):
                findings.add("dependencies", f"{path} leads to the checkout. Delete {copy}, and it is made anew.")


def check_staged_files(database: StoreDatabase, findings: Findings, locations: Locations) -> None:
    for name, size in database.rows("SELECT name, size FROM staged"):
        places = [dot_pando_root(locations) / folder / name for folder in (STAGE, UNSETTLED)]
        _check_size(findings, places, size, f"The staged file {name}")


def check_files_of_docs(board: StoreDatabase, findings: Findings, home: Path) -> None:
    statement = "SELECT id, doc_id, filename, size, folder, storage = 'local' FROM files WHERE doc_id IS NOT NULL"
    rows = board.rows(statement)
    for file_id, doc_id, name, size, folder, is_local in rows:
        if is_local:
            _check_size(findings, [home / file_key(folder, file_id)], size, f"The file {name} of doc {doc_id}")
    if not all(is_local for *_, is_local in rows):
        findings.report.gaps.append("The Pano's files in S3 were not checked.")


def _check_size(findings: Findings, places: list[Path], size: int, subject: str) -> None:
    findings.count("attachment")
    if not any(path.is_file() and path.stat().st_size == size for path in places):
        findings.add("attachments", f"{subject} is damaged or missing.")


def _is_the_checkouts(path: Path, root: Path, checkout: Path) -> bool:
    with contextlib.suppress(OSError):
        status = path.lstat()
        if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
            return os.path.samestat(status, (checkout / path.relative_to(root)).lstat())
    return False


def _leads_into(link: Path, checkout: Path, copy: Path) -> bool:
    if not link.is_symlink():
        return False
    target = Path(os.path.normpath(link.parent / os.readlink(link)))
    return target.is_relative_to(checkout) and not target.is_relative_to(copy)
