"""Which languages a change concerns, and where Pando knows structure only."""

from collections.abc import Iterable

from pando.backend.languages.interface import Language
from pando.backend.languages.registry import LISTINGS
from pando.backend.languages.served.installed import Missing
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Source
from pando.backend.workspace.view import View


def languages_concerned(before: View, after: View) -> list[Language]:
    """Source concerns its own family alone. Any other file, and the dependencies, may concern whichever checks."""
    names, languages = before.manifest.languages | after.manifest.languages, after.workspace.languages
    if len({LISTINGS[name].family for name in names}) > 1 and before.generation == after.generation:
        changed = {LISTINGS[entry.language].family if entry.language else None for entry in _changed(before, after)}
        names = frozenset(
            name
            for name in names
            if LISTINGS[name].family in changed or (None in changed and languages.is_semantic(name))
        )
    return list(dict.fromkeys(languages[name] for name in sorted(names)))


def structure_only(view: View, entries: Iterable[Entry]) -> str:
    """The titles of these entries' languages whose references are unknown; empty if there is none."""
    names = {entry.language for entry in entries if entry.language}
    return ", ".join(sorted(LISTINGS[name].title for name in names if not view.workspace.languages.is_semantic(name)))


def unfollowed(view: View, entries: Iterable[Entry]) -> str | None:
    """What to say of an answer about references that was sought in these entries, if it may lack some."""
    titles = structure_only(view, entries)
    return (
        f"References in {titles} are not known, so none is included. Search for the name instead." if titles else None
    )


def levels() -> list[str]:
    """What Pando knows of each language, in a line for each level."""
    told = {
        (True, False): "Structure, references and checked edits",
        (False, True): "With their language server, references, checked edits and rename; without it, structure only",
        (False, False): "Structure only, so edits are unchecked",
    }
    titles = {
        key: [each.title for each in LISTINGS.values() if (each.semantic, bool(each.server)) == key] for key in told
    }
    return [f"{level}: {', '.join(titles[key])}." for key, level in told.items()]


def require_references(view: View, source: Source) -> None:
    if not view.workspace.languages.is_semantic(source.language):
        hint = 'Search for the name instead: with grep, or with browse-code, select "nodes" and where.name.'
        if isinstance(server := view.workspace.languages.server_of(source.language), Missing):
            hint += f" A language server would tell, but {server.reason}: see `pando doctor`."
        message = f"Pando knows the structure of {LISTINGS[source.language].title}, but not what its names refer to."
        raise Refusal("incomplete-coverage", message, hint)


def _changed(before: View, after: View) -> list[Entry]:
    changes = after.manifest.changes_since(before.manifest)
    return [entry for pair in changes for entry in pair if entry and entry.kind != "directory"]
