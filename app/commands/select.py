"""pando select"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.model.replies.history import Selected


@click.command("select")
@click.argument("snapshot", metavar="ID")
@pass_invocation
def command(invocation: Invocation, snapshot: str) -> None:
    """Make a snapshot the head. The next edit branches from it."""
    selected = invocation.ask("history", Selected, select=snapshot)
    say(f"The head is snapshot {selected.head}.")
