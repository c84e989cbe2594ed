"""pando remove"""

import click

from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say, size_text
from pando.backend.host.exclusive import exclusive_access, refuse_if_in_use
from pando.backend.model.text import counted
from pando.backend.workspace.locations import require_workspace


@click.command("remove")
@click.option("--yes", is_flag=True, help="Do not ask.")
@pass_invocation
def command(invocation: Invocation, yes: bool) -> None:
    """Delete the workspace, with its history, drafts and sibling. The checkout stays as it is."""
    from pando.backend.maintenance.remove import count_contents, remove

    locations = invocation.locations()
    if not locations.folder.is_dir():
        require_workspace(locations)
    if not yes:
        refuse_if_in_use(locations)
        held = ", ".join(counted(count, noun) for noun, count in count_contents(locations).items()) or "its history"
        say(f"This deletes the workspace of {locations.checkout}: {held}, its drafts and its sibling.")
        say("Whatever has not been approved is lost. The checkout stays as it is.")
        click.confirm("Delete it?", abort=True)
    with exclusive_access(locations):
        freed = remove(locations)
    say(f"Removed the workspace of {locations.checkout}, and freed {size_text(freed)}.")
