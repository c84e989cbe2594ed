"""Planning moves to a path, of which whatever is missing is made."""

import posixpath

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.entry_names import destination
from pando.backend.edits.planners.move_entry import plan_move_entry
from pando.backend.edits.planners.move_symbol import plan_move_symbol
from pando.backend.edits.planners.new_file import plan_new_file
from pando.backend.edits.planners.write_entry import create_directory
from pando.backend.model.refusal import invalid


def plan_entry_to_path(candidate: Candidate, document_id: int, path: str) -> None:
    """A path that names a folder, or ends in a slash, means into that folder."""
    entry, there = candidate.view.entry(document_id), candidate.view.manifest.by_path.get(path)
    if not path or path.endswith("/") or (there and there.kind == "directory" and there != entry):
        path = posixpath.join(path, entry.name)
    plan_move_entry(candidate, document_id, *with_folders_made(candidate, path))


def plan_symbol_to_path(candidate: Candidate, symbol_id: int, path: str) -> None:
    """A file that is not there is made."""
    if path not in candidate.view.manifest.by_path:
        created = plan_new_file(candidate, *with_folders_made(candidate, path), "", 0o644, None)
        path = created.path
        candidate.summaries.pop()
    plan_move_symbol(candidate, symbol_id, candidate.view.manifest.by_path[path].document_id)


def with_folders_made(candidate: Candidate, path: str) -> tuple[str, str]:
    """The folder's ID and the name, for a path from the project's root. Missing folders are made."""
    if path.startswith("/"):
        raise invalid(f"{path} is an absolute path.", "Give a path from the project's root.")
    *folders, name = path.removeprefix("./").split("/")
    parent_id, reached = "root", ""
    for folder in folders:
        reached = posixpath.join(reached, folder)
        entry = candidate.view.manifest.by_path.get(reached)
        entry = entry or create_directory(candidate, destination(candidate.view, parent_id, folder), None)
        parent_id = str(entry.document_id)
    return parent_id, name
