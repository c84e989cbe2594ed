"""pando call"""

import json
import sys

import click

from pando.app.change_loop import ask_as_job
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json
from pando.backend.model.refusal import Json, Refusal, invalid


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
        result = invalid(f"The arguments are not JSON: {error}.", "Pass one JSON object.").to_result()
    else:
        result = _call(invocation, name, tool, request)
    print_json(result)
    sys.exit(result.get("status") == "refused")


def _call(invocation: Invocation, name: str | None, tool: str, request: Json) -> Json:
    try:
        if name is None and (job := invocation.job()):
            return ask_as_job(job.address, tool, request)
        with invocation.client(name) as client:
            return client.call(tool, request)
    except Refusal as refusal:
        return refusal.to_result()
