"""pando revert"""

import click

from pando.app.change_loop import change_loop, json_option, paths_argument, report_warnings
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say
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
        result = loop.call("revert", paths, all=everything)
    if as_json:
        print_json(result)
    elif result["revertedFileCount"]:
        files = counted(result["revertedFileCount"], "file")
        say(f"Reverted {files}. To undo this, select snapshot {result['previousSnapshotId']}.")
        report_warnings(result)
    else:
        say("There is nothing to revert.")
