"""pando allow"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.replies.jobs import UNCONFINED_JOBS, AgentAllowed, Right, SwitchSettings

_RIGHTS: tuple[Right, ...] = ("changes", "network")


@click.command("allow")
@click.argument("right", type=click.Choice(_RIGHTS), required=False)
@click.argument("setting", type=click.Choice(["on", "off", "default"]), required=False)
@click.option("--agent", metavar="NAME", help="Set it for this agent, and not for the workspace.")
@json_option
@pass_invocation
def command(invocation: Invocation, right: str | None, setting: str | None, agent: str | None, as_json: bool) -> None:
    """Let agents stage changes for review, or jobs use the network. Without arguments, show the switches.

    An agent follows the workspace unless it has a setting of its own, which `default` takes back.
    """
    if setting is None and (right or agent is not None):
        raise click.UsageError("Say which switch, and `on`, `off` or `default`.")
    result = invocation.require("allow", right=right, setting=setting, agent=agent)
    switches = unless_json(result, SwitchSettings, as_json)
    workspace = AgentAllowed(switches.workspace.changes, switches.workspace.network, "The workspace", [])
    width = max(len(row.name) for row in (workspace, *switches.agents))
    for row in (workspace, *switches.agents):
        say(f"{row.name:{width}}  {'  '.join(f'{_cell(row, name):17}' for name in _RIGHTS)}".rstrip())
    if switches.why_unconfined:
        say(f"{UNCONFINED_JOBS} The switch only withholds `curl` and the like. `pando doctor` says why.")


def _cell(row: AgentAllowed, right: Right) -> str:
    return f"{right} {'on' if row.allows(right) else 'off'}{' (own)' if right in row.own_settings else ''}"
