"""pando graph"""

import sys

import click

from pando.app.graph_text import limit_option, say_edge, say_fields, say_node, say_truncated
from pando.app.host_call import ask
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say, unless_json
from pando.backend.model.replies.base import read_reply, to_wire
from pando.backend.model.replies.graph import GraphPath, GraphVocabulary, Neighbors, NodeCounts, NodeDetails

_edge_option = click.option("-e", "--edge", "kinds", multiple=True, metavar="KIND", help="Only edges of this kind.")


@click.group("graph")
def command() -> None:
    """Read the graph of the head's files, symbols, packages and snapshots.

    A node is given by its ID, a file's path from the top of the project, or a symbol's name.
    """


@command.command("types")
@json_option
@pass_invocation
def _types(invocation: Invocation, as_json: bool) -> None:
    """List the types of node and the kinds of edge."""
    result = ask(invocation, "graph-types")
    if as_json:
        print_json({key: result[key] for key in ("nodeTypes", "edgeKinds")})
        return
    vocabulary = read_reply(GraphVocabulary, result)
    for noun, words in (("node", vocabulary.node_types), ("edge", vocabulary.edge_kinds)):
        for word in words:
            say_fields(noun, word)


@command.command("count")
@click.argument("types", nargs=-1, metavar="[TYPE]...")
@json_option
@pass_invocation
def _count(invocation: Invocation, types: tuple[str, ...], as_json: bool) -> None:
    """Count the nodes of each type. For one type, print only the number."""
    counted = unless_json(ask(invocation, "graph-count", types=types), NodeCounts, as_json)
    if len(types) == 1:
        say_fields(counted.total)
    else:
        for pair in (*counted.counts.items(), ("total", counted.total)):
            say_fields(*pair)


@command.command("node")
@click.argument("name", metavar="ID")
@json_option
@pass_invocation
def _node(invocation: Invocation, name: str, as_json: bool) -> None:
    """Show a node's fields, and count its edges."""
    result = ask(invocation, "graph-node", name=name)
    details = unless_json(result, NodeDetails, as_json)
    for field, value in to_wire(details.node).items():
        say_fields(field, ",".join(value) if isinstance(value, list) else value)
    for direction, counts in details.edge_counts.items():
        for kind, count in counts.items():
            say_fields(f"{direction} {kind}", count)


@command.command("neighbors")
@click.argument("name", metavar="ID")
@click.option("--out", "is_out", is_flag=True, help="The edges that start at the node.")
@click.option("--in", "is_in", is_flag=True, help="The edges that end at the node.")
@_edge_option
@click.option("-t", "--type", "types", multiple=True, metavar="TYPE", help="Only neighbors of this type.")
@click.option("--skip", type=click.IntRange(0, 2**31), default=0, metavar="N", help="Leave out the first N.")
@limit_option
@json_option
@pass_invocation
def _neighbors(
    invocation: Invocation, /, is_out: bool, is_in: bool, skip: int, as_json: bool, **fields: object
) -> None:
    """List a node's edges, each with the node at its other end."""
    direction = None if is_out == is_in else "out" if is_out else "in"
    result = ask(invocation, "graph-neighbors", direction=direction, skip=skip, **fields)
    page = unless_json(result, Neighbors, as_json)
    for edge in page.edges:
        say_edge(edge)
    if page.truncated:
        say_truncated(len(page.edges), page.count, "edges", f"Go on with --skip {skip + len(page.edges)}.")


@command.command("path")
@click.argument("start", metavar="A")
@click.argument("end", metavar="B")
@_edge_option
@click.option("--directed", is_flag=True, help="Never go against an edge.")
@json_option
@pass_invocation
def _path(invocation: Invocation, /, as_json: bool, **fields: object) -> None:
    """Find the shortest way from A to B along the edges or, failing that, also against them.

    The exit status is 1 if there is none.
    """
    result = ask(invocation, "graph-path", **fields)
    way = read_reply(GraphPath, result)
    if as_json:
        print_json(result)
    elif way.found:
        say_node(way.start)
        for edge in way.edges:
            say_edge(edge)
        if way.truncated:
            say_truncated(len(way.edges), way.length or 0, "steps", "Go on from the last node.")
    else:
        say(f"There is no path from {way.start.name} to {way.end.name}.", to_errors=True)
    if not way.found:
        sys.exit(1)
