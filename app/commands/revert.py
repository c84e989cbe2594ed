"""pando revert"""

import click

from pando.app.change_loop import change_loop, paths_argument, report_warnings
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.replies.changes import Reverted
from pando.backend.model.text import counted


@click.command("revert")
@paths_argument
@click.option("--all", "everything", is_flag=True, help="Revert every change.")
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Take changes back. This is a snapshot too, so it can be undone."""
    if everything == bool(paths):
        raise click.UsageError("Give either paths or --all.")
    with change_loop(invocation) as loop:
        receipt = unless_json(loop.call("revert", paths, all=everything), Reverted, as_json)
    if receipt.reverted_file_count:
        files = counted(receipt.reverted_file_count, "file")
        say(f"Reverted {files}. To undo this, select snapshot {receipt.previous_snapshot_id}.")
        report_warnings(receipt)
    else:
        say("There is nothing to revert.")
