"""The read-node tool."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from pando.backend.browse.read_node import Detail, NodeReader
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import DEFAULT_READ_BYTES, MAX_NODE_READ_BYTES, PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.requests import Count, Id, Request, optional_id
from pando.backend.model.syntax import Node
from pando.backend.tools.tool import Call, tool

GUIDE = """
Reads up to 20 nodes by ID, in the order given, from the head or from `snapshotId`. `code` is a node's exact text
without the comments before it. A file's root (`rootNodeId`) gives the whole file.

```json
{"nodeIds": ["<node FunctionDeclaration export function getUser>"], "includeNavigation": true}
```

| `detail` | Gives |
|---|---|
| `auto` (default) | `code` if it fits, otherwise `outline` |
| `outline` | `outline` |
| `full` | `code`, or the refusal `limit-exceeded` with the `requiredBytes` |

An outline is the cheap way into a file or a class. Each line is `#nodeId`, the lines that the node spans, and its code
with bodies left out. Read any of those IDs next, or edit at it.

```json
{"nodeIds": ["<node InterfaceDeclaration export interface User>"], "detail": "outline"}
```

```text
#310 L1-40 src/cart.ts
  #314 L3-31 export class Cart { … }
    #326 L4 private items: Item[] = [];
    #352 L6-12 add(item: Item): void { … }
  #590 L33-40 export function total(cart: Cart): number { … }
```

`outlineOmittedCount` counts lines that did not fit: outline a part, or raise `maxBytes`.

`maxBytes` (16384; at most 16 MiB is sent) bounds the whole result. Nodes that do not fit are left for `nextRequest`,
which pins the snapshot: send it unchanged.

`includeNavigation` adds `navigation`: `parentNodeId`, `rootNodeId`, `leadingComments`, a callable's `signature`, the
`symbolId` that the node declares, the nearest `containingDeclaration` and `containingCallable` (if they are one node,
only the second has the signature), and `uses`, the first 20 project symbols that it uses but does not declare.

Where a deletion left a required slot empty, the node lists `missingChildren`: fill each with `insert`, position
`fill-child`. `includeMissingChildHistory` adds what stood there before, as `formerKind` and `formerLabel`.
"""


class ReadNodeRequest(Request, frozen=True):
    node_ids: Annotated[list[Id], Meta(min_length=1, max_length=PAGE_SIZE)]
    snapshot_id: Id | None = None
    detail: Detail = "auto"
    max_bytes: Count = DEFAULT_READ_BYTES
    include_missing_child_history: bool = False
    include_navigation: bool = False


@tool(
    "read-node", "Read nodes by ID, as exact code or as an outline with IDs to drill into.", read_only=True, guide=GUIDE
)
def _read_node(call: Call, request: ReadNodeRequest) -> Json:
    view = call.workspace.view(optional_id(request.snapshot_id))
    nodes = [view.node(parse_id(each), f"nodeIds[{position}]") for position, each in enumerate(request.node_ids)]
    budget = min(request.max_bytes, MAX_NODE_READ_BYTES)
    pinned: Json = msgspec.to_builtins(
        msgspec.structs.replace(request, snapshot_id=str(view.snapshot_id), max_bytes=budget)
    )

    def request_for(rest: Sequence[Node]) -> Json:
        return pinned | {"nodeIds": [str(node.id) for node in rest]}

    extras = (request.include_navigation, request.include_missing_child_history)
    return NodeReader(view, request.detail, budget, *extras, request_for).read(nodes)
