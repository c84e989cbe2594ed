"""pando uid"""

import click

from pando.app.change_loop import change_loop, in_project, json_option
from pando.app.host_call import ask
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say
from pando.backend.model.limits import MAX_FRESH_IDS
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.graph import FreshIds, Identified


@click.command("uid")
@click.argument("kind", required=False, type=click.Choice(["file", "symbol", "script", "endpoint", "agent"]))
@click.argument("name", required=False)
@click.option("-n", "count", type=click.IntRange(1, MAX_FRESH_IDS), metavar="N", help="Print N fresh IDs.")
@json_option
@pass_invocation
def command(invocation: Invocation, kind: str | None, name: str | None, count: int | None, as_json: bool) -> None:
    """Print a fresh ID, or the one that a file, a symbol, a package's script, an HTTP route or an agent has."""
    if kind is None:
        result = ask(invocation, "uid-fresh", count=count)
    elif name is None or count:
        raise click.UsageError(f"`uid {kind}` takes a name, and no -n.")
    else:
        with change_loop(invocation) as loop:
            name = in_project(loop.root, name) if kind == "file" else name
            result = loop.require("uid", {"kind": kind, "name": name})
    if as_json:
        print_json(result)
    else:
        say(*read_reply(FreshIds, result).ids if kind is None else [read_reply(Identified, result).id])
