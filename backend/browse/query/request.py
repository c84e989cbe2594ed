"""A query as a client writes it."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.requests import Count, FolderId, Id, Request

Word = Annotated[str, Meta(min_length=1)]
SomeIds = Annotated[list[Id], Meta(min_length=1, max_length=128)]

Select = Literal[
    "entities", "files", "text-matches", "symbols", "nodes", "relationships", "diagnostics", "constructs",
    "construct-relationships",
]  # fmt: skip
Role = Literal[
    "root", "child", "separator", "name", "body", "parameter", "parameters", "type-parameter", "type-parameters",
    "type", "type-argument", "type-arguments", "argument", "arguments", "statement", "statements", "member", "members",
    "modifier", "modifiers", "initializer", "condition", "then", "else", "expression", "element", "elements",
    "property", "properties", "clause", "clauses", "declaration", "declarations",
]  # fmt: skip
RelationshipKind = Literal[
    "alias", "call", "construct", "declaration", "export", "extends", "implements", "implements-member", "import",
    "module-target", "overrides", "reference",
]  # fmt: skip
Dimension = Literal["module", "entity", "language", "kind", "relationship"]
Direction = Literal["incoming", "outgoing", "either"]


class Part(Request, frozen=True):
    @property
    def given(self) -> list[str]:
        """The wire names of the fields that were sent."""
        values = msgspec.structs.astuple(self)
        return [name for name, value in zip(self.__struct_encode_fields__, values, strict=True) if value is not None]


class Predicate(Part, frozen=True):
    def __post_init__(self) -> None:
        if not self.given:
            raise ValueError(f"Give at least one of {', '.join(self.__struct_encode_fields__)}")


class Range(Part, frozen=True):
    min: Count | None = None
    max: Count | None = None

    def holds(self, number: int) -> bool:
        return (self.min or 0) <= number and (self.max is None or number <= self.max)


class NameFilter(Part, frozen=True):
    exact: Word | None = None
    matches: Word | None = None
    flags: str | None = None

    def __post_init__(self) -> None:
        if self.given not in (["exact"], ["matches"], ["matches", "flags"]):
            raise ValueError("Give either `exact`, or `matches` with optional `flags`")


class NodePredicate(Predicate, frozen=True):
    node_ids: list[Id] | None = None
    kind: list[str] | None = None
    name: NameFilter | None = None
    role: list[Role] | None = None
    child_index: list[Count] | None = None
    depth: Range | None = None
    preorder: Range | None = None


class RelatedTo(Part, frozen=True):
    direction: Direction
    node_ids: list[Id] | None = None
    kind: list[str] | None = None
    name: NameFilter | None = None
    role: list[Role] | None = None
    child_index: list[Count] | None = None
    preorder: Range | None = None

    def __post_init__(self) -> None:
        if len(self.given) < 2:
            raise ValueError(f"Give at least one of {', '.join(self.__struct_encode_fields__[1:])}")

    @property
    def seeds(self) -> NodePredicate:
        return NodePredicate(self.node_ids, self.kind, self.name, self.role, self.child_index, None, self.preorder)


class Link(Part, frozen=True):
    symbol_id: Id | None = None
    node_id: Id | None = None
    direction: Direction | None = None

    def __post_init__(self) -> None:
        if (self.symbol_id is None) == (self.node_id is None):
            raise ValueError("Give exactly one of `symbolId` and `nodeId`")


class ParameterPredicate(Predicate, frozen=True):
    ordinal: Range | None = None
    name: NameFilter | None = None
    optional: bool | None = None
    rest: bool | None = None
    has_initializer: bool | None = None
    type_node_ids: SomeIds | None = None


class Parameters(Part, frozen=True):
    any: ParameterPredicate


class SignatureFlags(Predicate, frozen=True):
    is_async: bool | None = msgspec.field(default=None, name="async")
    generator: bool | None = None
    static: bool | None = None
    abstract: bool | None = None
    accessibility: Literal["public", "protected", "private", "none"] | None = None


class SignaturePredicate(Predicate, frozen=True):
    parameter_count: Range | None = None
    parameters: Parameters | None = None
    return_type_node_ids: SomeIds | None = None
    has_explicit_return_type: bool | None = None
    flags: SignatureFlags | None = None


class Scope(Part, frozen=True):
    directory: FolderId | None = None
    languages: list[str] | None = None
    entities: list[str] | None = None
    files: Annotated[list[Annotated[str, Meta(min_length=1, max_length=4096)]], Meta(max_length=128)] | None = None
    node_ids: list[Id] | None = None
    symbol_ids: list[Id] | None = None
    construct_ids: Annotated[list[Id], Meta(max_length=128)] | None = None


class Where(Part, frozen=True):
    kind: list[str] | None = None
    name: NameFilter | None = None
    role: list[Role] | None = None
    child_index: list[Count] | None = None
    depth: Range | None = None
    preorder: Range | None = None
    parent: NodePredicate | None = None
    ancestor: NodePredicate | None = None
    child: NodePredicate | None = None
    region: Literal["whole-node", "body"] | None = None
    relationship_kinds: Annotated[list[RelationshipKind], Meta(max_length=12)] | None = None
    construct_relationship_kinds: Annotated[list[Word], Meta(max_length=128)] | None = None
    construct_relationship_direction: Direction | None = None
    declaration: Link | None = None
    references: Link | None = None
    calls: Link | None = None
    imports: Link | None = None
    exports: Link | None = None
    aliases: Link | None = None
    extends: Link | None = None
    implements: Link | None = None
    implements_members: Link | None = None
    overrides: Link | None = None
    related_to: RelatedTo | None = None
    signature: SignaturePredicate | None = None

    @property
    def links(self) -> dict[str, Link]:
        """The relationship predicates that were sent, by wire name."""
        named = zip(self.__struct_encode_fields__, msgspec.structs.astuple(self), strict=True)
        return {name: value for name, value in named if isinstance(value, Link)}


class Measure(Part, frozen=True):
    op: Literal["count", "sum", "avg"]
    field: str | None = None


class Aggregate(Part, frozen=True):
    measures: Annotated[list[Measure], Meta(min_length=1, max_length=8)]
    group_by: list[Dimension] | None = None


class Query(Part, frozen=True):
    key: Annotated[str, Meta(min_length=1, max_length=128)]
    select: Select
    scope: Scope | None = None
    where: Where | None = None
    fts_query: Annotated[str, Meta(min_length=1, max_length=16384)] | None = None
    include: Annotated[list[Literal["editing", "metadata"]], Meta(max_length=2)] | None = None
    include_view_summary: bool | None = None
    facets: list[Dimension] | None = None
    aggregate: Aggregate | None = None
    limit: Annotated[int, Meta(ge=1, le=PAGE_SIZE)] | None = None
    continuation: Annotated[str, Meta(max_length=4096)] | None = None

    def __post_init__(self) -> None:
        if self.include and len(set(self.include)) < len(self.include):
            raise ValueError("`include` names the same enrichment twice")
