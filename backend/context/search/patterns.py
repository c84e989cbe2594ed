"""Search patterns. RE2 matches in linear time and without the interpreter's lock, so they can run in threads."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pando.backend.model.limits import MAX_PATTERN_INSTRUCTIONS
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip

_STRETCH_BYTES = 65_536
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]|\{\d+(?:,\d*)?\}|.", re.DOTALL)
_LONG_ESCAPE = re.compile(r"\\[0-9xpPQ]")
_INDEXED_RUN = re.compile("[ -~]{3,}")


class Hit(NamedTuple):
    """A line that a match touches: its number, its bytes' span, and where in the text the match begins on it."""

    line: int
    start: int
    end: int
    at: int


class Pattern:
    """`index_query` is an FTS5 expression that every matching text satisfies, if there is a useful one."""

    def __init__(self, source: str, literal: bool, multiline: bool) -> None:
        import re2

        if not multiline and ("\n" in source or (not literal and r"\n" in _TOKEN.findall(source))):
            raise Refusal("invalid-request", "pattern holds a line break, which no line does.", "Set multiline.")
        options = re2.Options()
        options.log_errors, options.never_capture, options.never_nl = False, True, not multiline
        options.literal, options.dot_nl = literal, multiline
        try:
            self._regex = re2.compile(source.encode() if literal else f"(?m){source}".encode(), options)
        except re2.error as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            message = f"pattern is not a regular expression: {clip(reason.replace('(?m)', '', 1), 200)}."
            hint = "Escape punctuation with a backslash. There are no back-references and no look-around."
            raise Refusal("invalid-request", message, hint) from error
        if self._regex.programsize > MAX_PATTERN_INSTRUCTIONS:
            raise Refusal("limit-exceeded", "pattern is too complex.", "Use smaller counts in its repeats.")
        self._multiline = multiline
        self.index_query = _index_query([source] if literal else _certain_texts(source))

    def hits(self, text: bytes, check: Callable[[], None] = lambda: None) -> Iterator[Hit]:
        """Each line once, in order. `check` is called often, and may raise to end the search."""
        line, counted_to, reported_to = 1, 0, 0
        for begin, finish in self._spans(text, check):
            start = max(text.rfind(b"\n", 0, begin) + 1, reported_to)
            while start < len(text) and start <= max(begin, finish - 1):
                line, counted_to = line + text.count(b"\n", counted_to, start), start
                end = _line_end(text, start)
                yield Hit(line, start, end, max(begin, start))
                start = reported_to = end + 1

    def _spans(self, text: bytes, check: Callable[[], None]) -> Iterator[tuple[int, int]]:
        position = 0
        while position < len(text):
            check()
            stop = len(text) if self._multiline else _line_end(text, position + _STRETCH_BYTES)
            if (match := self._regex.search(text, position, stop)) is None:
                position = stop + 1
                continue
            begin, finish = match.span()
            yield begin, finish
            position = finish if self._multiline and finish > begin else _line_end(text, finish) + 1


@functools.lru_cache(256)
def compiled(source: str, literal: bool = False, multiline: bool = False) -> Pattern:
    return Pattern(source, literal, multiline)


def _line_end(text: bytes, position: int) -> int:
    end = text.find(b"\n", position)
    return len(text) if end < 0 else end


def _certain_texts(source: str) -> list[str]:
    """For each alternative, the characters that every match of it holds, with a NUL wherever others may come."""
    if _LONG_ESCAPE.search(source):
        return [""]
    texts, depth = [""], 0
    for token in _TOKEN.findall(source):
        depth += (token == "(") - (token == ")")
        if depth or token in ("+", ".", "^", "$", ")"):
            texts[-1] += "\0"
        elif token == "|":
            texts.append("")
        elif token in ("*", "?") or (token[0] == "{" and len(token) > 1):
            # Flags such as (?i) take no room, so a repeat after them applies to the character before them.
            texts[-1] = texts[-1].rstrip("\0")[:-1] + "\0"
        else:
            is_character = len(token) == 1 or (token[0] == "\\" and not token[1].isalnum())
            texts[-1] += token[-1] if is_character else "\0"
    return texts


def _index_query(alternatives: list[str]) -> str | None:
    runs = [max(_INDEXED_RUN.findall(text), key=len, default="")[:40] for text in alternatives]
    return " OR ".join('"' + run.replace('"', '""') + '"' for run in runs) if all(runs) else None
