"""pando call"""

import json
import sys

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json
from pando.backend.model.refusal import Refusal


@click.command("call")
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@click.option("--name", help="Act as the agent of this name, not as yourself.")
@pass_invocation
def command(invocation: Invocation, tool: str, arguments: str, name: str | None) -> None:
    """Call a tool and print its result as JSON. A JSON of - is read from standard input."""
    try:
        request = json.loads(sys.stdin.buffer.read() if arguments == "-" else arguments)
    except (ValueError, RecursionError) as error:
        result = Refusal(
            "invalid-request", f"The arguments are not JSON: {error}.", "Pass one JSON object."
        ).to_result()
    else:
        with invocation.client(name) as client:
            result = client.call(tool, request)
    print_json(result)
    sys.exit(result.get("status") == "refused")
