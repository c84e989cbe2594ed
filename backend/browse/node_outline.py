"""An outline: a line for a node and for each of its parts, with the IDs to read next."""

import msgspec

from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable

_DEEPEST = 4
# What `outlineOmittedCount` and the JSON around the lines can take.
_FRAME_BYTES = len('"outline":"","outlineOmittedCount":9999999,')


def node_outline(outlining: Outlining, node: Node, budget: int) -> Json:
    """Shallow parts come before deep ones, and a nested list is given whole or not at all. The first line always is."""
    title = clip(printable(node.source.path), 240).replace("\n", "\\n") if node.row == 0 else outlining.signature(node)
    lines = {node.row: _line(node, 0, title)}
    room, omitted = budget - _FRAME_BYTES - _cost(lines[node.row]), 0
    groups = [outlining.parts(node) or _children(node)]
    for depth in range(1, _DEEPEST + 1):
        shown: list[Node] = []
        for group in groups:
            fitting, cost = _fitting(outlining, group, depth, room)
            if depth == 1 or len(fitting) == len(group):
                lines |= fitting
                room -= cost
                shown += group[: len(fitting)]
            omitted += sum(part.row not in lines for part in group)
        groups = [outlining.parts(part) for part in shown if outlining.is_container(part)]
    outline = "\n".join(lines[row] for row in sorted(lines))
    return {"outline": outline} | ({"outlineOmittedCount": omitted} if omitted else {})


def _fitting(outlining: Outlining, parts: list[Node], depth: int, room: int) -> tuple[dict[int, str], int]:
    lines, spent = {}, 0
    for part in parts:
        line = _line(part, depth, outlining.signature(part))
        if spent + _cost(line) > room:
            break
        lines[part.row], spent = line, spent + _cost(line)
    return lines, spent


def _children(node: Node) -> list[Node]:
    """What there is to drill into where a node has no body: its children, less punctuation and keywords."""
    children = [each for child in node.values for each in (child.values if child.is_list else [child])]
    return [
        each for each in children if each.end > each.start and (each.size > 1 or each.field or each.role != "child")
    ]


def _line(node: Node, depth: int, text: str) -> str:
    last = node.source.line_of(max(node.start, node.end - 1))
    return f"{'  ' * depth}#{node.id} L{node.line}{f'-{last}' if last > node.line else ''} {text}"


def _cost(line: str) -> int:
    # The two quotes stand for the escaped line break.
    return len(msgspec.json.encode(line))
