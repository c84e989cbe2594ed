"""pando grant"""

import click

from pando.app.change_loop import in_project, root_here
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.replies.grants import GrantList

_REASONS = {"ignored": "git ignores it", "secret": "it looks like a secret", "purged": "it was purged"}


@click.command("grant")
@click.argument("kind", type=click.Choice(["file", "variable", "network", "history"]), required=False)
@click.argument("name", metavar="[PATH | NAME]", required=False)
@click.option("--agent", metavar="NAME", help="Grant it to this agent, and not to all.")
@click.option("--once", "once", metavar="COMMAND", help="Grant it for one run of exactly this command.")
@click.option("--revoke", is_flag=True, help="Take that grant back.")
@json_option
@pass_invocation
def command(
    invocation: Invocation,
    kind: str | None,
    name: str | None,
    agent: str | None,
    once: str | None,
    revoke: bool,
    as_json: bool,
) -> None:
    """Give agents' jobs a withheld file, a variable or the network. Without arguments, list what is withheld.

    `history` lets the next sync take a withheld file in, for all agents to read.
    """
    if name is not None and kind in ("file", "history"):
        name = in_project(root_here(invocation.locations().checkout), name)
    result = invocation.require("grant", kind=kind, name=name, agent=agent, command=once, revoke=revoke)
    listed = unless_json(result, GrantList, as_json)
    if kind == "history":
        say(f"The next `pando sync` takes {name} into history.")
    elif kind and not revoke:
        say(f"Granted {_described(name or '', agent or '', once or '')}.")
    else:
        _report(listed)


def _report(listed: GrantList) -> None:
    for withheld in listed.withheld:
        say(f"withheld  {withheld.path}  ({_REASONS[withheld.reason]})")
    for grant in listed.grants:
        say(f"granted   {_described(grant.name, grant.agent, grant.command)}")
    if more := listed.withheld_count + listed.grant_count - len(listed.withheld) - len(listed.grants):
        say(f"and {more} more")
    if not (listed.withheld or listed.grants):
        say("Nothing is withheld or granted.", to_errors=True)


def _described(name: str, agent: str, once: str) -> str:
    how_long = f", for one run of `{once}`" if once else ""
    return f"{name or 'the network'} to {agent or 'all agents'}{how_long}"
