"""Refusing what would break source in `.pandoignore`, which no edit can repair. The refusal quotes none of it."""

from collections.abc import Iterable

from pando.backend.edits.candidate import Candidate
from pando.backend.languages.capabilities.unjudged import UnjudgedCode, UnjudgedFile
from pando.backend.languages.interface import Language
from pando.backend.model.facts import Symbol
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import printable
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.unjudged import possible_users
from pando.backend.workspace.view import View


def refuse_ignored_users(candidate: Candidate, symbol: Symbol, *, under_aliases: bool = True) -> None:
    """Call it before the symbol is changed. A use under an alias outlasts a rename or a move, but nothing else."""
    view = candidate.view
    language = view.language(symbol.source)
    if candidate.checked and (files := _ignored(view, language)):
        users = language.capability(UnjudgedCode).uses(view, symbol, files, under_aliases=under_aliases)
        _refuse(users, f"may use `{symbol.name}`")


def refuse_ignored_importers(before: View, after: View) -> None:
    """Of the files that were moved or deleted."""
    changes = after.manifest.changes_since(before.manifest)
    gone = [old for old, _ in changes if old and old.kind == "file" and old.path not in after.manifest.by_path]
    for language in languages_concerned(before, after) if gone else ():
        if files := _ignored(before, language):
            following = language.capability(UnjudgedCode)
            for entry in gone if following.importers(before, gone, files) else ():
                # `./a` still leads there after `a.ts` has become `a/index.ts`.
                moved = after.manifest.entries.get(entry.document_id)
                still = following.importers(after, [moved], files) if moved else []
                lost = [file for file in following.importers(before, [entry], files) if file not in still]
                _refuse(lost, f"imports {entry.path}")


def _ignored(view: View, language: Language) -> list[UnjudgedFile]:
    return [file for file in possible_users(view, language) if file.is_ignored]


def _refuse(users: Iterable[UnjudgedFile], use: str) -> None:
    if paths := [printable(file.entry.path) for file in users]:
        raise Refusal(
            "incomplete-coverage",
            f"{paths[0]} {use}, and cannot be changed with it, since it is in .pandoignore.",
            "Keep what it uses, or ask the person to update it and make the change with compilerCheck false.",
            details={"ignoredPaths": paths[:PAGE_SIZE], "ignoredPathCount": len(paths)},
        )
