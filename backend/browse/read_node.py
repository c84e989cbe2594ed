"""Reading nodes within a budget of bytes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from pando.backend.browse.navigation import navigation_of
from pando.backend.browse.node_outline import node_outline
from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.model.limits import MAX_NODE_READ_BYTES, MIB, PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import printable
from pando.backend.workspace.missing_children import missing_children
from pando.backend.workspace.view import View

Detail = Literal["auto", "outline", "full"]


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
        return head | length | node_outline(outlining, node, room - _size(length))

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
