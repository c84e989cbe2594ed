"""Whose the comments and blanks between tokens are, and merging them.

    // Licence.          the file's header: all up to the last blank line before the first token
                         ...
    // Adds.             the lead of `add`
    add(a, b); // Once.  the trail of `;`, with the line's end

A token's trail is the rest of its line if no token follows there, and all else leads the next token. So a statement
takes its comments and its indentation along. What follows the last trail is the file's footer.
"""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from pando.backend.diff.merge_lines import merge_lines
from pando.backend.model.syntax import Ids, Node, Source

_HEADER = re.compile(rb"(?s:.*)\n[ \t]*\r?\n|(?:\xef\xbb\xbf)?(?:#![^\n]*\n)?")
_INDENT = re.compile(rb"[ \t]*")
T = TypeVar("T", bytes, bool)


@dataclass(frozen=True)
class Extents:
    """Where the lead of each token begins, and where its trail ends."""

    starts: Ids
    ends: Ids
    header: bytes
    footer: bytes


def extents_of(source: Source) -> Extents:
    table, text = source.table, source.text
    first = table.token_starts.item(0) if len(table.tokens) else len(text)
    header = found[0] if (found := _HEADER.match(text, 0, first)) else b""
    breaks = np.append(np.flatnonzero(np.frombuffer(text, np.uint8) == 10), len(text))
    ends = table.ends[table.tokens].astype(np.int64)
    line_ends = np.minimum(breaks[np.searchsorted(breaks, ends)] + 1, len(text))
    ends = np.where(line_ends <= np.append(table.token_starts[1:], len(text)), line_ends, ends)
    bounds = np.append(len(header), ends)
    return Extents(bounds[:-1], ends, header, text[bounds.item(-1) :])


def token_range(node: Node) -> range:
    """The positions of its tokens among those of its source."""
    return range(*node.source.table.tokens.searchsorted(np.array([node.row, node.row + node.size], np.int32)))


def tokens_of(node: Node) -> list[Node]:
    positions = token_range(node)
    return [Node(node.source, row) for row in node.source.table.tokens[positions.start : positions.stop].tolist()]


def lead_of(node: Node) -> bytes:
    positions = token_range(node)
    return node.source.text[node.source.derived(extents_of).starts[positions[0]] : node.start] if positions else b""


def trail_of(node: Node) -> bytes:
    positions = token_range(node)
    return node.source.text[node.end : node.source.derived(extents_of).ends[positions[-1]]] if positions else b""


def indentation_of(node: Node) -> bytes:
    """That of the line on which it begins."""
    found = _INDENT.match(node.source.text, node.source.text.rfind(b"\n", 0, node.start) + 1)
    return found[0] if found else b""


def begins_line(node: Node) -> bool:
    text = node.source.text
    return not text[text.rfind(b"\n", 0, node.start) + 1 : node.start].removeprefix(BOM_UTF8).strip()


def shifted(lead: bytes, old: bytes, new: bytes) -> bytes:
    """The lead of a token that begins a line, with another indentation in place of `old`."""
    *lines, last = lead.split(b"\n")
    lines = [new + line[len(old) :] if line.strip() and line.startswith(old) else line for line in lines]
    return b"\n".join([*lines, new + last[len(old) :] if last.startswith(old) else last])


def chosen(old: T, ours: T, theirs: T) -> T:
    """The one that changed. If both did, the choice does not depend on which is ours."""
    return theirs if ours == old else ours if theirs == old else max(ours, theirs)


def merged_trivia(old: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """A change of blanks gives way to a change of comments. None if both changed the same line of a comment."""
    if ours in (old, theirs) or theirs == old:
        return chosen(old, ours, theirs)
    if any(text.startswith(BOM_UTF8) for text in (old, ours, theirs)):
        mark = chosen(old.startswith(BOM_UTF8), ours.startswith(BOM_UTF8), theirs.startswith(BOM_UTF8))
        rest = merged_trivia(old.removeprefix(BOM_UTF8), ours.removeprefix(BOM_UTF8), theirs.removeprefix(BOM_UTF8))
        return BOM_UTF8 + rest if mark and rest is not None else rest
    indents = [text[len(text.rstrip(b" \t")) :] for text in (old, ours, theirs)]
    indent = chosen(*indents)
    old, ours, theirs = (shifted(text, own, indent) for text, own in zip((old, ours, theirs), indents, strict=True))
    if ours.split() == theirs.split():
        return chosen(old, ours, theirs)
    if old.split() in (ours.split(), theirs.split()):
        return theirs if ours.split() == old.split() else ours
    merged = merge_lines(old, ours, theirs)
    return _with_both_additions(old, ours, theirs) if merged.marked else merged.content


def _with_both_additions(old: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """If each side only added whole lines, at one place. What one added may be a part of what the other did."""
    for place in [0, *(found.end() for found in re.finditer(rb"\n", old))][::-1]:
        head, tail = old[:place], old[place:]
        mine, other = (text[len(head) : len(text) - len(tail)] for text in (ours, theirs))
        is_added = (ours, theirs) == (head + mine + tail, head + other + tail)
        if is_added and mine.endswith(b"\n") and other.endswith(b"\n"):
            return head + (mine if other in mine else other if mine in other else mine + other) + tail
    return None
