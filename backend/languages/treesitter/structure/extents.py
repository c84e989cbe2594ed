"""The text that belongs to a list's value: the comments directly above it, and those after it on its line."""

import re
from dataclasses import dataclass, replace

from pando.backend.languages.capabilities.structure import Fragment
from pando.backend.languages.treesitter.description import Description
from pando.backend.languages.treesitter.structure.indentation import indent_of, line_before
from pando.backend.model.syntax import Node

BODY_ROLES = ("statements", "members", "declarations", "clauses")
_FILE_HEADER = re.compile(rb"#!|//!|coding[:=]|copyright|licen[cs]e", re.IGNORECASE)


@dataclass(frozen=True)
class Extent:
    """The text from `start` to `end` moves as one. In a list with commas, `remark` follows the comma.

    `stop` is where all of it ends, and `separator` the text from `end` to the end of the separator, if it has one.
    """

    node: Node
    start: int
    end: int
    stop: int
    separator: bytes = b""
    remark: bytes = b""

    @staticmethod
    def bare(node: Node) -> "Extent":
        return Extent(node, node.start, node.end, node.end)

    @property
    def ends_in_comment(self) -> bool:
        return bool(self.remark) or self.end > self.node.end


def closer_of(sequence: Node) -> Node | None:
    following = sequence.row + sequence.size
    if not sequence.owner.contains(after := Node(sequence.source, following)):
        return None
    return after if after.kind in (")", "]", "}", ">") else None


def extents_of(description: Description, sequence: Node) -> list[Extent]:
    """Comments at the edge of a list without brackets are left to what holds the list, unless that is a body."""
    children, extents = sequence.children, list[Extent]()
    has_commas = description.run_behind(sequence).separator == ","
    is_bounded = sequence.role in BODY_ROLES or sequence.role == "modifiers" or closer_of(sequence) is not None
    for index, node in enumerate(children):
        if node.role == "separator":
            continue
        following = children[index + 1 : index + 2]
        last = following[0] if following and following[0].role == "separator" else node
        leads = extents or sequence.start > sequence.owner.start or sequence.owner.row == 0
        start = _lead(description, node, extents[-1].stop if extents else 0) if leads else node.start
        stop = _trail(description, node, last.end) if is_bounded or last != children[-1] else last.end
        if has_commas or last != node:
            text = node.source.text
            extents.append(Extent(node, start, node.end, stop, text[node.end : last.end], text[last.end : stop]))
        else:
            extents.append(Extent(node, start, stop, stop))
    return extents


def whole_extents(description: Description, fragment: Fragment) -> list[Extent]:
    """Extents of new code that leave none of its comments behind."""
    first, text = fragment.roots[0], fragment.roots[0].source.text
    is_listed = first.parent is not None and first.parent.is_list
    extents = extents_of(description, first.owner.children[0]) if is_listed else [Extent.bare(first)]
    whole, floor = [], fragment.start
    for extent in extents:
        gap = text[floor : extent.node.start]
        whole.append(replace(extent, start=extent.node.start - len(gap.lstrip(b", \t\r\n"))))
        floor = extent.stop
    last = whole[-1]
    if is_listed and (last.separator or description.run_behind(first.owner.children[0]).separator == ","):
        whole[-1] = replace(last, remark=text[last.end + len(last.separator) : fragment.end])
    else:
        whole[-1] = replace(last, end=fragment.end)
    return whole


def _lead(description: Description, node: Node, floor: int) -> int:
    text, start = node.source.text, node.start
    comments = list(re.compile(description.comment).finditer(text, max(floor, node.full_start), start))
    indent = indent_of(line_before(text, start))
    for comment in reversed(comments):
        between, before = text[comment.end() : start], line_before(text, comment.start())
        if between.strip() or between.count(b"\n") > 1 or (b"\n" in between and before != indent):
            break
        start = comment.start()
    is_header = node.full_start == 0 and _FILE_HEADER.search(text, start, node.start)
    return node.start if is_header else start


def _trail(description: Description, node: Node, end: int) -> int:
    """Where indentation makes the blocks, the comments at the foot of a block belong to it too."""
    text = node.source.text
    following = node.source.token_at(end)
    limit = following.start if following.row else len(text)
    remark = re.compile(rb"(?:[ \t,]*(?>%s))+(?=[ \t]*(?:\r?\n|\Z))" % description.comment).match(text, end, limit + 1)
    end = remark.end() if remark and remark.end() <= limit else end
    if description.filler and any(each.role in BODY_ROLES for each in node.children):
        indent = indent_of(line_before(text, node.start))
        deeper = re.compile(rb"(?:\s*\n%s[ \t]+(?:%s))+" % (indent, description.comment)).match(text, end, limit)
        end = deeper.end() if deeper else end
    return end
