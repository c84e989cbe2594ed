"""pando demo"""

import sys

import click

from pando.app.commands.open import require_terminal
from pando.app.invocation import Invocation, pass_invocation
from pando.backend.host.launcher import connect_to_host


@click.command("demo")
@pass_invocation
def command(invocation: Invocation) -> None:
    """Watch two scripted agents work on a small throw-away project."""
    import asyncio

    from pando.app.demo.temporary_project import staged_project
    from pando.app.workstation.settings import UserFiles

    if invocation.project:
        raise click.UsageError("The demo brings its own project.")
    require_terminal()
    # The person's keys and theme apply. Their scripts, servers and data do not.
    user_files = UserFiles.found()
    with staged_project() as locations, connect_to_host(locations):
        from pando.app.demo.show import show
        from pando.app.workstation.app import Workstation

        workstation = Workstation(locations, user_files=user_files)
        asyncio.run(show(workstation))
    sys.exit(workstation.return_code)
