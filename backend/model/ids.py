"""The kinds of durable ID.

Documents, versions and nodes share one counter that hands out even numbers only. A symbol's ID is the odd number
after its oldest declaration's node ID, so it never depends on indexing order and is never mistaken for a node.
Snapshots count from 1 by themselves, because people read and type them.
"""

from typing import NewType

DocumentId = NewType("DocumentId", int)
VersionId = NewType("VersionId", int)
NodeId = NewType("NodeId", int)
SymbolId = NewType("SymbolId", int)
SnapshotId = NewType("SnapshotId", int)

ID_STEP = 2
LARGEST_ID = 2**62


def symbol_of(declaration: int) -> SymbolId:
    """The ID of a symbol whose oldest declaration is this node."""
    return SymbolId(declaration + 1)


def first_declaration_of(symbol: int) -> NodeId:
    """The node that a symbol's ID derives from."""
    return NodeId(symbol - 1)


def is_symbol_id(number: int) -> bool:
    return number % ID_STEP == 1


def parse_id(text: str) -> int:
    """Read a decimal ID from a request. One too large to store becomes a number that names nothing."""
    return min(int(text), LARGEST_ID) if len(text) < 20 else LARGEST_ID
