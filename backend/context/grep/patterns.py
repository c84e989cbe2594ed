"""Search patterns. RE2 matches in linear time and without the interpreter's lock, so they can run in threads."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pando.backend.context.grep.dialect import LONG_ESCAPE, TOKEN, for_unicode, with_code_points, word_characters_of
from pando.backend.model.limits import MAX_PATTERN_INSTRUCTIONS
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip

_STRETCH_BYTES = 65_536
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

        if not multiline and ("\n" in source or (not literal and r"\n" in TOKEN.findall(source))):
            raise Refusal("invalid-request", "pattern holds a line break, which no line does.", "Set multiline.")
        source = source if literal else with_code_points(source)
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
            raise _too_complex()
        self._multiline, self._source, self._options = multiline, source, options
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

    def _regex_for(self, text: bytes) -> Any:
        """Unicode's classes are large, so only text that needs them pays. With many, they are cut down to the text."""
        if text.isascii():
            return self._regex
        if regex := self._unicode_regex or self._compiled(for_unicode(self._source, word_characters_of(text))):
            return regex
        raise _too_complex()

    @functools.cached_property
    def _unicode_regex(self) -> Any:
        if self._options.literal or (source := for_unicode(self._source)) == self._source:
            return self._regex
        regex = self._compiled(source)
        return regex if regex and regex.programsize <= MAX_PATTERN_INSTRUCTIONS else None

    def _compiled(self, source: str) -> Any:
        import re2

        with contextlib.suppress(re2.error):
            return re2.compile(f"(?m){source}".encode(), self._options)
        return None

    def _spans(self, text: bytes, check: Callable[[], None]) -> Iterator[tuple[int, int]]:
        position, regex = 0, self._regex_for(text)
        while position < len(text):
            check()
            stop = len(text) if self._multiline else _line_end(text, position + _STRETCH_BYTES)
            if (match := regex.search(text, position, stop)) is None:
                position = stop + 1
                continue
            begin, finish = match.span()
            yield begin, finish
            position = finish if self._multiline and finish > begin else _line_end(text, finish) + 1


@functools.lru_cache(256)
def compiled(source: str, literal: bool = False, multiline: bool = False) -> Pattern:
    return Pattern(source, literal, multiline)


def _too_complex() -> Refusal:
    return Refusal("limit-exceeded", "pattern is too complex.", "Use smaller counts in its repeats.")


def _line_end(text: bytes, position: int) -> int:
    end = text.find(b"\n", position)
    return len(text) if end < 0 else end


def _certain_texts(source: str) -> list[str]:
    """For each alternative, the characters that every match of it holds, with a NUL wherever others may come."""
    if LONG_ESCAPE.search(source):
        return [""]
    texts, depth = [""], 0
    for token in TOKEN.findall(source):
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
