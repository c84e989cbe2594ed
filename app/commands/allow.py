"""pando allow"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say

_RIGHTS = ("changes", "network")


@click.command("allow")
@click.argument("right", type=click.Choice(_RIGHTS), required=False)
@click.argument("setting", type=click.Choice(["on", "off", "default"]), required=False)
@click.option("--agent", metavar="NAME", help="Set it for this agent, and not for the workspace.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@pass_invocation
def command(invocation: Invocation, right: str | None, setting: str | None, agent: str | None, as_json: bool) -> None:
    """Let agents stage changes for review, or jobs use the network. Without arguments, show the switches.

    An agent follows the workspace unless it has a setting of its own, which `default` takes back.
    """
    if setting is None and (right or agent is not None):
        raise click.UsageError("Say which switch, and `on`, `off` or `default`.")
    request = {"right": right, "setting": setting, "agent": agent}
    with invocation.client() as client:
        result = client.require("allow", {key: value for key, value in request.items() if value is not None})
    if as_json:
        print_json(result)
        return
    rows = [{"name": "The workspace", "ownSettings": (), **result["workspace"]}, *result["agents"]]
    width = max(len(row["name"]) for row in rows)
    for row in rows:
        cells = (f"{name} {'on' if row[name] else 'off'}{' (own)' * (name in row['ownSettings'])}" for name in _RIGHTS)
        say(f"{row['name']:{width}}  {'  '.join(f'{cell:17}' for cell in cells)}".rstrip())
