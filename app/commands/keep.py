"""pando keep"""

import click

from pando.app.change_loop import change_loop, json_option, paths_argument, report_unjudged, report_warnings
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say
from pando.backend.model.text import counted


@click.command("keep")
@paths_argument
@click.option("-m", "--message", metavar="TEXT", help="The snapshot's summary.")
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], message: str | None, as_json: bool) -> None:
    """Make a snapshot of the sibling's drafts."""
    with change_loop(invocation) as loop:
        result = loop.call("keep", paths, message=message)
    if as_json:
        print_json(result)
    elif result["changedFileCount"]:
        say(f"Kept {counted(result['changedFileCount'], 'path')} as snapshot {result['snapshotId']}.")
        report_warnings(result)
        report_unjudged(result)
    else:
        say("There are no drafts.")
