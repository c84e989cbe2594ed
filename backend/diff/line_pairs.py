"""Which added line takes the place of which removed one, and in which words the two differ.

- push(getItem(sku))        (None, 0)
+ if (bad) throw error      (0, 1)
+ push(findItem(sku))
"""

import bisect
import itertools
import re
from collections.abc import Sequence

from pando.backend.diff.lines import LineEdit, find_edits

Pair = tuple[int | None, int | None]
Span = tuple[int, int]

WORDS = re.compile(rb"[\w$\x80-\xff]+|\S")
_WORDS_AND_BLANKS = re.compile(rb"[\w$\x80-\xff]+|\s+|.", re.DOTALL)
_ALIKE = 0.5
_MOST_COMPARISONS = 40_000


def likeness(old: bytes, new: bytes) -> float:
    return _overlap(set(WORDS.findall(old)), set(WORDS.findall(new)))


def are_alike(old: bytes, new: bytes) -> bool:
    return likeness(old, new) >= _ALIKE


def paired(old: Sequence[bytes], new: Sequence[bytes]) -> list[Pair]:
    """Every line of one edit, in order. Like lines pair, and so do the runs between them that are equally long."""
    pairs: list[Pair] = []
    left = right = 0
    for old_end, new_end in [*_anchors(old, new), (len(old), len(new))]:
        olds, news = range(left, old_end), range(right, new_end)
        if len(olds) == len(news):
            pairs += zip(olds, news, strict=True)
        else:
            pairs += [*((line, None) for line in olds), *((None, line) for line in news)]
        pairs.append((old_end, new_end))
        left, right = old_end + 1, new_end + 1
    return pairs[:-1]


def pairs_of(edit: LineEdit, old: Sequence[bytes], new: Sequence[bytes]) -> list[Pair]:
    """The same, with the numbers that the lines have in their files."""
    return [
        (None if left is None else edit.old_start + left, None if right is None else edit.new_start + right)
        for left, right in paired(old[edit.old_start : edit.old_end], new[edit.new_start : edit.new_end])
    ]


def differing_bytes(old: bytes, new: bytes) -> list[tuple[Span, Span]]:
    """The stretches of whole words in which two lines differ, on each side."""
    left, right = _WORDS_AND_BLANKS.findall(old), _WORDS_AND_BLANKS.findall(new)
    at_left, at_right = ([0, *itertools.accumulate(map(len, words))] for words in (left, right))
    # The diff takes each word for a line, so none may hold a line end.
    edits = find_edits(*([word.replace(b"\n", b"\0") for word in words] for words in (left, right)))
    return [
        ((at_left[edit.old_start], at_left[edit.old_end]), (at_right[edit.new_start], at_right[edit.new_end]))
        for edit in edits
    ]


def _overlap(left: set[bytes], right: set[bytes]) -> float:
    return 2 * len(left & right) / (len(left) + len(right)) if left or right else 0


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The most alike first, and none that crosses a better one."""
    if not 1 < len(old) * len(new) <= _MOST_COMPARISONS:
        return []
    lefts, rights = ([set(WORDS.findall(line)) for line in lines] for lines in (old, new))
    scored = [
        (-score, abs(left - right), left, right)
        for left, words in enumerate(lefts)
        for right, others in enumerate(rights)
        if (score := _overlap(words, others)) >= _ALIKE
    ]
    anchors = [(-1, -1), (len(old), len(new))]
    for _, _, left, right in sorted(scored):
        position = bisect.bisect(anchors, (left, right))
        above, below = anchors[position - 1], anchors[position]
        if above[0] < left < below[0] and above[1] < right < below[1]:
            anchors.insert(position, (left, right))
    return anchors[1:-1]
