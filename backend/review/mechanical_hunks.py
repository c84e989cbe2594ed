"""Telling the hunks that only follow from a rename, a move or a new layout from those that need thought."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from pando.backend.diff.lines import LineEdit
from pando.backend.languages.registry import LISTINGS
from pando.backend.model.syntax import Node, Source

Respelling = tuple[bytes, bytes]

_WORDS = re.compile(rb"[\w$\x80-\xff]+|\S")
_RELATIVE_PATH = re.compile(rb"""(['"])(\.\.?(?:/[^'"]*)?)\1""")


@dataclass(frozen=True)
class _Stretch:
    """The tokens of some lines, the words of the comments between them, and the kinds of the nodes that they span.

    Where indentation makes the blocks, `depths` says how deep in the tree each token lies.
    """

    pieces: list[bytes]
    token_ids: list[int]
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
        if not self.renames:
            return
        rows = new.table.tokens
        earlier = old.table.rows_of(new.table.ids[rows])
        lengths = new.table.ends[rows] - new.table.starts[rows]
        likely = (earlier >= 0) & np.isin(lengths, [len(name) for _, name in self.renames])
        spans = (_spans(source, chosen[likely]) for source, chosen in ((old, earlier), (new, rows)))
        pairs = ((old.text[a:b], new.text[c:d]) for (a, b), (c, d) in zip(*spans, strict=True))
        found = Counter(pair for pair in pairs if self._is_rename(pair, new.path))
        self.respelled.update(found)
        for pair in found:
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
        for before, after, was, now in zip(old.pieces, new.pieces, old.token_ids, new.token_ids, strict=True):
            if before == after:
                continue
            if was == now and self._is_rename((before, after), paths[1]):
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


def _stretch(source: Source, start: int, end: int) -> _Stretch:
    table, text = source.table, source.text
    first, last = np.searchsorted(table.token_starts, [start, end]).tolist()
    # A token of several lines may have begun above.
    if first and table.ends[table.tokens[first - 1]] > start:
        first -= 1
    rows = table.tokens[first:last]
    pieces, ids = list[bytes](), list[int]()
    for (token_start, token_end), token_id in zip(
        [*_spans(source, rows), (end, end)], [*table.ids[rows].tolist(), 0], strict=True
    ):
        words = _WORDS.findall(text[start:token_start])
        pieces += [*words, text[token_start:token_end]]
        ids += [*[0] * len(words), token_id]
        start = token_end
    nested = rows.tolist() if LISTINGS[source.language].offside else []
    depths = [sum(1 for _ in Node(source, row).ancestors()) for row in nested]
    return _Stretch(pieces, ids, table.kinds[rows[0] : rows[-1] + 1].tobytes() if len(rows) else b"", depths)
