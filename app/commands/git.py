"""pando git"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from pando.app.git_commit import in_this_terminal, run_commit
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say, say_text
from pando.app.review_text import report_git
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.git import GitStatus
from pando.backend.model.replies.review import ReviewOverview
from pando.backend.workspace.capture.git import ask_git

edit_option = click.option("-e", "--edit", is_flag=True, help="Edit the commit's message in git's editor first.")


@click.group("git")
def command() -> None:
    """Commit and push what you have approved."""


@command.command()
@click.option("-m", "--message", metavar="TEXT", help="Another message for the commit.")
@edit_option
@pass_invocation
def commit(invocation: Invocation, message: str | None, edit: bool) -> None:
    """Try again the git commit of an approval, after a hook or the signing has failed."""
    with invocation.client() as client:
        if edit and (waiting := client.ask("git-status", GitStatus).message):
            message = edited(client.locations.checkout, message or waiting)
        review = client.ask("git-commit", ReviewOverview, commitMessage=message, **in_this_terminal())
        decision = read_reply(ReviewOverview, committed(client, review.review_id)).decision
    if decision and decision.git:
        report_git(decision.git)
        sys.exit(bool(decision.git.error))


@command.command()
@click.option("--pr", "pull_request", is_flag=True, help="Also open a pull request, with gh.")
@pass_invocation
def push(invocation: Invocation, pull_request: bool) -> None:
    """Push the checkout's branch."""
    from pando.backend.checkout.git_push import Push, has_gh

    checkout = invocation.locations().checkout
    if pull_request and not has_gh():
        raise Refusal("not-found", "A pull request needs gh. Nothing was pushed.", "Install it, or leave out --pr.")
    pushing = Push.of(checkout)
    pushing.run()
    say(f"Pushed {pushing.branch} to {pushing.remote}.")
    if pull_request:
        say_text(f"Pull request: {pushing.open_pull_request()}")


def committed(client: HostClient, review_id: str) -> Json:
    """Make the commit that the host has planned, and give the review as it then is."""
    said = run_commit(client.locations)
    raw = client.require("review-show", {"reviewId": review_id})
    decision = read_reply(ReviewOverview, raw).decision
    # A terminal has shown it already, and an error quotes it.
    if said and not os.isatty(2) and decision and decision.git and decision.git.commit:
        say_text(said, to_errors=True)
    return raw


def edited(checkout: Path, message: str) -> str:
    editor = ask_git(checkout, "var", "GIT_EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="pando-message-") as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        file.write_text(f"{message.strip()}\n", "utf-8")
        if subprocess.run(["sh", "-c", f'{editor} "$@"', editor, file]).returncode:
            raise Refusal("editor-failed", f"{editor} failed. Nothing was written.", "Check git's core.editor.")
        message = file.read_text("utf-8", "replace").strip()
    if not message:
        raise Refusal("invalid-request", "The message is empty. Nothing was written.", "Write one.")
    return message
