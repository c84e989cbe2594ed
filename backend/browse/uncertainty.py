"""Where a symbol may be used although no relationship says so. Any such place makes an answer `partial`."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from pando.backend.languages.capabilities.unjudged import UnjudgedCode, UnjudgedFile
from pando.backend.model.cache import ServiceCache
from pando.backend.model.content import decode_text
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import SnapshotId, SymbolId
from pando.backend.model.limits import MAX_UNCERTAIN_SYMBOLS, PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.code import UncertainUse
from pando.backend.model.text import clip, counted, line_excerpt, printable
from pando.backend.workspace.unjudged import possible_users, why_unfollowed
from pando.backend.workspace.view import View


@dataclass(frozen=True, slots=True)
class UncertainPlace:
    """One in a file of `.pandoignore` has no `line`."""

    entry: Entry
    line: int | None
    reason: str

    def reported(self, view: View) -> UncertainUse:
        use = UncertainUse(printable(self.entry.path), clip(printable(self.reason), 160))
        if self.line:
            lines = re.split(r"\r\n?|\n", decode_text(view.content(self.entry)), maxsplit=self.line)
            text = "".join(lines[self.line - 1 : self.line]).encode(errors="replace")
            use.line, use.preview = self.line, line_excerpt(text, 0, 0)
        return use


@dataclass(frozen=True)
class Uncertainty:
    """`gap` says why there may be more `places`."""

    places: tuple[UncertainPlace, ...] = ()
    gap: str | None = None

    @property
    def reason(self) -> str | None:
        if not self.places:
            return self.gap
        first = self.places[0]
        where = printable(first.entry.path) + (f":{first.line}" if first.line else "")
        return (
            f"There may be more uses, at {counted(len(self.places), 'place')} that Pando cannot follow, first {where}."
        )

    def listed(self, view: View, most: int = PAGE_SIZE) -> list[UncertainUse]:
        return [place.reported(view) for place in self.places[:most]]


class _Known(ServiceCache[tuple[SnapshotId, SymbolId, tuple[object, ...]], list[UncertainPlace]]):
    """So that only the first page of an answer pays for the search."""

    CAPACITY = 100_000


def uncertain_uses(
    view: View,
    symbols: Collection[Symbol],
    check: Callable[[], None] = lambda: None,
    admits: Callable[[Entry], bool] = lambda _: True,
) -> Uncertainty:
    """`check` may raise, to end a long wait. Only the places in files that the caller `admits` count."""
    searched, gap = list(symbols)[:MAX_UNCERTAIN_SYMBOLS], None
    if len(symbols) > len(searched):
        gap = f"Uses that Pando cannot follow were sought for only {len(searched)} of the symbols."
    languages = {view.language(symbol.source) for symbol in searched}
    found: dict[tuple[str, int], UncertainPlace] = {}
    try:
        files = {language: possible_users(view, language) for language in languages}
        for symbol in searched:
            check()
            for place in _places(view, symbol, files[view.language(symbol.source)]):
                found.setdefault((place.entry.path, place.line or 0), place)
    except Refusal as refusal:
        # Stored relationships need no compiler, so they are still worth having.
        if not refusal.code.startswith("compiler-"):
            raise
        gap = f"Uses that Pando cannot follow were not sought. {refusal.message}"
    return Uncertainty(tuple(found[key] for key in sorted(found) if admits(found[key].entry)), gap)


def unfollowed_files(view: View, admits: Callable[[Entry], bool]) -> Uncertainty:
    """For a question about no symbol in particular: the files that import the project's modules and have no facts."""
    places = {}
    for language in view.workspace.languages.used_in(view.manifest):
        if files := [file for file in possible_users(view, language) if admits(file.entry)]:
            for file in language.capability(UnjudgedCode).importers(view, view.manifest.managed, files):
                line = None if file.is_ignored else 1
                places[file.entry.path] = UncertainPlace(file.entry, line, why_unfollowed(file))
    return Uncertainty(tuple(places[path] for path in sorted(places)))


def _places(view: View, symbol: Symbol, files: list[UnjudgedFile]) -> list[UncertainPlace]:
    known = view.workspace.service(_Known)
    key = (view.snapshot_id, symbol.id, tuple(file.key for file in files if file.is_ignored))
    if (places := known.get(key)) is None:
        places = list(_search(view, symbol, files))
        known.put(key, places, len(places) + len(key[2]) + 1)
    return places


def _search(view: View, symbol: Symbol, files: list[UnjudgedFile]) -> Iterator[UncertainPlace]:
    language = view.language(symbol.source)
    uses = language.capability(UnjudgedCode).uses(view, symbol, files, under_aliases=True) if files else {}
    for file, lines in uses.items():
        for line in [None] if file.is_ignored else lines:
            yield UncertainPlace(file.entry, line, why_unfollowed(file))
    for place in language.uncertain_references(view, symbol):
        if entry := view.manifest.by_path.get(place.path):
            yield UncertainPlace(entry, place.line, place.message)
