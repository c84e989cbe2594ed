"""Restoring the concrete tree: the compiler's nodes, and the tokens in the gaps between them."""

import itertools
import re

import numpy as np

from pando.backend.languages.typescript.syntax.grammar import (
    FIRST_INNER_KIND,
    KEYWORDS,
    KIND,
    KIND_CODES,
    LIST_KIND,
    PUNCTUATION,
    SLOT_CODES,
)
from pando.backend.languages.typescript.syntax.raw_tree import RawTree
from pando.backend.model.syntax import VOCABULARY, Ids, SyntaxTable

_BREAK = rb"\xe2\x80[\xa8\xa9]"
_SPACE = rb"[ \t\r\n\f\v]++|\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8b\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80"
_REST_OF_LINE = rb"(?>(?:[^\r\n\xe2]++|(?!" + _BREAK + rb")\xe2)*)"
_COMMENT = rb"(?://|\A#!)" + _REST_OF_LINE + rb"|/\*(?s:.*?)(?:\*/|\Z)"
# The compiler reads the first side of a merge conflict, and skips the markers and the other sides.
_CONFLICT = rb"(?<![^\r\n])(?:(?:<{7}|>{7}) [^\r\n]*+|(?:={7}|\|{7} )(?s:.*?)(?=[\r\n]>{7} |\Z))"
_TRIVIA = rb"(?>(?:" + _SPACE + rb"|\xef\xbb\xbf|" + _COMMENT + rb"|" + _CONFLICT + rb")*)"
TRIVIA = re.compile(_TRIVIA)
_GAP_TOKEN = re.compile(
    rb"(" + _TRIVIA + rb")([\w$]+|\.\.\.|=>|\+\+|--|</(?![/*])|[\x00-\x7f]|[\x80-\xff][\x80-\xbf]*|\Z)"
)
_TOKEN_KINDS = {text.encode(): KIND[name] for text, name in (KEYWORDS | PUNCTUATION).items()}
_MAY_BEGIN_TRIVIA = np.array([byte <= 32 or byte >= 128 or byte in b"/#<>=|" for byte in range(256)])
_JSX_TEXT = (KIND["JsxText"], KIND["JsxTextAllWhiteSpaces"])
_NO_FIELD, _ROOT, _CHILD, _SEPARATOR = map(VOCABULARY.code, ("", "root", "child", "separator"))


def concrete_tree(raw: RawTree, text: bytes) -> SyntaxTable:
    rows = np.flatnonzero(raw.written)
    kinds = raw.kinds[rows]
    parents, slots = _parents_and_slots(raw, rows)
    ends = raw.ends[rows]
    ends[0] = len(text) + 1
    # A list that a doc comment added to may claim to begin in that comment, or nowhere.
    positions = np.maximum.accumulate(raw.positions[rows])

    leaves = np.flatnonzero(kinds < FIRST_INNER_KIND)
    starts = positions.copy()
    starts[leaves] = _skip_trivia(text, kinds[leaves], positions[leaves], ends[leaves])
    gap_kinds, gap_starts, gap_ends = _scan_gaps(text, positions[leaves], ends[leaves])

    # A token follows the last node that begins at or before it, and belongs to the nearest that is still open.
    after = np.minimum(np.searchsorted(positions, gap_starts, "right"), len(rows) - 1)
    gap_parents = after - 1
    closed = np.arange(len(after))
    while len(closed := closed[ends[gap_parents[closed]] <= gap_starts[closed]]):
        gap_parents[closed] = parents[gap_parents[closed]]

    own = np.arange(len(rows)) + np.searchsorted(after, np.arange(len(rows)), "right")
    gaps = after + np.arange(len(after))

    def merged(for_nodes: Ids, for_gaps: Ids | int) -> Ids:
        column = np.empty(len(own) + len(gaps), np.int64)
        column[own], column[gaps] = for_nodes, for_gaps
        return column

    fields, roles, value_roles = SLOT_CODES[kinds[parents], slots].T
    in_list = kinds[parents] == LIST_KIND
    all_roles = merged(
        np.where(in_list, value_roles[parents], roles), np.where(kinds[gap_parents] == LIST_KIND, _SEPARATOR, _CHILD)
    )
    all_fields = merged(fields, _NO_FIELD)
    all_parents = merged(own[parents], own[gap_parents])
    all_roles[0], all_fields[0], all_parents[0] = _ROOT, _NO_FIELD, -1
    sizes = _sizes(all_parents)
    own_ends = np.where(kinds < FIRST_INNER_KIND, np.maximum(ends, starts), starts)
    all_starts, all_ends = _spans(merged(starts, gap_starts), merged(own_ends, gap_ends), sizes)
    all_starts[0], all_ends[0] = 0, len(text)
    return SyntaxTable(
        kinds=KIND_CODES[merged(kinds, gap_kinds)],
        roles=all_roles.astype(np.uint16),
        fields=all_fields.astype(np.uint16),
        starts=all_starts.astype(np.int32),
        ends=all_ends.astype(np.int32),
        parents=all_parents.astype(np.int32),
        sizes=sizes.astype(np.int32),
        ids=np.zeros(len(sizes), np.int64),
    )


def _parents_and_slots(raw: RawTree, rows: Ids) -> tuple[Ids, Ids]:
    """The child of a cast that only a comment wrote takes the cast's place."""
    standing = rows.copy()
    while (lifted := ~raw.written[raw.parents[standing]] & (standing > 1)).any():
        standing[lifted] = raw.parents[standing[lifted]]
    return np.searchsorted(rows, raw.parents[standing]), raw.slots[standing]


def _skip_trivia(text: bytes, kinds: Ids, positions: Ids, ends: Ids) -> Ids:
    data = np.frombuffer(text + b"\0\0", np.uint8)
    skips = (ends > positions) & ~np.isin(kinds, _JSX_TEXT)
    starts: Ids = positions + (skips & (data[positions] == 32))
    slow = np.flatnonzero(skips & _MAY_BEGIN_TRIVIA[data[starts]])
    match = TRIVIA.match
    starts[slow] = [found.end() for start in starts[slow].tolist() if (found := match(text, start))]
    return np.where(kinds == KIND["EndOfFile"], len(text), np.minimum(starts, np.maximum(ends, positions)))


def _scan_gaps(text: bytes, positions: Ids, ends: Ids) -> tuple[Ids, Ids, Ids]:
    # The leaves are in order, so the text is by turns a gap and a leaf.
    borders = np.maximum.accumulate(np.minimum(np.stack((positions, ends), 1).ravel(), len(text)))
    lengths = np.diff(borders, prepend=0, append=len(text))
    covered = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
    blanked = np.where(covered, np.uint8(32), np.frombuffer(text, np.uint8)).tobytes()
    # Each match begins where the last ended, so the pieces are by turns nothing, trivia and a token.
    pieces = _GAP_TOKEN.split(blanked)
    offsets = np.cumsum(np.fromiter(map(len, pieces), np.int64))
    kinds = np.fromiter(map(_TOKEN_KINDS.get, pieces[2::3], itertools.repeat(KIND["Unknown"])), np.int64)
    filled = offsets[1::3] < offsets[2::3]
    return kinds[filled], offsets[1::3][filled], offsets[2::3][filled]


def _sizes(parents: Ids) -> Ids:
    rows = np.arange(len(parents))
    last = rows.copy()
    np.maximum.at(last, parents[1:], rows[1:])
    while ((deeper := last[last]) != last).any():
        last = deeper
    return last - rows + 1


def _spans(starts: Ids, ends: Ids, sizes: Ids) -> tuple[Ids, Ids]:
    """A node spans its first token to its last. One without tokens is a point."""
    tokens = np.flatnonzero(ends > starts)
    if not len(tokens):
        return starts, ends
    rows = np.arange(len(sizes))
    first, stop = np.searchsorted(tokens, rows), np.searchsorted(tokens, rows + sizes)
    filled = stop > first
    return (
        np.where(filled, starts[tokens[np.minimum(first, len(tokens) - 1)]], starts),
        np.where(filled, ends[tokens[stop - 1]], starts),
    )
