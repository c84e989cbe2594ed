"""pando status"""

import click

from pando.app.change_loop import change_loop, json_option, paths_argument
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import print_json, say


@click.command("status")
@paths_argument
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], as_json: bool) -> None:
    """List what the head and its drafts have changed since the checkout was last taken in, and who did."""
    with change_loop(invocation) as loop:
        pages = list(loop.pages(loop.call("status", paths)))
    files = [each for page in pages for each in page["files"]]
    if as_json:
        print_json(pages[-1] | {"files": files})
        return
    for each in files:
        path = each["path"].replace("\n", "\\n") + "/" * (each["kind"] == "directory")
        remarks = [
            *([f"from {each['oldPath']}"] if "oldPath" in each else []),
            *each["authors"],
            *["draft"] * each["draft"],
        ]
        say(f"{each['change']:8}  {path}" + f"  ({', '.join(remarks)})" * bool(remarks))
    # Only the files go down a pipe.
    if not files:
        say("No changes.", to_errors=True)
    for each in pages[-1]["openReviews"]:
        say(f"Review {each['reviewId']}, by {each['author']}, is open.", to_errors=True)
