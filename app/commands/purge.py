"""pando purge"""

from collections.abc import Sequence

import click

from pando.app.change_loop import in_project, root_here
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.host.exclusive import exclusive_access
from pando.backend.host.launcher import stop_host
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.replies.base import to_wire
from pando.backend.model.text import counted
from pando.backend.workspace.locations import require_workspace


@click.command("purge")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Do not ask.")
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Take files or folders out of all history, indexes and reviews, for good. The checkout stays as it is."""
    from pando.backend.maintenance.purge.run import preview, purge

    locations = invocation.locations()
    require_workspace(locations)
    named = [in_project(root_here(locations.checkout), path) for path in paths]
    if not yes:
        planned = preview(locations, named)
        _list(
            f"This takes {counted(planned.version_count, 'version')} out of every snapshot and review:", planned.paths
        )
        say(
            "It stops the host, cancels running jobs and deletes all jobs' output. It cannot be undone.", to_errors=True
        )
        click.confirm("Purge?", abort=True, err=True)
    stop_host(locations)
    with exclusive_access(locations):
        purged = purge(locations, named)
    if as_json:
        print_json(to_wire(purged))
        return
    say(f"Purged {counted(purged.version_count, 'version')}. No sync takes {', '.join(named)} in again.")
    _list("These files have had the same content, and stay unless you purge them too:", purged.copies)
    _list("These may quote it, and were left as they are:", purged.quoting)


def _list(title: str, paths: Sequence[str]) -> None:
    if paths:
        more = [f"  and {len(paths) - PAGE_SIZE} more"] if len(paths) > PAGE_SIZE else []
        say(title, *(f"  {path}" for path in paths[:PAGE_SIZE]), *more, to_errors=True)
