"""One file while its text is replaced, keeping its line ends, byte order mark and encoding.

    b"a = 1\\r\\nb = 2\\r\\n"    replace "1\\nb" with "3\\nc"    ->    b"a = 3\\r\\nc = 2\\r\\n"

Callers write every line end as LF, as `view` shows it. The text is held as UTF-8 without a mark, so that offsets are
those of managed source but for that mark.
"""

import re
from collections import Counter

from pando.backend.model.content import encoding_of, is_binary, split_lines
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import printable

_LINE_END = re.compile(rb"\r\n?|\n")
# Half of a CRLF is no line end.
_ANY_LINE_END = rb"(?:\r\n|\r(?!\n)|(?<!\r)\n)"

Span = tuple[int, int]


class TextBuffer:
    """`written` are the spans of `text` that callers have supplied."""

    def __init__(self, path: str, content: bytes, *, is_source: bool) -> None:
        self.path = path
        self.is_binary = not is_source and is_binary(content)
        self.written: list[Span] = []
        self._original = b"" if self.is_binary else content
        self._mark, self._encoding = encoding_of(self._original, is_source=is_source)
        self.text = self._original[len(self._mark) :].decode(self._encoding, "replace").encode()
        self._is_lossless = self._encoded(self.text, "replace") == self._original
        self._ends = Counter(_LINE_END.findall(self.text))

    def find(self, old: str) -> list[Span]:
        """Every occurrence, also one that overlaps another."""
        pattern = re.compile(_ANY_LINE_END.join(map(re.escape, _LINE_END.split(old.encode()))))
        spans, found = [], pattern.search(self.text)
        while found:
            spans.append(found.span())
            found = pattern.search(self.text, found.start() + 1)
        return spans

    def replace(self, spans: list[Span], new: str) -> None:
        """Of spans that overlap, the first is replaced."""
        if not self._is_lossless:
            message = f"{printable(self.path)} has bytes that are not {self._encoding}, which an edit would lose."
            raise Refusal("invalid-encoding", message, "Change it with shell, or send its whole `content`.")
        pieces, done, shift = [], 0, 0
        earlier, self.written = self.written[::-1], []
        for start, end in spans:
            if start < done:
                continue
            text = self._with_line_ends(new, self.text[start:end])
            while earlier and earlier[-1][0] < end:
                first, last = earlier.pop()
                if first < start:
                    self.written.append((first + shift, min(last, start) + shift))
                if last > end:
                    earlier.append((end, last))
            self.written.append((start + shift, start + shift + len(text)))
            pieces += [self.text[done:start], text]
            done, shift = end, shift + len(text) - (end - start)
        self.written += [(first + shift, last + shift) for first, last in reversed(earlier)]
        self.text = b"".join([*pieces, self.text[done:]])

    def overwrite(self, new: str) -> None:
        self.text = self._with_line_ends(new.removeprefix("\ufeff") if self._mark else new, self.text)
        self.written = [(0, len(self.text))]
        self.is_binary, self._is_lossless = False, True

    def content(self) -> bytes:
        try:
            return self._encoded(self.text, "strict")
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            message = f"{printable(self.path)} is saved in {self._encoding}, which has no {character!r}."
            raise Refusal(
                "invalid-encoding", message, "Spell it as an escape, or convert the file with shell."
            ) from None

    def written_in_content(self) -> list[Span]:
        return [(start + len(self._mark), end + len(self._mark)) for start, end in self.written]

    def line_at(self, offset: int) -> int:
        return len(_LINE_END.findall(self.text, 0, offset)) + 1

    def _encoded(self, text: bytes, errors: str) -> bytes:
        return self._mark + text.decode().encode(self._encoding, errors)

    def _with_line_ends(self, new: str, replaced: bytes) -> bytes:
        """A line that was there keeps its end, so that a file with mixed ends changes only where it was asked to.

        In such a file, a caller that spells out a CR has chosen the ends itself.
        """
        if not self._ends or (len(self._ends) > 1 and "\r" in new):
            return new.encode()
        ends = {(bare := line.rstrip(b"\r\n")): line[len(bare) :] for line in split_lines(replaced)}
        own = set(ends.values()) - {b""}
        usual = own.pop() if len(own) == 1 else self._ends.most_common(1)[0][0]
        *lines, last = _LINE_END.split(new.encode())
        return b"".join(line + (ends.get(line) or usual) for line in lines) + last
