"""A file as numbered lines of coloured runs. The cost follows the lines that are asked for."""

import contextlib
from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from pando.backend.languages.capabilities.colours import Colouring
from pando.backend.model.cache import ServiceCache
from pando.backend.model.content import decode_text, is_binary
from pando.backend.model.ids import VersionId
from pando.backend.model.limits import MAX_SHOWN_LINE_BYTES, MAX_SOURCE_BYTES, MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node, Offsets, Source, line_starts
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View

Run = tuple[str, str]

_MEANINGS = {
    "Token.Comment": "comment",
    "Token.Keyword.Type": "type",
    "Token.Keyword.Constant": "constant",
    "Token.Keyword": "keyword",
    "Token.Literal.Number": "constant",
    "Token.Literal": "string",
    "Token.Name.Function": "function",
    "Token.Name.Tag": "function",
    "Token.Name.Class": "type",
    "Token.Generic.Heading": "keyword",
    "Token.Generic.Subheading": "keyword",
    "Token.Operator": "punctuation",
    "Token.Punctuation": "punctuation",
}
# Lexers are regular expressions, some of them slow on long input, and they run in the host.
_MOST_LEXED_CHARACTERS = 32_768


class Listing:
    """`text` is UTF-8 whatever the file's encoding. A file that is not shown has no text, and a `why_not`.

    Lines count from 1. Columns count characters from 0.
    """

    def __init__(
        self, name: str, text: bytes, why_not: str | None, coloured: tuple[Colouring, Source] | None = None
    ) -> None:
        self._name, self.text, self.why_not, self._coloured = name, text, why_not, coloured

    @cached_property
    def _starts(self) -> Offsets:
        starts = line_starts(self.text)
        starts[0] = len(BOM_UTF8) if self.text.startswith(BOM_UTF8) else 0
        return starts

    def __len__(self) -> int:
        return len(self._starts) - (self._starts.item(-1) == len(self.text))

    def position(self, offset: int) -> tuple[int, int]:
        line = max(int(np.searchsorted(self._starts, np.int32(offset), "right")), 1)
        start = self._starts.item(line - 1)
        return line, len(self.text[start : min(offset, start + MAX_SHOWN_LINE_BYTES)].decode(errors="ignore"))

    def offset(self, line: int, column: int) -> int:
        start, end, _ = self._bounds(min(line, len(self._starts)))
        return start + len(self.text[start:end].decode()[:column].encode())

    def span(self, node: Node) -> list[int]:
        return [*self.position(node.start), *self.position(node.end)]

    def lines(self, numbers: Sequence[int]) -> list[list[Run]]:
        bounds = [self._bounds(number) for number in numbers]
        lines = self._coloured_runs([(start, end) for start, end, _ in bounds])
        return [
            [*runs, (f" … {left_out:,} more bytes", "muted")] if left_out else runs
            for runs, (_, _, left_out) in zip(lines, bounds, strict=True)
        ]

    def line_bytes(self, line: int) -> bytes:
        """All of it but its end."""
        start, end, left_out = self._bounds(line)
        return self.text[start : end + left_out]

    def stretches(self, wanted: Sequence[tuple[int, int, int]]) -> list[list[Run]]:
        """Each is given as a line, and two offsets in its bytes."""
        starts = self._starts
        return self._coloured_runs([(starts.item(line - 1) + a, starts.item(line - 1) + b) for line, a, b in wanted])

    def _coloured_runs(self, spans: Sequence[tuple[int, int]]) -> list[list[Run]]:
        if self._coloured:
            return [_runs(*self._coloured, start, end) for start, end in spans]
        return _lexed(self._name, [self.text[start:end].decode() for start, end in spans])

    def _bounds(self, line: int) -> tuple[int, int, int]:
        """Where the shown part of a line starts and ends, and how many bytes are left out."""
        start = self._starts.item(line - 1)
        end = self._starts.item(line) if line < len(self._starts) else len(self.text)
        while end > start and self.text[end - 1] in b"\r\n":
            end -= 1
        cut = min(end, start + MAX_SHOWN_LINE_BYTES)
        while cut < end and self.text[cut] & 0xC0 == 0x80:
            cut -= 1
        return start, cut, end - cut


class _Listings(ServiceCache[tuple[VersionId, str, bool], Listing]):
    CAPACITY = 16 * MIB


def listing_of(view: View, entry: Entry) -> Listing:
    """It never waits for the compiler: a file that has no tree yet is coloured by a lexer."""
    parsed = entry.language is not None and view.workspace.trees.is_parsed(entry)
    cache, key = view.workspace.service(_Listings), (entry.version_id, entry.path, parsed)
    listing = cache.get(key)
    if listing is None:
        listing = Listing(entry.name, *_text_of(view, entry), _colouring_of(view, entry) if parsed else None)
        cache.put(key, listing, len(listing.text) + 1000)
    return listing


def listing_of_draft(draft: Draft) -> Listing:
    name, size = draft.path.rpartition("/")[2], len(draft.content)
    return Listing(name, *(_too_large(size) if size > MAX_SOURCE_BYTES else _decoded(draft.content)))


def _colouring_of(view: View, entry: Entry) -> tuple[Colouring, Source] | None:
    source = view.source(entry)
    with contextlib.suppress(Refusal):
        return view.language(source).capability(Colouring), source
    return None


def _text_of(view: View, entry: Entry) -> tuple[bytes, str | None]:
    if entry.size > MAX_SOURCE_BYTES:
        return _too_large(entry.size)
    return (view.content(entry), None) if entry.language else _decoded(view.content(entry))


def _too_large(size: int) -> tuple[bytes, str]:
    return b"", f"A file of {size:,} bytes is too large to show."


def _decoded(content: bytes) -> tuple[bytes, str | None]:
    if is_binary(content):
        return b"", f"A binary file of {len(content):,} bytes."
    return decode_text(content).encode(), None


def _runs(colouring: Colouring, source: Source, start: int, end: int) -> list[Run]:
    runs = []
    for first, last, meaning in [*colouring.spans(source, start, end), (end, end, "")]:
        runs += [(source.text[start:first].decode(), ""), (source.text[first:last].decode(), meaning)]
        start = last
    return [run for run in runs if run[0]]


def _lexed(file_name: str, lines: list[str]) -> list[list[Run]]:
    """Colours for text that has no syntax tree, from Pygments."""
    plain = [[(line, "")] for line in lines]
    text = "".join(f"{line}\n" for line in lines)
    if len(text) > _MOST_LEXED_CHARACTERS or (lexer := _lexer_for(file_name)) is None:
        return plain
    coloured: list[list[Run]] = [[]]
    for _, token, value in lexer.get_tokens_unprocessed(text):
        for position, part in enumerate(value.split("\n")):
            if position:
                coloured.append([])
            if part:
                coloured[-1].append((part, _meaning_of(token)))
    faithful = ["".join(part for part, _ in runs) for runs in coloured[:-1]] == lines
    return coloured[:-1] if faithful else plain


@lru_cache(256)
def _lexer_for(file_name: str) -> Any:
    # Imported here, since a host that only serves agents never needs it.
    from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]

    kind = find_lexer_class_for_filename(file_name)
    return kind() if kind else None


@cache
def _meaning_of(token: object) -> str:
    return next((meaning for prefix, meaning in _MEANINGS.items() if str(token).startswith(prefix)), "")
