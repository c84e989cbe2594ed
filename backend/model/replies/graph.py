"""What the commands `graph`, `query`, `type` and `uid` are answered with."""

import msgspec

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.code import UncertainUse


class GraphNode(Reply):
    """`types` is there if it has several. Only `EmitWithEdges` gives its edges."""

    id: str
    type: str
    name: str
    types: list[str] = []
    path: str = ""
    line: int = 0
    version: str = ""
    author: str = ""
    operation: str = ""
    created_at: str = ""
    edges: "list[GraphEdge] | None" = None
    edge_count: int | None = None
    edges_truncated: bool | None = None


class GraphEdge(Reply):
    """`node` is at its far end, and `path` and `line` are the first place that relates the two."""

    direction: str
    kind: str
    node: GraphNode
    path: str = ""
    line: int = 0


class Gaps(Reply, kw_only=True):
    """Why an answer's `outcome` is `partial`."""

    outcome: str = ""
    warnings: list[str] = []
    uncertain: list[UncertainUse] = []
    uncertain_count: int = 0


class NodeCounts(Gaps):
    snapshot_id: str
    counts: dict[str, int]
    total: int


class NodeDetails(Gaps):
    """`edgeCounts` are by direction, then by kind."""

    snapshot_id: str
    node: GraphNode
    edge_counts: dict[str, dict[str, int]]


class Neighbors(Gaps):
    snapshot_id: str
    node: GraphNode
    edges: list[GraphEdge]
    count: int
    truncated: bool


class GraphPath(Gaps):
    snapshot_id: str
    found: bool
    start: GraphNode = msgspec.field(name="from")
    end: GraphNode = msgspec.field(name="to")
    edges: list[GraphEdge]
    length: int | None = None
    truncated: bool | None = None


class QuerySection(Reply, kw_only=True):
    """One of `EmitCount` has no `nodes`."""

    name: str = ""
    count: int
    nodes: list[GraphNode] | None = None
    truncated: bool | None = None


class QueryAnswer(Gaps):
    snapshot_id: str
    sections: list[QuerySection]


class QueryMethod(Reply):
    name: str
    usage: str
    description: str


class GraphVocabulary(Reply):
    methods: list[QueryMethod]
    node_types: list[str]
    edge_kinds: list[str]
    fields: list[str]
    operators: list[str]


class DescribedMember(Reply):
    name: str
    signatures: list[str]
    documentation: str


class DescribedSymbol(Reply, kw_only=True):
    """One of a dependency has no `line` and no `symbolId`."""

    name: str
    path: str
    line: int = 0
    symbol_id: str = ""
    signatures: list[str]
    documentation: str
    members: list[DescribedMember]
    member_count: int


class TypeDescription(Reply):
    """`lines` say the same as text, each with its meaning."""

    snapshot_id: str
    symbols: list[DescribedSymbol]
    truncated: bool
    lines: list[list[str]]


class Identified(Reply):
    snapshot_id: str
    id: str
    kind: str
    name: str
    path: str


class FreshIds(Reply):
    ids: list[str]
