"""The graph as lines of tab-separated fields. A line that begins with `#` is a heading, or says what was left out."""

import click

from pando.app.output import say
from pando.backend.model.limits import MAX_EMITTED_NODES
from pando.backend.model.replies.graph import GraphEdge, GraphNode

limit_option = click.option(
    "-n",
    "--limit",
    type=click.IntRange(1, 2**31),
    metavar="N",
    help=f"List at most N, and never more than {MAX_EMITTED_NODES}.",
)


def say_fields(*fields: object) -> None:
    say("\t".join(str(each).replace("\t", "\\t") for each in fields))


def say_node(node: GraphNode) -> None:
    say_fields(*_node_fields(node))


def say_edge(edge: GraphEdge, indent: str = "") -> None:
    arrow = f"-{edge.kind}->" if edge.direction == "out" else f"<-{edge.kind}-"
    say_fields(indent + arrow, *_node_fields(edge.node), *([f"at {_place(edge)}"] if edge.line else ()))


def say_truncated(shown: int, count: int, noun: str, advice: str, indent: str = "") -> None:
    say(f"{indent}# truncated: {shown} of {count} {noun} shown. {advice}")


def _node_fields(node: GraphNode) -> list[str]:
    return [node.id, ",".join(node.types or [node.type]), node.name, _place(node)]


def _place(item: GraphNode | GraphEdge) -> str:
    return (item.path or "-") + (f":{item.line}" if item.line else "")
