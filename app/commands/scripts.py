"""pando scripts"""

import sys

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.scripts import ScriptsState


@click.command("scripts")
@json_option
@pass_invocation
def command(invocation: Invocation, as_json: bool) -> None:
    """List the Lua scripts, their filters and hooks, and their latest failures. It fails if one does not load."""
    raw = invocation.require("scripts")
    result = read_reply(ScriptsState, raw)
    if as_json:
        print_json(raw)
    else:
        lines = [f"✗ {file.problem}" if file.problem else f"✓ {file.path}" for file in result.files]
        lines = lines or ["No scripts are in force. Name some under [lua] in the settings."]
        if result.functions:
            lines.append(f"In force: {', '.join(result.functions)}")
        if result.untrusted_count:
            lines.append(".pando.toml names scripts, servers or commands that wait for `pando trust`.")
        say(*lines, *(f"{failure.at}  {failure.message}" for failure in result.failures))
    sys.exit(any(file.problem for file in result.files))
