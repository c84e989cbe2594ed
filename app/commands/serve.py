"""pando serve"""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.host.launcher import connect_to_host, launch_host, reach_host
from pando.backend.model.snapshots import agent_named, check_fork_name
from pando.backend.workspace.locations import Locations, data_folder

if TYPE_CHECKING:
    from pando.backend.mcp.server import Bridge


@click.command("serve")
@click.argument("project", required=False, type=click.Path(path_type=Path))
@click.option(
    "--http", "port", type=click.IntRange(0, 65535), metavar="PORT", help="Serve HTTP on loopback, not stdio."
)
@click.option("--name", help="The agent's name. By default it is its token's, else its client's.")
@click.option("--fork", metavar="NAME", help="Join this fork, which is made if there is none.")
@click.option("--supervisor", is_flag=True, help="Serve the Pano and the tasks of all workspaces, and no project.")
@pass_invocation
def command(
    invocation: Invocation, project: Path | None, port: int | None, name: str | None, fork: str | None, supervisor: bool
) -> None:
    """Serve the project to an agent over MCP."""
    if name is not None:
        agent_named(name)
    if supervisor and (project or invocation.project or invocation.fork or fork is not None):
        raise click.UsageError("The supervisor has no project and no fork.")
    if supervisor:
        from pando.backend.mcp.supervisor import SupervisorBridge, supervisor_locations

        locations = supervisor_locations(data_folder())
        _serve(SupervisorBridge(locations, name), locations, port)
        return
    locations = invocation.locations(project)
    fork = invocation.joined_fork(locations, project) if fork is None else check_fork_name(fork)
    # A host stays for as long as it is held. A new one starts and captures while this process imports MCP.
    with contextlib.ExitStack() as holding:
        if link := reach_host(locations):
            holding.enter_context(link)
        else:
            launch_host(locations, for_agent=True)
        from pando.backend.mcp.loading import load_library

        load_library()
        holding.enter_context(connect_to_host(locations, for_agent=True))
        from pando.backend.mcp.prompts import ProjectBridge

        _serve(ProjectBridge(locations, name, fork), locations, port)


def _serve(bridge: "Bridge", locations: Locations, port: int | None) -> None:
    if port is None:
        from pando.backend.mcp.stdio import serve_stdio

        serve_stdio(bridge)
        return
    from pando.backend.mcp.http import listen, serve_http
    from pando.backend.mcp.tokens import Tokens

    tokens = Tokens(locations)
    with listen(port) as listener:
        say(f"URL: http://127.0.0.1:{listener.getsockname()[1]}/mcp")
        say(f"Authorization: Bearer {tokens.issue(bridge.name or '')}")
        serve_http(bridge, listener, tokens)
