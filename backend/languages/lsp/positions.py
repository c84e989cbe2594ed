"""Between byte offsets and the protocol's lines and characters, in each encoding that it allows."""

from bisect import bisect_right

from pando.backend.model.refusal import Json
from pando.backend.model.syntax import line_starts

# By preference: UTF-8 needs no conversion.
ENCODINGS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """Of one text, which is valid UTF-8."""

    def __init__(self, text: bytes, encoding: str) -> None:
        self._text = text
        self._starts: list[int] = [*line_starts(text).tolist(), len(text)]
        self._codec, self._width = ENCODINGS["utf-8" if text.isascii() else encoding]

    def position(self, offset: int) -> Json:
        line = bisect_right(self._starts, offset, hi=len(self._starts) - 1) - 1
        start = self._starts[line]
        if self._width == 1:
            return {"line": line, "character": offset - start}
        return {"line": line, "character": len(self._text[start:offset].decode().encode(self._codec)) // self._width}

    def offset(self, position: Json) -> int:
        """A position past the end of its line, or of the text, means that end."""
        line, character = position["line"], position["character"]
        if line >= len(self._starts) - 1:
            return len(self._text)
        start, end = self._starts[line], self._starts[line + 1]
        if self._width == 1 and start + character < end - 2:
            return int(start + character)
        units = self._text[start:end].rstrip(b"\r\n").decode().encode(self._codec)[: character * self._width]
        return start + len(units.decode(self._codec, "ignore").encode())
