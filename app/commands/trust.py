"""pando trust"""

import json

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.scripts import TrustState


@click.command("trust")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--revoke", is_flag=True, help="Take back all trust in this project.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON. Without --yes or --revoke, nothing changes.")
@pass_invocation
def command(invocation: Invocation, yes: bool, revoke: bool, as_json: bool) -> None:
    """Agree to run the Lua scripts, MCP servers, tasks and migrations that the project's .pando.toml names."""
    if yes and revoke:
        raise click.UsageError("Give --yes or --revoke, not both.")
    with invocation.client() as client:
        raw = client.require("trust", {"revoke": revoke})
        result = read_reply(TrustState, raw)
        if not as_json:
            say(*[_line(item) for item in result.items] or [".pando.toml names nothing to run."])
        if not revoke and not all(item["trusted"] for item in result.items) and (yes or not as_json):
            if not yes:
                click.confirm("Servers run with your rights, and scripts can change any call. Trust these?", abort=True)
            raw = client.require("trust", {"grant": result.digest})
            if not as_json:
                say("Trusted.")
    if as_json:
        print_json(raw)


def _line(item: Json) -> str:
    """As JSON, so that no setting can pass for a line of its own."""
    kind = next(each for each in ("script", "server", "task", "migration") if each in item)
    rest = {key: value for key, value in item.items() if key not in (kind, "trusted")}
    state = "trusted" if item["trusted"] else "not trusted"
    return f"{state:11}  {kind} {json.dumps(item[kind])} {json.dumps(rest) if rest else ''}".rstrip()
