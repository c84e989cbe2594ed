"""Reading nodes within a budget of bytes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from pando.backend.browse.navigation import navigation_of
from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.model.limits import MAX_NODE_READ_BYTES, MIB, PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.missing_children import missing_children
from pando.backend.workspace.view import View

Detail = Literal["auto", "outline", "full"]
_DEEPEST = 4
# What `outlineOmittedCount` and the JSON around the lines can take.
_FRAME_BYTES = len('"outline":"","outlineOmittedCount":9999999,')


@dataclass(frozen=True)
class NodeReader:
    """`budget` bounds the whole result as compact JSON. `request_for` makes the request that reads other nodes."""

    view: View
    detail: Detail
    budget: int
    with_navigation: bool
    with_history: bool
    request_for: Callable[[Sequence[Node]], Json]

    def read(self, nodes: Sequence[Node]) -> Json:
        """A node gets as much detail as a page of its own has room for, and waits for the next page if it must."""
        heads = [self._head(node) for node in nodes]
        if self.detail != "outline" and sum(node.end - node.start for node in nodes) <= self.budget:
            whole = self._page([head | {"code": node.text} for node, head in zip(nodes, heads, strict=True)], [])
            if _size(whole) <= self.budget:
                return whole
        items: list[Json] = []
        for position, (node, head) in enumerate(zip(nodes, heads, strict=True)):
            rest = nodes[position + 1 :]
            item = self._item(node, head, self.budget - _size(self._page([head], rest)))
            if (needed := _size(self._page([*items, item], rest))) > self.budget:
                if items:
                    break
                raise self._too_large(node, needed)
            items.append(item)
        return self._page(items, nodes[len(items) :])

    def _head(self, node: Node) -> Json:
        head: Json = {
            "nodeId": str(node.id),
            "kind": node.kind,
            "path": printable(node.source.path),
            "line": node.line,
        }
        if missing := missing_children(self.view, node):
            head["missingChildren"] = [each.to_wire(with_history=self.with_history) for each in missing[:PAGE_SIZE]]
            head["missingChildCount"] = len(missing)
        if self.with_navigation:
            head["navigation"] = navigation_of(self.view, node)
        return head

    def _item(self, node: Node, head: Json, room: int) -> Json:
        if self.detail == "full" or (self.detail == "auto" and node.end - node.start <= room):
            code = {"code": node.text}
            # Joined to the head, it loses two braces and gains a comma.
            if self.detail == "full" or _size(code) - 1 <= room:
                return head | code
        length = {"byteLength": node.end - node.start}
        outlining = self.view.language(node.source).capability(Outlining)
        return head | length | _node_outline(outlining, node, room - _size(length))

    def _page(self, items: list[Json], rest: Sequence[Node]) -> Json:
        page = {"snapshotId": str(self.view.snapshot_id), "nodes": items}
        return page | {"nextRequest": self.request_for(rest)} if rest else page

    def _too_large(self, node: Node, needed: int) -> Refusal:
        # The larger maxBytes is itself written in nextRequest.
        needed += len(str(needed)) + len(',"maxBytes":')
        cures = [f"raise maxBytes to {needed}"] if needed <= MAX_NODE_READ_BYTES else []
        cures += ['use detail "outline" and read its parts'] if self.detail == "full" else []
        return Refusal(
            "limit-exceeded",
            f"Node {node.id} does not fit in maxBytes {self.budget}.",
            f"You can {', or '.join(cures)}. A reply holds at most {MAX_NODE_READ_BYTES // MIB} MiB.",
            details={"nodeId": str(node.id), "requiredBytes": needed},
        )


def _size(value: Json) -> int:
    return len(msgspec.json.encode(value))


def _node_outline(outlining: Outlining, node: Node, budget: int) -> Json:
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
