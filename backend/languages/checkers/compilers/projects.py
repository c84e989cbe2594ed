"""The folders in which a build tool is run."""

from collections.abc import Callable, Collection, Iterable

from pando.backend.languages.interface import Program
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within


def files_named(program: Program, *names: str) -> list[Entry]:
    return [entry for entry in program.manifest if entry.kind == "file" and entry.name in names]


def outermost(entries: Collection[Entry], holds_others: Callable[[Entry], bool] = lambda _: True) -> list[Entry]:
    """Less those that lie below another that `holds_others`, as the members of a workspace do."""
    holders = {entry.folder for entry in entries if holds_others(entry)}
    return [entry for entry in entries if not _is_below(entry.folder, holders)]


def _is_below(folder: str, others: Iterable[str]) -> bool:
    return any(folder != other and is_within(folder, other) for other in others)


def affected(program: Program, settings: Iterable[Entry], changed: Collection[str]) -> list[Entry]:
    """The settings of the projects that hold a changed path, or that name a folder outside their own."""
    return [
        entry
        for entry in settings
        if any(is_within(path, entry.folder) for path in changed) or b"../" in program.content(entry)
    ]
