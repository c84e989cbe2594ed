"""pando token"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.host.launcher import connect_to_host
from pando.backend.mcp.tokens import Tokens
from pando.backend.model.snapshots import agent_named


@click.command("token")
@click.argument("name", required=False)
@pass_invocation
def command(invocation: Invocation, name: str | None) -> None:
    """Print a bearer token for `pando serve --http`. With a NAME, whoever holds it is that agent."""
    locations = invocation.locations()
    holder = "" if name is None else agent_named(name).name
    with connect_to_host(locations):
        say(Tokens(locations).issue(holder))
