"""The code that Pando's check does not judge, and which of it a change or a symbol concerns.

A change is `checked` only if `unjudged_by` finds nothing. With `App.astro` importing `total` from `cart.ts`:

    edit the body of `total`         nothing
    give `total` another parameter   App.astro, which may use what changed
    edit App.astro, or main.rb         that file
"""

import functools
import re
import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from pando.backend.languages.capabilities.unjudged import UnjudgedCode, UnjudgedFile, any_word
from pando.backend.languages.code_files import Code, code_by_suffix, code_in
from pando.backend.languages.interface import Language
from pando.backend.languages.registry import LISTINGS
from pando.backend.model.cache import Cache
from pando.backend.model.content import decode_text
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import VersionId
from pando.backend.model.manifest import Entry, Manifest
from pando.backend.workspace.ignored_source import IgnoredSource
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


class _Kinds:
    """What code each unmanaged file holds."""

    def __init__(self, _: Workspace) -> None:
        self._versions: Cache[tuple[VersionId, str], tuple[Code | None]] = Cache(250_000)
        self._manifests: weakref.WeakKeyDictionary[Manifest, list[tuple[Entry, Code]]] = weakref.WeakKeyDictionary()

    def of(self, view: View, entry: Entry) -> Code | None:
        if entry.kind != "file" or entry.language:
            return None
        key = (entry.version_id, entry.name)
        known = self._versions.get(key) or self._versions.put(key, (code_in(entry.name, lambda: view.content(entry)),))
        return known[0]

    def with_families(self, view: View) -> list[tuple[Entry, Code]]:
        if (found := self._manifests.get(view.manifest)) is None:
            found = [(entry, code) for entry in view.manifest if (code := self.of(view, entry)) and code.family]
            self._manifests[view.manifest] = found
        return found


def unjudged_by(before: View, after: View, respelled: Collection[str] = ()) -> dict[str, str]:
    """By path, why each file that a change concerns was not judged. The changed ones come first.

    If the change is a checked rename and no more, `respelled` are the old and new names.
    """
    found: dict[str, str] = {}
    for old, new in after.manifest.changes_since(before.manifest):
        if old and new and (old.path, old.version_id) == (new.path, new.version_id):
            continue
        reasons = ((new and _why_unjudged(after, new)), (old and _why_unjudged(before, old)))
        if reason := reasons[0] or reasons[1] or (_why_unread(after, new) if new else _why_unread(before, old)):
            found[new.path if new else old.path if old else ""] = reason
    for language in languages_concerned(before, after):
        found |= {path: reason for path, reason in language.unjudged(before, after).items() if path not in found}
        if language.offers(UnjudgedCode):
            following, files = language.capability(UnjudgedCode), possible_users(after, language)
            if before.generation != after.generation:
                affected = [file for file in files if file.code.family != "template"]
            else:
                affected = following.affected(before, after, files) if files else []
            if respelled and affected and not _any_spells(respelled, files, affected):
                affected = []
            for file in affected:
                found.setdefault(file.entry.path, f"It may use what changed. {why_unfollowed(file)}")
            for path in _ignored_and_newly_used(before, after, following):
                found.setdefault(path, "The change uses it, and it is in .pandoignore or withheld.")
            found |= following.given_up(before, after)
    return found


def possible_users(view: View, language: Language) -> list[UnjudgedFile]:
    """The unjudged files, ignored ones included, of a kind that can use this language's modules."""
    if not language.offers(UnjudgedCode):
        return []
    files = [
        UnjudgedFile(entry, code, (entry.version_id, entry.path), functools.partial(_text, view, entry))
        for entry, code in view.workspace.service(_Kinds).with_families(view)
    ]
    for entry, reason in _unread(view, language).items():
        if code := code_by_suffix(f"{entry.name}.{entry.language}"):
            key, read = (entry.version_id, entry.path), functools.partial(_text, view, entry)
            files.append(UnjudgedFile(entry, code, key, read, reason=reason))
    files += view.workspace.service(IgnoredSource).files(view)
    families = language.capability(UnjudgedCode).families
    return [file for file in files if file.code.family in families]


def unmanaged_code(view: View, entries: Iterable[Entry]) -> list[Entry]:
    """Those that hold code of no language of Pando's, or that their language cannot read."""
    kinds, languages = view.workspace.service(_Kinds), view.workspace.languages.used_in(view.manifest)
    unread = {entry for language in languages for entry in _unread(view, language)}
    return [entry for entry in entries if entry in unread or (not entry.opaque_reason and kinds.of(view, entry))]


def _why_unread(view: View, entry: Entry | None) -> str | None:
    return _unread(view, view.workspace.languages[entry.language]).get(entry) if entry and entry.language else None


def _unread(view: View, language: Language) -> dict[Entry, str]:
    found = language.capability(UnjudgedCode).unread(view) if language.offers(UnjudgedCode) else {}
    return {view.manifest.entries[document_id]: reason for document_id, reason in found.items()}


def why_unfollowed(file: UnjudgedFile) -> str:
    if file.is_ignored:
        return "It is in .pandoignore."
    return file.reason or file.entry.opaque_reason or f"Pando does not check {file.code.title}."


def without_ignored_imports(view: View, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Less what a checker says only because it cannot see a file in `.pandoignore`. The project's own tools can."""
    ignored = set(view.workspace.service(IgnoredSource).paths(view)) if diagnostics else None
    if not ignored:
        return list(diagnostics)
    by_path = defaultdict(list)
    for diagnostic in diagnostics:
        by_path[diagnostic.path].append(diagnostic)
    false = set[Diagnostic]()
    for language in view.workspace.languages.used_in(view.manifest):
        for entry in filter(None, map(view.manifest.by_path.get, by_path)) if language.offers(UnjudgedCode) else ():
            following = language.capability(UnjudgedCode)
            if imports := following.ignored_imports(view, entry, ignored):
                false.update(each for each in by_path[entry.path] if following.follows_from(each, imports))
    return [each for each in diagnostics if each not in false]


def _why_unjudged(view: View, entry: Entry) -> str | None:
    if entry.language:
        is_checked = view.workspace.languages.is_semantic(entry.language)
        return None if is_checked else f"Only the syntax of {LISTINGS[entry.language].title} is checked."
    code = view.workspace.service(_Kinds).of(view, entry)
    return (entry.opaque_reason or f"Pando does not check {code.title}.") if code else None


def _any_spells(names: Collection[str], files: list[UnjudgedFile], affected: list[UnjudgedFile]) -> bool:
    """A component's users count too, though they import no module. They write its property `maxSize` as `max-size`."""
    spelled = any_word({*names, *(re.sub(r"\B[A-Z]", lambda match: f"-{match[0].lower()}", each) for each in names)})
    return any(re.search(spelled, file.read()) for file in files if file in affected or not file.is_ignored)


def _ignored_and_newly_used(before: View, after: View, following: UnjudgedCode) -> Iterator[str]:
    """The ignored files that new lines import, or whose imported names they spell."""
    ignored = set(after.workspace.service(IgnoredSource).paths(after))
    for old, new in after.manifest.changes_since(before.manifest) if ignored else ():
        if new and new.language and (imports := following.ignored_imports(after, new, ignored)):
            known = set(_text(before, old).split("\n")) if old else set()
            added = {at: line for at, line in enumerate(_text(after, new).split("\n"), 1) if line not in known}
            words = {"*", *re.findall(r"[\w$]+", "\n".join(added.values()))}
            yield from (each.path for each in imports if each.names & words or added.keys() & each.lines)


def _text(view: View, entry: Entry) -> str:
    return decode_text(view.content(entry))
