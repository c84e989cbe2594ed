"""Telling the hunks that only follow from a rename, a move or a new layout from those that need thought."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from pando.backend.diff.line_pairs import WORDS
from pando.backend.diff.lines import LineEdit
from pando.backend.languages.registry import LISTINGS
from pando.backend.model.syntax import Node, Source

Respelling = tuple[bytes, bytes]

_RELATIVE_PATH = re.compile(rb"""(['"])(\.\.?(?:/[^'"]*)?)\1""")


@dataclass(frozen=True)
class _Stretch:
    """The tokens of some lines, the words of the comments between them, and the kinds of the nodes that they span.

    Where indentation makes the blocks, `depths` says how deep in the tree each token lies.
    """

    pieces: list[bytes]
    kinds: bytes
    depths: list[int]


@dataclass
class Mechanics:
    """`renames` are those of declarations, each with the only files that can see it, or None if any can.

    `moves` are the old and new paths of files, as `module_path` gives them.
    `respelled` counts, for each rename, the tokens that follow it, and `files` collects where they are.
    """

    renames: Mapping[Respelling, Collection[str] | None]
    moves: Collection[tuple[str, str]]
    respelled: Counter[Respelling] = field(default_factory=Counter)
    files: dict[Respelling, list[int]] = field(default_factory=dict)

    def count(self, number: int, old: Source, new: Source) -> None:
        """By spelling, since an import that was edited apart from its declaration has lost its ID."""
        pairs = [pair for pair in self.renames if self._is_rename(pair, new.path) and pair[1] in new.text]
        if not pairs:
            return
        names = {name for pair in pairs for name in pair}
        before, after = _spellings(old, names), _spellings(new, names)
        for pair in pairs:
            # In a swap of names, or a chain, what one rename takes away another brings.
            lost = before[pair[0]] - (0 if any(other[1] == pair[0] for other in pairs) else after[pair[0]])
            gained = after[pair[1]] - (0 if any(other[0] == pair[1] for other in pairs) else before[pair[1]])
            if (count := min(lost, gained)) > 0:
                self.respelled[pair] += count
                self.files.setdefault(pair, []).append(number)

    def judge(self, old: Source, new: Source, hunks: list[list[LineEdit]]) -> list[str]:
        """For the edits of each hunk "rename", "path", "format", or "" if they are not mechanical."""
        old_starts, new_starts = ([*source.line_starts.tolist(), len(source.text)] for source in (old, new))
        verdicts = []
        for edits in hunks:
            before = _stretch(old, old_starts[edits[0].old_start], old_starts[edits[-1].old_end])
            after = _stretch(new, new_starts[edits[0].new_start], new_starts[edits[-1].new_end])
            verdicts.append(self._verdict(before, after, (old.path, new.path)))
        return verdicts

    def _verdict(self, old: _Stretch, new: _Stretch, paths: tuple[str, str]) -> str:
        # Equal kinds rule out a line break that changes how the same tokens parse.
        if (old.kinds, old.depths) != (new.kinds, new.depths) or len(old.pieces) != len(new.pieces):
            return ""
        verdict = "format"
        for before, after in zip(old.pieces, new.pieces, strict=True):
            if before == after:
                continue
            if self._is_rename((before, after), paths[1]):
                verdict = "rename"
            elif self._follows_a_move((before, after), paths):
                verdict = "path" if verdict == "format" else verdict
            else:
                return ""
        return verdict

    def _is_rename(self, pair: Respelling, path: str) -> bool:
        seen_in = self.renames.get(pair, ())
        return seen_in is None or path in seen_in

    def _follows_a_move(self, pair: Respelling, paths: tuple[str, str]) -> bool:
        """Whether two relative paths lead to the same file, one of their ends having moved."""
        old, new = (
            module_path(posixpath.join(posixpath.dirname(path), os.fsdecode(match[2]))) if match else None
            for match, path in zip(map(_RELATIVE_PATH.fullmatch, pair), paths, strict=True)
        )
        return (old, new) in self.moves or (old is not None and old == new and paths[0] != paths[1])


def module_path(path: str) -> str:
    """Without what an import may leave out."""
    return posixpath.splitext(posixpath.normpath(path))[0].removesuffix("/index")


def _spans(source: Source, rows: np.ndarray) -> list[tuple[int, int]]:
    return list(zip(source.table.starts[rows].tolist(), source.table.ends[rows].tolist(), strict=True))


def _spellings(source: Source, names: set[bytes]) -> Counter[bytes]:
    table = source.table
    rows = table.tokens[np.isin(table.ends[table.tokens] - table.starts[table.tokens], [len(name) for name in names])]
    return Counter(source.text[start:end] for start, end in _spans(source, rows))


def _stretch(source: Source, start: int, end: int) -> _Stretch:
    table, text = source.table, source.text
    first, last = np.searchsorted(table.token_starts, [start, end]).tolist()
    # A token of several lines may have begun above.
    if first and table.ends[table.tokens[first - 1]] > start:
        first -= 1
    rows = table.tokens[first:last]
    pieces: list[bytes] = []
    for token_start, token_end in [*_spans(source, rows), (end, end)]:
        pieces += [*WORDS.findall(text[start:token_start]), text[token_start:token_end]]
        start = token_end
    nested = rows.tolist() if LISTINGS[source.language].offside else []
    depths = [sum(1 for _ in Node(source, row).ancestors()) for row in nested]
    return _Stretch(pieces, table.kinds[rows[0] : rows[-1] + 1].tobytes() if len(rows) else b"", depths)
