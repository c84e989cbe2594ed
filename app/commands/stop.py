"""pando stop"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say
from pando.backend.host.launcher import stop_host


@click.command("stop")
@pass_invocation
def command(invocation: Invocation) -> None:
    """End the workspace's host. Nothing is lost, and the next call starts another."""
    say("Stopped the host." if stop_host(invocation.locations()) else "No host is running.")
