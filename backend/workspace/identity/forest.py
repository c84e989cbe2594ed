"""Many syntax tables laid end to end, with what matching needs to know of each row.

A *word* is a token without what formatters change: quotes, escapes, spaces, parentheses, commas and semicolons. A
node's *essence* is a hash of its words. Its *content* is the words whose kind does not fix their spelling, so names and
literals but no keyword or operator.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import LIST, Ids, Mask, Source

Declarations = Callable[[Source], list[Declaration]]

_LAYOUT = b"'\"\\ \t\r\n(),;"
_BASE = 0x9E3779B97F4A7C15


class Spellings:
    """A number for each word, shared by the forests that are compared. 0 is a token that is all layout."""

    def __init__(self) -> None:
        self.words = [b""]
        self._by_word = {b"": 0}
        self._by_token: dict[bytes, int] = {}

    def of_rows(self, source: Source) -> Ids:
        table, text, known = source.table, source.text, self._by_token
        spans = zip(table.token_starts.tolist(), table.ends[table.tokens].tolist(), strict=True)
        numbers = np.zeros(len(table), np.int64)
        numbers[table.tokens] = [known.get(token := text[start:end]) or self.number(token) for start, end in spans]
        return numbers

    def of_name(self, declaration: Declaration) -> int:
        return self.number(declaration.name.encode(errors="replace"))

    def number(self, token: bytes) -> int:
        word = token.translate(None, _LAYOUT)
        if word not in self._by_word:
            self._by_word[word] = len(self.words)
            self.words.append(word)
        self._by_token[token] = number = self._by_word[word]
        return number


class Forest:
    """Columns are memoryviews, which Python indexes several times faster than arrays.

    `partners` has each row's match in the other forest, or -1. `taken` is 1 where there is one or can be none.
    """

    def __init__(self, sources: Sequence[Source], declarations: Declarations, spellings: Spellings) -> None:
        tables = [source.table for source in sources]
        self.roots: list[int] = np.cumsum([0, *map(len, tables)]).tolist()[:-1]
        placed = list(zip(self.roots, sources, strict=True))
        self.ids = np.concatenate([table.ids for table in tables])
        self.kinds = np.concatenate([table.kinds for table in tables]).data
        self.fields = np.concatenate([table.fields for table in tables]).data
        self.sizes = np.concatenate([table.sizes for table in tables]).data
        self.parents = np.concatenate([np.append(-1, each.table.parents[1:] + root) for root, each in placed]).data
        self.is_list = np.concatenate([table.of_kind(LIST) for table in tables]).data
        self.words = np.concatenate([spellings.of_rows(source) for source in sources]).data
        self.declared = {root + each.node.row: each for root, source in placed for each in declarations(source)}
        self.partners = np.full(len(self.ids), -1, np.int64).data
        self.taken = bytearray(len(self.ids))

        essences = _subtree_hashes(np.asarray(self.words), np.asarray(self.sizes))
        keys = essences ^ np.asarray(self.kinds)
        order = np.argsort(keys, kind="stable")
        self.essences, self.keys = essences.data, keys.data
        self._rows_by_key, self._sorted_keys = order.data, keys[order].data
        self._declaration_rows = sorted(self.declared)
        self._contents: dict[int, frozenset[int]] = {}

    def learn_content(self, varying_kinds: Ids) -> None:
        words = np.asarray(self.words)
        is_content = (words > 0) & np.isin(self.kinds, varying_kinds)
        self._content_words = words[is_content].data
        self._content_before = np.append(0, np.cumsum(is_content)).data

    @property
    def free(self) -> Mask:
        mask: Mask = np.frombuffer(self.taken, np.uint8) == 0
        return mask

    def children(self, row: int) -> list[int]:
        sizes, found = self.sizes, []
        child, stop = row + 1, row + sizes[row]
        while child < stop:
            found.append(child)
            child += sizes[child]
        return found

    def rows_with(self, key: int, within: int | None = None) -> Sequence[int]:
        """The rows of one kind and essence, in order: everywhere, or below a row."""
        rows, first, stop = self._rows_by_key, bisect_left(self._sorted_keys, key), bisect_right(self._sorted_keys, key)
        if within is not None:
            first = bisect_right(rows, within, first, stop)
            stop = bisect_left(rows, within + self.sizes[within], first, stop)
        return rows[first:stop]

    def words_of(self, row: int) -> list[int]:
        return [word for word in self.words[row : row + self.sizes[row]] if word]

    def content(self, row: int) -> frozenset[int]:
        if row not in self._contents:
            first, stop = self._content_before[row], self._content_before[row + self.sizes[row]]
            self._contents[row] = frozenset(self._content_words[first:stop])
        return self._contents[row]

    def first_declaration(self, row: int) -> int | None:
        """Of the subtree, which may begin with it."""
        rows = self._declaration_rows
        position = bisect_left(rows, row)
        return rows[position] if position < len(rows) and rows[position] < row + self.sizes[row] else None

    def subject(self, row: int) -> int | None:
        """The declaration that a node is, or that it only introduces, as a statement does its first variable."""
        first = self.first_declaration(row)
        return first if first is not None and self._content_before[first] == self._content_before[row] else None

    def name(self, row: int) -> str | None:
        subject = self.subject(row)
        return None if subject is None else self.declared[subject].name

    def scope(self, row: int) -> int:
        """The nearest declaration around a node, or its file's root."""
        row = self.parents[row]
        while row not in self.declared and self.parents[row] >= 0:
            row = self.parents[row]
        return row

    def is_top_level(self, row: int) -> bool:
        """Whether it is one of its file's own statements, or the subject of one."""
        top = row
        while (parent := self.parents[top]) >= 0 and self.parents[parent] >= 0:
            if self.is_list[parent] and self.parents[self.parents[parent]] < 0:
                break
            top = parent
        return top == row or self.subject(top) == row


def forests(olds: Sequence[Source], news: Sequence[Source], declared: Declarations) -> tuple[Forest, Forest, Spellings]:
    spellings = Spellings()
    old, new = Forest(olds, declared, spellings), Forest(news, declared, spellings)
    words, kinds = np.append(old.words, new.words), np.append(old.kinds, new.kinds).astype(np.int64)
    words, kinds = words[words > 0], kinds[words > 0]
    one_spelling = np.zeros(1 << 16, np.int64)
    one_spelling[kinds] = words
    varying = np.unique(kinds[one_spelling[kinds] != words])
    old.learn_content(varying)
    new.learn_content(varying)
    return old, new, spellings


def _subtree_hashes(words: Ids, sizes: NDArray[np.int32]) -> Ids:
    """A polynomial hash of each subtree's words, from prefix sums that wrap at 64 bits."""
    values = words[words > 0].astype(np.uint64) * np.uint64(_BASE)
    values ^= values >> np.uint64(29)
    powers, inverses = (
        np.cumprod(np.full(len(values) + 1, base, np.uint64)) for base in (_BASE, pow(_BASE, -1, 2**64))
    )
    sums = np.append(np.uint64(0), np.cumsum(values * powers[:-1], dtype=np.uint64))
    before = np.append(0, np.cumsum(words > 0))
    first, stop = before[:-1], before[np.arange(len(words)) + sizes]
    hashes: Ids = ((sums[stop] - sums[first]) * inverses[first]).view(np.int64)
    return hashes
