"""pando serve"""

from pathlib import Path

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.host.launching import connect_to_host
from pando.backend.model.snapshots import agent_named
from pando.backend.program.locations import Locations


@click.command("serve")
@click.argument("project", required=False, type=click.Path(path_type=Path))
@click.option(
    "--http", "port", type=click.IntRange(0, 65535), metavar="PORT", help="Serve HTTP on loopback, not stdio."
)
@click.option("--name", help="The agent's name. By default it is its token's, else its client's.")
@pass_invocation
def command(invocation: Invocation, project: Path | None, port: int | None, name: str | None) -> None:
    """Serve the project to an agent over MCP."""
    locations = invocation.locations(project)
    if name is not None:
        agent_named(name)
    # The host captures while this process spends a second on importing MCP, and stays for as long as it is held.
    with connect_to_host(locations):
        if port is None:
            _serve_stdio(locations, name)
        else:
            _serve_http(locations, name, port)


def _serve_stdio(locations: Locations, name: str | None) -> None:
    from pando.backend.mcp.server import Bridge
    from pando.backend.mcp.stdio import serve_stdio

    serve_stdio(Bridge(locations, name))


def _serve_http(locations: Locations, name: str | None, port: int) -> None:
    from pando.backend.mcp.http import listen, serve_http
    from pando.backend.mcp.server import Bridge
    from pando.backend.mcp.tokens import Tokens

    tokens = Tokens(locations)
    with listen(port) as listener:
        say(f"URL: http://127.0.0.1:{listener.getsockname()[1]}/mcp")
        say(f"Authorization: Bearer {tokens.issue(name or '')}")
        serve_http(Bridge(locations, name), listener, tokens)
