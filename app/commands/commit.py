"""pando commit"""

import click

from pando.app.change_loop import change_loop, paths_argument, report_build, report_omitted
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, say, unless_json
from pando.backend.model.replies.changes import Committed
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
        review = unless_json(loop.call("commit", paths, message=message, force=force), Committed, as_json)
    report_build(review.build)
    if review.warning:
        say(f"!!! {review.warning} !!!")
    report_omitted(review.omitted)
    if review.omitted:
        say(review.omitted_note)
    if review.checks:
        say(f"These checks run in the background: {', '.join(review.checks)}.")
    replaced = "".join(f" It supersedes review {older}." for older in review.superseded)
    say(f"Review {review.review_id} has {counted(review.file_count, 'file')}, and awaits approval.{replaced}")
    for part in review.rejected:
        say(f"rejected before, and stays out: {part.path}{f':{part.line}' if part.line else ''}")
    for path in review.unstaged:
        say(f"no longer in a review: {path}")
