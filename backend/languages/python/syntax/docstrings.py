"""The entries of parameters in a docstring, in the styles of Sphinx, Google and NumPy."""

import re
from collections.abc import Iterator
from itertools import groupby

from pando.backend.languages.python.syntax.nodes import class_of, defined_name, is_docstring, literal_span
from pando.backend.model.syntax import Node

_FIELD = re.compile(r"[:@](?:param|parameter|arg|argument|key|keyword|type)\s+(?:[^:]*\s)?[\\*]*(\w+)\s*:")
_ENTRY = re.compile(r"[\\*]*(\w+)\s*(?:\(.*?\))?\s*(?::|$)")
_HEADING = re.compile(r"(?:Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments|Other Parameters):?")


def docstrings_of(function: Node, *, with_class: bool = True) -> Iterator[Node]:
    """A constructor's parameters are often described with its class."""
    holder = class_of(function) if with_class and defined_name(function) == "__init__" else None
    for first in (*function.listed("statements")[:1], *(holder.listed("members")[:1] if holder else ())):
        yield from (each for each in first.children[:1] if each.size == 1 and literal_span(each) and is_docstring(each))


class Docstring:
    """Read for the entries of these `parameters`. `names` has the offsets in the source at which they are named."""

    def __init__(self, string: Node, parameters: list[str]) -> None:
        self._string, self._parameters = string, parameters
        self._start, self._end = literal_span(string) or (0, 0)
        self._newline = "\r\n" if b"\r\n" in string.code else "\n"
        self._lines = string.source.text[self._start : self._end].decode().split(self._newline)
        self._closing = [self._lines.pop()] if not self._lines[-1].strip() else []
        self.names: list[int] = []
        # The parameter that each line is about; and by the first line of each section, how long its heading is.
        self._owners: list[str] = []
        self._headings: dict[int, int] = {}
        self._read()

    def rearranged(self, new: list[str]) -> bytes:
        """The string with entries for only these parameters. Entries that were in order stay in order."""
        lines, owners, result = self._lines, self._owners, list[str]()
        for is_entry, group in groupby(range(len(lines)), lambda row: bool(owners[row])):
            rows = list(group)
            kept = [row for row in rows if not is_entry or owners[row] in new]
            if is_entry and rows == sorted(rows, key=lambda row: self._parameters.index(owners[row])):
                kept.sort(key=lambda row: new.index(owners[row]))
            if not kept and (rows[-1] + 1 == len(lines) or not lines[rows[-1] + 1].strip()):
                del result[len(result) - self._headings.get(rows[0], 0) :]
                while len(result) > 1 and not result[-1].strip():
                    result.pop()
            result += [lines[row] for row in kept]
        text, body = self._string.source.text, self._newline.join([*result, *self._closing])
        return text[self._string.start : self._start] + body.encode() + text[self._end : self._string.end]

    def _read(self) -> None:
        lines, owner, depth, section = self._lines, "", 0, None
        for row, line in enumerate(lines):
            words, indent = line.strip(), len(line) - len(line.lstrip())
            following = next((each for each in lines[row + 1 :] if each.strip()), "")
            is_underlined = bool(words) and lines[row + 1 : row + 2] == [following] and set(following.strip()) == {"-"}
            if owner and (indent if words else len(following) - len(following.lstrip())) > depth:
                self._owners.append(owner)
                continue
            if _HEADING.fullmatch(words) and (is_underlined or words.endswith(":")):
                section = indent + (not is_underlined)
                self._headings[row + 1 + is_underlined] = 1 + is_underlined
            elif is_underlined or (words and section is not None and indent < section):
                section = None
            found = _FIELD.match(words) or (_ENTRY.match(words) if section is not None and not is_underlined else None)
            owner, depth = "", indent
            if found and found[1] in self._parameters:
                before = self._newline.join([*lines[:row], line[: indent + found.start(1)]])
                self.names.append(self._start + len(before.encode()))
                # The first line shares the quotes' place, so an entry there cannot move.
                owner = found[1] if row else ""
            self._owners.append(owner)
