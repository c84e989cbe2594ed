"""pando status"""

import click

from pando.app.change_loop import change_loop, paths_argument
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.changes import StatusPage
from pando.backend.model.replies.jobs import UNCONFINED_JOBS


@click.command("status")
@paths_argument
@json_option
@pass_invocation
def command(invocation: Invocation, paths: tuple[str, ...], as_json: bool) -> None:
    """List what the head and its drafts have changed since the checkout was last taken in, and who did."""
    with change_loop(invocation) as loop:
        pages, last = loop.pages(StatusPage, loop.call("status", paths))
    files = [file for page in pages for file in page.files]
    if as_json:
        print_json(last | {"files": [to_wire(file) for file in files]})
        return
    for file in files:
        line = f"{file.change:8}  {file.path}" + ("/" if file.kind == "directory" else "")
        remarks = [f"from {file.old_path}" if file.old_path else "", *file.authors, "draft" if file.draft else ""]
        say(f"{line}  ({', '.join(filter(None, remarks))})" if any(remarks) else line)
    # Only the files go down a pipe.
    if not files:
        say("No changes.", to_errors=True)
    for review in pages[-1].open_reviews:
        say(f"Review {review.review_id}, by {review.author}, is open.", to_errors=True)
    if pages[-1].why_unconfined:
        say(f"{UNCONFINED_JOBS} `pando doctor` says why.", to_errors=True)
