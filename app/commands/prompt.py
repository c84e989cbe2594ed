"""pando prompt"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say_text
from pando.backend.model.prompts import INSTRUCTIONS, PROMPTS
from pando.backend.model.replies.base import to_wire


@click.command("prompt")
@click.argument("prompt", type=click.Choice(list(PROMPTS)), default=INSTRUCTIONS)
@click.option("--client", "client_name", default="", help="The MCP client's name, which chooses the template.")
@click.option("--name", help="The agent's name. By default it is the client's.")
@click.option("--brief", is_flag=True, help="Print the short form, which the MCP handshake carries.")
@json_option
@pass_invocation
def command(
    invocation: Invocation, prompt: str, client_name: str, name: str | None, brief: bool, as_json: bool
) -> None:
    """Print the instructions, or another prompt, as an agent would get it."""
    with invocation.client(name or client_name or "agent") as client:
        result = client.prompt(prompt, client_name, brief=brief)
    if as_json:
        print_json(to_wire(result))
    else:
        say_text(result.text)
