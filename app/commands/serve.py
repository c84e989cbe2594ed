"""pando serve"""

from pathlib import Path

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.backend.host.launching import connect_to_host
from pando.backend.model.snapshots import agent_named


@click.command("serve")
@click.argument("project", required=False, type=click.Path(path_type=Path))
@click.option("--name", help="The agent's name. By default it is the name of its client.")
@pass_invocation
def command(invocation: Invocation, project: Path | None, name: str | None) -> None:
    """Serve the project to an agent over MCP."""
    locations = invocation.locations(project)
    if name is not None:
        agent_named(name)
    # The host captures while this process spends a second on importing MCP, and stays for as long as it is held.
    with connect_to_host(locations):
        from pando.backend.mcp.server import Bridge
        from pando.backend.mcp.stdio import serve_stdio

        serve_stdio(Bridge(locations, name))
