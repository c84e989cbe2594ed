"""Which languages a change concerns, and where Pando knows structure only."""

from collections.abc import Iterable

from pando.backend.languages.interface import Language
from pando.backend.languages.registry import LISTINGS
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Source
from pando.backend.workspace.view import View


def languages_concerned(before: View, after: View) -> list[Language]:
    """Source concerns its own language alone. Any other file, and the dependencies, may concern whichever checks."""
    names = before.manifest.languages | after.manifest.languages
    if len({LISTINGS[name].module for name in names}) > 1 and before.generation == after.generation:
        changed = {entry.language for entry in _changed(before, after)}
        names = frozenset(name for name in names if name in changed or (None in changed and LISTINGS[name].semantic))
    return list(dict.fromkeys(after.workspace.languages[name] for name in sorted(names)))


def structure_only(entries: Iterable[Entry]) -> str:
    """The titles of these entries' languages whose references are unknown; empty if there is none."""
    listings = (LISTINGS[name] for name in {entry.language for entry in entries} if name)
    return ", ".join(sorted(listing.title for listing in listings if not listing.semantic))


def unfollowed(entries: Iterable[Entry]) -> str | None:
    """What to say of an answer about references that was sought in these entries, if it may lack some."""
    titles = structure_only(entries)
    return (
        f"References in {titles} are not known, so none is included. Search for the name instead." if titles else None
    )


def levels() -> list[str]:
    """What Pando knows of each language, in a line for each level."""
    told = {True: "Structure, references and checked edits", False: "Structure only, so edits are unchecked"}
    titles = {key: [each.title for each in LISTINGS.values() if each.semantic == key] for key in told}
    return [f"{level}: {', '.join(titles[key])}." for key, level in told.items()]


def require_references(source: Source) -> None:
    if not (listing := LISTINGS[source.language]).semantic:
        raise Refusal(
            "incomplete-coverage",
            f"Pando knows the structure of {listing.title}, but not what its names refer to.",
            'Search for the name instead: with grep, or with browse-code, select "nodes" and where.name.',
        )


def _changed(before: View, after: View) -> list[Entry]:
    changes = after.manifest.changes_since(before.manifest)
    return [entry for pair in changes for entry in pair if entry and entry.kind != "directory"]
