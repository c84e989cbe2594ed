"""pando commit"""

import click

from pando.app.change_loop import change_loop, json_option, paths_argument, report_build
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say
from pando.backend.model.text import counted


@click.command("commit")
@paths_argument
@click.option("-m", "--message", metavar="TEXT", required=True, help="What the change is for.")
@click.option("--force", is_flag=True, help="Stage it even if it does not build.")
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], message: str, force: bool, as_json: bool) -> None:
    """Stage the changes as a review. Nothing is written to the checkout until that is approved."""
    with change_loop(invocation) as loop:
        result = loop.call("commit", paths, message=message, force=force)
    if as_json:
        print_json(result)
        return
    report_build(result["build"])
    if "warning" in result:
        say(f"!!! {result['warning']} !!!")
    replaced = "".join(f" It supersedes review {each}." for each in result["superseded"])
    say(f"Review {result['reviewId']} has {counted(result['fileCount'], 'file')}, and awaits approval.{replaced}")
