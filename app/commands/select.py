"""pando select"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say


@click.command("select")
@click.argument("snapshot", metavar="ID")
@pass_invocation
def command(invocation: Invocation, snapshot: str) -> None:
    """Make a snapshot the head. The next edit branches from it."""
    with invocation.client() as client:
        say(f"The head is snapshot {client.require('history', {'select': snapshot})['head']}.")
