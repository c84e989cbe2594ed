"""pando query"""

import os
import sys
import unicodedata

import click

from pando.app.graph_text import limit_option, say_edge, say_fields, say_node, say_truncated
from pando.app.host_call import ask
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.limits import MAX_CHAIN_CHARACTERS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.graph import GraphVocabulary, QueryAnswer, QuerySection

_CONTEXT = 60


@click.command("query")
@click.argument("chain", required=False)
@click.option("--methods", is_flag=True, help="List the methods that a chain may call.")
@limit_option
@json_option
@pass_invocation
def command(invocation: Invocation, chain: str | None, methods: bool, limit: int | None, as_json: bool) -> None:
    """Walk the graph with a chain of calls; `-` reads it from standard input.

    \b
    query 'StartAt("Function", "operate").In("Function", "call").Take(10).Emit()'
    """
    if methods == (chain is not None) or (methods and limit):
        raise click.UsageError("Give either a chain, or --methods alone.")
    result = ask(invocation, "graph-types") if chain is None else _run(invocation, chain, limit)
    if methods:
        _say_methods(unless_json(result, GraphVocabulary, as_json))
    else:
        sections = unless_json(result, QueryAnswer, as_json).sections
        for number, section in enumerate(sections, 1):
            if section.name or len(sections) > 1:
                say_fields(f"# {section.name or f'section {number}'}")
            _say_section(section)


def _run(invocation: Invocation, chain: str, limit: int | None) -> Json:
    if chain == "-":
        chain = os.fsdecode(sys.stdin.buffer.read(4 * MAX_CHAIN_CHARACTERS + 4)).removeprefix("\ufeff")
    try:
        return ask(invocation, "graph-query", chain=chain, limit=limit)
    except Refusal as refusal:
        if "column" not in refusal.details:
            raise
        line, column = chain.split("\n")[refusal.details["line"] - 1], refusal.details["column"] - 1
        line = "".join(each if each.isprintable() else " " for each in line)
        before = line[max(column - _CONTEXT, 0) : column]
        cells = sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in before)
        pointer = f"  {before}{line[column : column + _CONTEXT]}\n  {' ' * cells}^"
        raise Refusal(refusal.code, refusal.message, f"{pointer}\n{refusal.hint}") from None


def _say_methods(known: GraphVocabulary) -> None:
    for method in known.methods:
        say(f"{method.usage:32}{method.description}")
    say("", 'Arguments are strings and whole numbers. The plural ones take a [list] too, and "*" is any type or kind.')
    lists = {"types": known.node_types, "kinds": known.edge_kinds, "field": known.fields, "operator": known.operators}
    for parameter, words in lists.items():
        say(f"{parameter}: {' '.join(words)}")


def _say_section(section: QuerySection) -> None:
    if section.nodes is None:
        say_fields(section.count)
        return
    for node in section.nodes:
        say_node(node)
        edges = node.edges or []
        for edge in edges:
            say_edge(edge, "  ")
        if node.edges_truncated:
            say_truncated(len(edges), node.edge_count or 0, "edges", f"See `graph neighbors {node.id}`.", "  ")
    if section.truncated:
        say_truncated(len(section.nodes), section.count, "nodes", "Narrow with Where, or page with Skip.")
    elif not section.nodes:
        say("No nodes.", to_errors=True)
