"""The tools behind the commands `graph`, `query`, `type` and `uid`, and the workstation's Type tab."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from msgspec import Meta

from pando.backend.browse.query.context import Deadline, OutOfTime
from pando.backend.browse.uncertainty import Uncertainty
from pando.backend.model.limits import INDEX_WAIT_SECONDS, MAX_EMITTED_NODES, MAX_FRESH_IDS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.graph import (
    FreshIds,
    GraphPath,
    GraphVocabulary,
    Identified,
    Neighbors,
    NodeCounts,
    NodeDetails,
    QueryAnswer,
    TypeDescription,
)
from pando.backend.model.requests import Count, Request
from pando.backend.tools.catalog.workstation.code_panes import DefinitionRequest
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.language_support import unfollowed

if TYPE_CHECKING:
    from pando.backend.browse.graph.code_graph import CodeGraph

Text = Annotated[str, Meta(min_length=1, max_length=4096)]
Words = Annotated[tuple[Text, ...], Meta(max_length=50)]
Limit = Annotated[int, Meta(ge=1)]
Answer = TypeVar("Answer", QueryAnswer, NodeCounts, GraphPath, Neighbors, NodeDetails)


class NameRequest(Request, frozen=True):
    name: Text


class CountRequest(Request, frozen=True):
    types: Words = ()


class NeighborsRequest(NameRequest, frozen=True):
    direction: Literal["out", "in"] | None = None
    types: Words = ()
    kinds: Words = ()
    skip: Count = 0
    limit: Limit = MAX_EMITTED_NODES


class PathRequest(Request, frozen=True):
    start: Text
    end: Text
    kinds: Words = ()
    directed: bool = False


class QueryRequest(Request, frozen=True):
    chain: str
    limit: Limit = MAX_EMITTED_NODES


class FreshRequest(Request, frozen=True):
    count: Annotated[int, Meta(ge=1, le=MAX_FRESH_IDS)] = 1


class UidRequest(NameRequest, frozen=True):
    kind: Literal["file", "symbol", "script", "endpoint", "agent"]


@contextlib.contextmanager
def _deadline(call: Call) -> Iterator[Callable[[], None]]:
    """What to call now and then, so that a cancelled or endless call ends."""
    try:
        yield Deadline(time.monotonic() + INDEX_WAIT_SECONDS, call.cancelled).check
    except OutOfTime:
        message = f"There was no answer within {INDEX_WAIT_SECONDS} s."
        raise Refusal("limit-exceeded", message, "Try again: what was indexed meanwhile is kept.") from None


@tool("graph-types", "List the graph's types, edges and methods.", audience="commands", read_only=True)
def _vocabulary(_: Call, __: Request) -> GraphVocabulary:
    from pando.backend.browse.graph.methods import vocabulary

    return vocabulary()


@tool("graph-count", "Count the graph's nodes by type.", audience="commands", read_only=True)
def _count(call: Call, request: CountRequest) -> NodeCounts:
    from pando.backend.browse.graph.questions import count

    return _ask(call, lambda graph: count(graph, request.types))


@tool("graph-node", "Give a node and count its edges.", audience="commands", read_only=True)
def _node(call: Call, request: NameRequest) -> NodeDetails:
    from pando.backend.browse.graph.questions import node

    return _ask(call, lambda graph: node(graph, request.name))


@tool("graph-neighbors", "List a node's edges.", audience="commands", read_only=True)
def _neighbors(call: Call, request: NeighborsRequest) -> Neighbors:
    from pando.backend.browse.graph.questions import neighbors

    page = slice(request.skip, request.skip + min(request.limit, MAX_EMITTED_NODES))
    return _ask(
        call, lambda graph: neighbors(graph, request.name, request.direction, request.types, request.kinds, page)
    )


@tool("graph-path", "Find the shortest way between two nodes.", audience="commands", read_only=True)
def _path(call: Call, request: PathRequest) -> GraphPath:
    from pando.backend.browse.graph.questions import path

    return _ask(call, lambda graph: path(graph, request.start, request.end, request.kinds, request.directed))


@tool("graph-query", "Walk the graph with a chain of calls.", audience="commands", read_only=True)
def _query(call: Call, request: QueryRequest) -> QueryAnswer:
    from pando.backend.browse.graph.methods import run_chain

    return _ask(call, lambda graph: run_chain(graph, request.chain, min(request.limit, MAX_EMITTED_NODES)))


def _ask(call: Call, question: Callable[["CodeGraph"], Answer]) -> Answer:
    from pando.backend.browse.graph.code_graph import CodeGraph

    with _deadline(call) as check:
        graph = CodeGraph(call.workspace.view(), check)
        result = question(graph)
        # A way that was found is one, whatever other ways there may be.
        uncertainty = Uncertainty() if isinstance(result, GraphPath) and result.found else graph.uncertainty()
        if gaps := [gap for gap in (unfollowed(graph.view, graph.followed), uncertainty.reason) if gap]:
            result.outcome, result.warnings = "partial", gaps
            result.uncertain, result.uncertain_count = uncertainty.listed(graph.view), len(uncertainty.places)
        return result


@tool("type", "Describe a symbol by its name.", audience="commands", read_only=True)
def _type(call: Call, request: NameRequest) -> TypeDescription:
    from pando.backend.browse.descriptions import describe_name

    with _deadline(call) as check:
        return describe_name(call.workspace.view(), request.name, check)


@tool("pane-type", "Describe the symbol at a place.", audience="person", read_only=True)
def _type_at(call: Call, request: DefinitionRequest) -> TypeDescription:
    from pando.backend.browse.descriptions import describe_node

    view = request.view(call)
    entry, node = request.at.spot.resolve(view)
    return describe_node(view, node or view.source(entry).root)


@tool("uid-fresh", "Give IDs that nothing else will have.", audience="commands")
def _fresh(call: Call, request: FreshRequest) -> FreshIds:
    return FreshIds([str(each) for each in call.workspace.store.documents.reserve(request.count)])


@tool("uid", "Give the ID of a file, a symbol, a script, a route or an agent.", audience="commands", read_only=True)
def _uid(call: Call, request: UidRequest) -> Identified:
    from pando.backend.browse.lookup import identify

    with _deadline(call) as check:
        return identify(call.workspace.view(), request.kind, request.name, check)
