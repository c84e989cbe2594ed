"""The tools behind the commands `graph`, `query`, `type` and `uid`, and the workstation's Type tab."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Annotated, Literal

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
from pando.backend.tools.tool import Call, Tool
from pando.backend.workspace.language_support import unfollowed

Text = Annotated[str, Meta(min_length=1, max_length=4096)]
Words = Annotated[tuple[Text, ...], Meta(max_length=50)]
Limit = Annotated[int, Meta(ge=1)]
Answer = QueryAnswer | NodeCounts | GraphPath | Neighbors | NodeDetails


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


def _vocabulary(_: Call, __: Request) -> GraphVocabulary:
    from pando.backend.browse.graph.methods import vocabulary

    return vocabulary()


def _ask(call: Call, request: CountRequest | NameRequest | PathRequest | QueryRequest) -> Answer:
    from pando.backend.browse.graph import code_graph, methods, questions

    with _deadline(call) as check:
        graph = code_graph.CodeGraph(call.workspace.view(), check)
        result: Answer
        match request:
            case QueryRequest():
                result = methods.run_chain(graph, request.chain, min(request.limit, MAX_EMITTED_NODES))
            case CountRequest():
                result = questions.count(graph, request.types)
            case PathRequest():
                result = questions.path(graph, request.start, request.end, request.kinds, request.directed)
            case NeighborsRequest():
                page = slice(request.skip, request.skip + min(request.limit, MAX_EMITTED_NODES))
                result = questions.neighbors(graph, request.name, request.direction, request.types, request.kinds, page)
            case NameRequest():
                result = questions.node(graph, request.name)
        # A way that was found is one, whatever other ways there may be.
        uncertainty = Uncertainty() if isinstance(result, GraphPath) and result.found else graph.uncertainty()
        if gaps := [gap for gap in (unfollowed(graph.view, graph.followed), uncertainty.reason) if gap]:
            result.outcome, result.warnings = "partial", gaps
            result.uncertain, result.uncertain_count = uncertainty.listed(graph.view), len(uncertainty.places)
        return result


def _type(call: Call, request: NameRequest) -> TypeDescription:
    from pando.backend.browse.descriptions import describe_name

    with _deadline(call) as check:
        return describe_name(call.workspace.view(), request.name, check)


def _type_at(call: Call, request: DefinitionRequest) -> TypeDescription:
    from pando.backend.browse.descriptions import describe_node

    view = request.view(call)
    entry, node = request.at.spot.resolve(view)
    return describe_node(view, node or view.source(entry).root)


def _fresh(call: Call, request: FreshRequest) -> FreshIds:
    return FreshIds([str(each) for each in call.workspace.store.documents.reserve(request.count)])


def _uid(call: Call, request: UidRequest) -> Identified:
    from pando.backend.browse.lookup import identify

    with _deadline(call) as check:
        return identify(call.workspace.view(), request.kind, request.name, check)


TOOLS = [
    Tool("graph-types", "List the graph's types, edges and methods.", Request, _vocabulary, "commands", True),
    Tool("graph-count", "Count the graph's nodes by type.", CountRequest, _ask, "commands", True),
    Tool("graph-node", "Give a node and count its edges.", NameRequest, _ask, "commands", True),
    Tool("graph-neighbors", "List a node's edges.", NeighborsRequest, _ask, "commands", True),
    Tool("graph-path", "Find the shortest way between two nodes.", PathRequest, _ask, "commands", True),
    Tool("graph-query", "Walk the graph with a chain of calls.", QueryRequest, _ask, "commands", True),
    Tool("type", "Describe a symbol by its name.", NameRequest, _type, "commands", True),
    Tool("uid", "Give the ID of a file, a symbol, a script, a route or an agent.", UidRequest, _uid, "commands", True),
    Tool("uid-fresh", "Give IDs that nothing else will have.", FreshRequest, _fresh, "commands"),
    Tool("pane-type", "Describe the symbol at a place.", DefinitionRequest, _type_at, "person", True),
]
