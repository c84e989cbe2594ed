"""The entries of parameters in a docstring go and move with them, in the styles of Sphinx, Google and NumPy."""

import re
from itertools import groupby, pairwise

from pando.backend.languages.python.parameters.signatures import Change
from pando.backend.languages.python.syntax.nodes import is_docstring, literal_span
from pando.backend.model.syntax import Node

_FIELD = re.compile(r"[:@](?:param|parameter|arg|argument|key|keyword|type)\s+(?:[^:]*\s)?[\\*]*(\w+)\s*:")
_ENTRY = re.compile(r"[\\*]*(\w+)\s*(?:\(.*?\))?\s*(?::|$)")
_HEADING = re.compile(r"(?:Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments|Other Parameters):?")


def docstring_of(definition: Node) -> Node | None:
    first = next(iter(definition.listed("statements") or definition.listed("members")), None)
    string = first.children[0] if first and first.children else None
    return string if string and string.size == 1 and literal_span(string) and is_docstring(string) else None


def revised(docstring: Node, change: Change) -> bytes:
    start, end = literal_span(docstring) or (0, 0)
    text = docstring.source.text
    newline = "\r\n" if b"\r\n" in docstring.code else "\n"
    lines = text[start:end].decode().split(newline)
    closing = [lines.pop()] if not lines[-1].strip() else []
    old, new = ([each.name for each in one.parameters] for one in (change.old, change.new))
    owners, headings = _owners(lines, old)
    result: list[str] = []
    for is_entry, group in groupby(range(len(lines)), lambda index: owners[index] is not None):
        rows = list(group)
        kept = [row for row in rows if not is_entry or owners[row] in new]
        if is_entry and _is_in_order([old.index(owners[row] or "") for row in rows]):
            kept.sort(key=lambda row: new.index(owners[row] or ""))
        if not kept and (rows[-1] + 1 == len(lines) or not lines[rows[-1] + 1].strip()):
            del result[len(result) - headings.get(rows[0], 0) :]
            while len(result) > 1 and not result[-1].strip():
                result.pop()
        result += [lines[row] for row in kept]
    return text[docstring.start : start] + newline.join([*result, *closing]).encode() + text[end : docstring.end]


def _is_in_order(positions: list[int]) -> bool:
    return all(one <= other for one, other in pairwise(positions))


def _owners(lines: list[str], names: list[str]) -> tuple[list[str | None], dict[int, int]]:
    """The parameter that each line is about; and by the first line of each section, how long its heading is."""
    owners: list[str | None] = []
    headings: dict[int, int] = {}
    owner, depth, section = None, 0, None
    for index, line in enumerate(lines):
        words, indent = line.strip(), len(line) - len(line.lstrip())
        following = next((each for each in lines[index + 1 :] if each.strip()), "")
        is_underlined = bool(words) and lines[index + 1 : index + 2] == [following] and set(following.strip()) == {"-"}
        if owner and (indent if words else len(following) - len(following.lstrip())) > depth:
            owners.append(owner)
            continue
        if _HEADING.fullmatch(words) and (is_underlined or words.endswith(":")):
            section = indent + (not is_underlined)
            headings[index + 1 + is_underlined] = 1 + is_underlined
        elif is_underlined or (words and section is not None and indent < section):
            section = None
        found = _FIELD.match(words) or (_ENTRY.match(words) if section is not None and not is_underlined else None)
        owner, depth = found[1] if found and found[1] in names and index else None, indent
        owners.append(owner)
    return owners, headings
