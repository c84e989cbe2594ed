"""pando uid"""

import click

from pando.app.change_loop import change_loop, in_project
from pando.app.host_call import ask
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.limits import MAX_FRESH_IDS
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
        say(*unless_json(ask(invocation, "uid-fresh", count=count), FreshIds, as_json).ids)
    elif name is None or count:
        raise click.UsageError(f"`uid {kind}` takes a name, and no -n.")
    else:
        with change_loop(invocation) as loop:
            name = in_project(loop.root, name) if kind == "file" else name
            say(unless_json(loop.require("uid", {"kind": kind, "name": name}), Identified, as_json).id)
