"""Where a list value begins and ends, counting its separator and the comments that travel with it."""

import re
from dataclasses import dataclass

import numpy as np

from pando.backend.languages.typescript.formatting.style import has_break
from pando.backend.model.syntax import Node, Source

_COMMENT = re.compile(rb"(?://|#!)(?:(?!\xe2\x80[\xa8\xa9])[^\r\n])*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_BLANK_LINE = re.compile(rb"(?:\r\n|\r(?!\n)|\n)[ \t]*[\r\n]")
_STANDS_ALONE = re.compile(rb"\A#!|\A///\s*<|\A//\s*#(?:end)?region|\A//[#@] source|@(?:typedef|callback|import)\b")
_HEADER = re.compile(
    rb"\A/\*!|@(?:ts-nocheck|ts-check|license|preserve|file|fileoverview|module|packageDocumentation|flow|jsx\w*)\b"
    rb"|-environment\b|copyright|SPDX-|eslint-(?:disable|env)(?!-)|\A/\*\s*(?:eslint|globals?)\s",
    re.IGNORECASE,
)
_OPEN_FIELDS = ("modifiers", "heritageClauses", "templateSpans")


@dataclass(frozen=True, slots=True)
class Extent:
    """A value with all that is its own, from `start` to `end`.

    Its code ends at `code_end`. That is before `node.end` where a file without semicolons puts one at the start of
    the next line, as in `;[a] = b`: the parser gives it to this value, and here it is the next one's `guard`.
    The `|` or `&` before a type is its `guard` too. `separator` is the comma after the value, or such an operator
    where it ends a line.
    """

    node: Node
    start: int
    code_end: int
    end: int
    separator: Node | None = None
    guard: Node | None = None

    @property
    def bare_end(self) -> int:
        """The end without the comments that follow."""
        return self.separator.end if self.separator else self.code_end


def comments_between(source: Source, start: int, end: int) -> list[tuple[int, int]]:
    """The spans of the comments in a stretch of trivia."""
    return [found.span() for found in _COMMENT.finditer(source.text, start, end)]


def has_blank_line(text: bytes) -> bool:
    return _BLANK_LINE.search(text) is not None


def next_token_start(source: Source, offset: int) -> int:
    starts = source.table.token_starts
    position = int(np.searchsorted(starts, offset))
    return int(starts[position]) if position < len(starts) else len(source.text)


def last_token(node: Node) -> Node:
    return node.source.token_at(node.end - 1)


def extent_of(node: Node) -> Extent:
    """A node's extent. Outside a list that is the node alone."""
    parent = node.parent
    if parent is None or not parent.is_list or node.role == "separator":
        return Extent(node, node.start, node.end, node.end)
    children = parent.children
    return _extent(parent, children, children.index(node))


def extents_of(sequence: Node) -> list[Extent]:
    """The extent of each value of a list.

    Comments travel with a value if they stand directly above or before it, or after it on its last line. So does a
    doc comment above a blank line. The rest stay put: other comments above a blank line, one after an opening
    bracket, regions, and a file's BOM, shebang, licence and pragmas.
    """
    children = sequence.children
    return [_extent(sequence, children, index) for index, child in enumerate(children) if child.role != "separator"]


def _extent(sequence: Node, children: list[Node], index: int) -> Extent:
    node, source = children[index], sequence.source
    following = children[index + 1] if index + 1 < len(children) else None
    separator = following if following and following.role == "separator" and not _leads(following) else None
    if node.start == node.end or sequence.field == "children":
        return Extent(node, node.start, node.end, separator.end if separator else node.end, separator)
    guard = _guard_in(children[index - 1], node) if index else None
    if index and children[index - 1].role == "separator" and _leads(children[index - 1]):
        guard = children[index - 1]
    lent = _guard_in(node, following) if following else None
    code_end = lent.full_start if lent else node.end
    start = node.start if index == 0 and is_open(sequence) else _leading_start(guard or node)
    end = separator.end if separator else code_end
    if following or not (is_open(sequence) or sequence.field in ("declarations", "types")):
        end = _trailing_end(source, end, is_last=index + bool(separator) + 1 == len(children))
    return Extent(node, start, code_end, end, separator, guard)


def is_open(sequence: Node) -> bool:
    """Whether a list has no opening token, so that what precedes its first value is not its own."""
    return (
        sequence.field in _OPEN_FIELDS or sequence.owner.kind in ("UnionType", "IntersectionType") or is_bare(sequence)
    )


def is_bare(sequence: Node) -> bool:
    """Whether this is the parameter list of an arrow function without parentheses."""
    owner = sequence.owner
    is_arrows = sequence.field == "parameters" and owner.kind == "ArrowFunction"
    return is_arrows and all(child.kind != "OpenParenToken" for child in owner.children)


def _leads(separator: Node) -> bool:
    """Whether an operator between types stands with the one after it."""
    if separator.code not in (b"|", b"&"):
        return False
    source = separator.source
    is_first = separator.start == separator.owner.start
    return is_first or not has_break(source.text[separator.end : next_token_start(source, separator.end)])


def _guard_in(value: Node, following: Node) -> Node | None:
    text = value.source.text
    if value.size == 1 or value.end != following.start or text[value.end - 1] != ord(";"):
        return None
    token = last_token(value)
    return token if token.start > value.start and has_break(text[token.full_start : token.start]) else None


def _leading_start(node: Node) -> int:
    text, floor = node.source.text, node.full_start
    comments = comments_between(node.source, floor, node.start)
    if floor and has_break(text[floor : node.start]):
        # What shares a line with the token before belongs to that one.
        line_end = _trailing_end(node.source, floor, is_last=False)
        comments = [span for span in comments if span[0] >= line_end]
    start = node.start
    run: list[tuple[int, int]] = []
    for first, last in reversed(comments):
        comment = text[first:last]
        is_header = floor == 0 and _HEADER.search(comment)
        apart = has_blank_line(text[last:start])
        if apart and not (floor and not run and comment.startswith(b"/**")):
            break
        if is_header and comment.startswith(b"//") and re.search(rb"(?i)copyright|SPDX-", comment):
            # A licence in line comments claims the lines that continue it.
            return next((begin for begin, _ in reversed(run) if text.startswith(b"/*", begin)), node.start)
        if is_header or _STANDS_ALONE.search(comment):
            break
        run.append((first, last))
        start = first
    return start


def _trailing_end(source: Source, offset: int, *, is_last: bool) -> int:
    """Comments on the rest of the line, unless the next value follows them there."""
    text, stop, end = source.text, next_token_start(source, offset), offset
    for first, last in comments_between(source, offset, stop):
        if has_break(text[end:first]):
            return end
        end = last
    return end if is_last or has_break(text[end:stop]) else offset
