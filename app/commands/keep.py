"""pando keep"""

import click

from pando.app.change_loop import change_loop, paths_argument, report_unjudged, report_warnings
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.text import counted


@click.command("keep")
@paths_argument
@click.option("-m", "--message", metavar="TEXT", help="The snapshot's summary.")
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], message: str | None, as_json: bool) -> None:
    """Make a snapshot of the sibling's drafts."""
    with change_loop(invocation) as loop:
        receipt = unless_json(loop.call("keep", paths, message=message), Receipt, as_json)
    if receipt.changed_file_count:
        say(f"Kept {counted(receipt.changed_file_count, 'path')} as snapshot {receipt.snapshot_id}.")
        report_warnings(receipt)
        report_unjudged(receipt)
    else:
        say("There are no drafts.")
