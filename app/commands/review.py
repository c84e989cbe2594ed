"""pando review"""

import re
import sys
import time
from typing import TypeVar

import click

from pando.app.change_loop import in_project, paths_argument, report_omitted, root_here
from pando.app.check_text import report_checks
from pando.app.commands.git import committed, edit_option, edited
from pando.app.git_commit import in_this_terminal
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, report_refusal, say
from pando.app.review_text import entry_line, report_decision, report_file, report_overview, report_rejected
from pando.backend.host.client import HostClient, without_nones
from pando.backend.model.limits import DIFF_CONTEXT
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import read_reply, to_wire
from pando.backend.model.replies.changes import Committed
from pando.backend.model.replies.checks import RevertedEdit
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.replies.review import DecidedReview, FileDiff, FileEntries, ReviewList, ReviewOverview
from pando.backend.model.text import counted

Page = TypeVar("Page", FileEntries, FileDiff)

_POLL_SECONDS = 0.5


def _as_id(_: click.Context, __: click.Parameter, number: int) -> str:
    return str(number)


_review_argument = click.argument("number", metavar="ID", type=click.IntRange(1), callback=_as_id)
_comment_argument = click.argument("comment_id", metavar="COMMENT", type=click.IntRange(1), callback=_as_id)
_parts_argument = click.argument("parts", nargs=-1, metavar="[PART]...")
_message_option = click.option("-m", "--message", metavar="TEXT", help="What to tell its author.")
_branch_option = click.option("--any-branch", is_flag=True, help="Go on although the checkout has switched branch.")


@click.group("review")
def command() -> None:
    """Read and decide the reviews that commits have staged."""


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="List the closed ones too.")
@json_option
@pass_invocation
def list_reviews(invocation: Invocation, everything: bool, as_json: bool) -> None:
    """List the open reviews, newest first."""
    state = None if everything else "open"
    with invocation.client() as client:
        listed = client.ask("review-list", ReviewList, state=state)
        while not listed.exhausted:
            page = client.ask("review-list", ReviewList, state=state, before=listed.reviews[-1].review_id)
            listed = ReviewList([*listed.reviews, *page.reviews], page.open_count, page.exhausted)
    if as_json:
        print_json(to_wire(listed))
    elif listed.reviews:
        say(*map(entry_line, listed.reviews))
    else:
        say("No review is open. `pando commit` stages one.", to_errors=True)


@command.command()
@_review_argument
@click.option("--all", "everything", is_flag=True, help="Print the whole diff, also what you have seen before.")
@click.option("-U", "--context", type=click.IntRange(DIFF_CONTEXT, 2**31), metavar="N", help="Lines around each hunk.")
@json_option
@pass_invocation
def show(invocation: Invocation, number: str, everything: bool, context: int | None, as_json: bool) -> None:
    """Print a review's summary, results and comments, and its diff since your last look."""
    with invocation.client() as client:
        review = client.ask("review-show", ReviewOverview, reviewId=number)
        files = [file for page in _pages(client, "review-files", FileEntries, reviewId=number) for file in page.files]
        since = not (everything or as_json)
        shown = [file for file in files if not (since and file.unchanged)]
        diffs = (
            _whole_diff(client, reviewId=number, fileId=file.file_id, since=since, context=context) for file in shown
        )
        if as_json:
            review.files, review.next_offset = list(diffs), None
            print_json(to_wire(review))
            return
        report_overview(review)
        for diff in diffs:
            report_file(diff)
        if hidden := len(files) - len(shown):
            say("", f"Unchanged since your last look: {counted(hidden, 'file')}. --all prints everything.")
        client.require("review-look", {"reviewId": number, "fileIds": [file.file_id for file in files]})


@command.command()
@_review_argument
@click.argument("text")
@click.option("--at", metavar="PATH[:LINE]", help="The file or line that it is about.")
@click.option("--old", is_flag=True, help="The line is one of the file as it was.")
@pass_invocation
def comment(invocation: Invocation, number: str, text: str, at: str | None, old: bool) -> None:
    """Send a comment to a review's author."""
    path, line = at, None
    if match := re.fullmatch(r"(.+):([0-9]{1,9})", at or "", re.DOTALL):
        path, line = match[1], int(match[2])
    if path is not None:
        path = in_project(root_here(invocation.locations().checkout), path)
    invocation.require("review-comment", reviewId=number, text=text, path=path, line=line, side="old" if old else None)
    say(f"Commented on review {number}.")


@command.command()
@_comment_argument
@click.argument("text")
@pass_invocation
def reply(invocation: Invocation, comment_id: str, text: str) -> None:
    """Answer in a comment's thread."""
    invocation.require("review-reply", commentId=comment_id, text=text)
    say(f"Replied to comment {comment_id}.")


@command.command()
@_review_argument
@_comment_argument
@click.option("--undo", is_flag=True, help="Open it again.")
@pass_invocation
def resolve(invocation: Invocation, number: str, comment_id: str, undo: bool) -> None:
    """Resolve a comment's thread, so that later rounds leave it behind."""
    invocation.require("review-resolve", reviewId=number, commentId=comment_id, resolved=not undo)
    say(f"Comment {comment_id} is {'open' if undo else 'resolved'}.")


@command.command()
@_review_argument
@click.argument("files", nargs=-1, required=True, metavar="FILE-ID...")
@click.option("--undo", is_flag=True, help="Clear their marks.")
@pass_invocation
def viewed(invocation: Invocation, number: str, files: tuple[str, ...], undo: bool) -> None:
    """Mark files as viewed. A mark lasts until the file's change differs."""
    invocation.require("review-look", reviewId=number, fileIds=files, viewed=not undo)
    say(f"{'Unmarked' if undo else 'Marked'} {counted(len(set(files)), 'file')}.")


@command.command()
@_review_argument
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@click.option("--reject", multiple=True, metavar="ID", help="Leave out a part, as `reject` names it. May be repeated.")
@click.option("--force", is_flag=True, help="Do not wait for checks, and write what fails them or does not build.")
@click.option("--git-commit", is_flag=True, help="Also make a git commit of just these changes.")
@click.option("--branch", metavar="NAME", help="Make that commit on a new branch.")
@click.option("--commit-message", metavar="TEXT", help="That commit's message, in place of the review's.")
@edit_option
@_branch_option
@_message_option
@json_option
@pass_invocation
def approve(
    invocation: Invocation,
    number: str,
    yes: bool,
    reject: tuple[str, ...],
    force: bool,
    git_commit: bool,
    branch: str | None,
    commit_message: str | None,
    edit: bool,
    any_branch: bool,
    message: str | None,
    as_json: bool,
) -> None:
    """Write a review to the checkout."""
    request = without_nones(reviewId=number, reject=reject, force=force, anyBranch=any_branch, message=message)
    if git_commit or edit or branch is not None or commit_message is not None:
        request |= without_nones(gitCommit=True, newBranch=branch, commitMessage=commit_message) | in_this_terminal()
    with invocation.client() as client:
        if not yes:
            review = client.ask("review-show", ReviewOverview, reviewId=number)
            if not as_json:
                report_overview(review)
            if review.state == "open":
                _confirm(f"Write review {number}{f', less {len(reject)} rejected,' if reject else ''} to the checkout?")
        if edit:
            first = commit_message or client.ask("review-show", ReviewOverview, reviewId=number).message
            request["commitMessage"] = edited(client.locations.checkout, first)
        if not (force or as_json):
            checks = client.ask("review-show", ReviewOverview, reviewId=number).checks
            if running := [check.name for check in checks if check.state == "running"]:
                say(f"Waiting for the checks: {', '.join(running)}.", to_errors=True)
        raw = _approve(client, request, asking=not yes)
        if read_reply(DecidedReview, raw).decision.git:
            raw["decision"] = committed(client, number)["decision"]
    result = read_reply(DecidedReview, raw)
    if as_json:
        print_json(raw)
    else:
        report_decision(result)
    sys.exit(result.state != "approved" or bool(result.decision.git and result.decision.git.error))


@command.command()
@_review_argument
@_parts_argument
@_message_option
@pass_invocation
def reject(invocation: Invocation, number: str, parts: tuple[str, ...], message: str | None) -> None:
    """Reject parts of a review, or close it unwritten. What is rejected stays out until you take it.

    A PART is a file (3), a hunk (3.2), an added line (3:17), a removed one (3:-17) or an item of the summary (s2).
    """
    if not parts:
        report_decision(invocation.ask("review-reject", DecidedReview, reviewId=number, message=message))
    elif message is not None:
        raise click.UsageError("A message goes with the whole review. For a part, use `pando review comment`.")
    else:
        _mark(invocation, number, parts, rejected=True)


@command.command()
@_review_argument
@_parts_argument
@pass_invocation
def take(invocation: Invocation, number: str, parts: tuple[str, ...]) -> None:
    """Accept parts that you have rejected, or all of them."""
    _mark(invocation, number, parts, rejected=False)


@command.command()
@_review_argument
@pass_invocation
def discard(invocation: Invocation, number: str) -> None:
    """Take all that is rejected in a review out of its fork."""
    receipt = invocation.ask("review-discard", Receipt, reviewId=number)
    if count := receipt.changed_file_count:
        say(f"Discarded from {counted(count, 'file')}. To undo this, select snapshot {receipt.previous_snapshot_id}.")
    else:
        say("None of it is left in the fork.")


@command.command()
@_review_argument
@paths_argument
@pass_invocation
def include(invocation: Invocation, number: str, paths: tuple[str, ...]) -> None:
    """Stage a review again with the ignored files that it omits, or with these."""
    named = [in_project(root_here(invocation.locations().checkout), path) for path in paths]
    review = invocation.ask("review-include", Committed, reviewId=number, paths=named or None)
    report_omitted(review.omitted)
    say(f"Review {review.review_id} replaces it, with {counted(review.file_count, 'file')}, and awaits approval.")


@command.command()
@_review_argument
@click.option("--again", is_flag=True, help="Run them anew, whatever is known of these files.")
@json_option
@pass_invocation
def check(invocation: Invocation, number: str, again: bool, as_json: bool) -> None:
    """Wait for a review's checks, and print them. It exits with 1 if one has failed."""
    with invocation.client() as client:
        review = client.ask("review-check" if again else "review-show", ReviewOverview, reviewId=number)
        while any(each.state == "running" for each in review.checks):
            time.sleep(_POLL_SECONDS)
            review = client.ask("review-show", ReviewOverview, reviewId=number)
    if as_json:
        print_json({"checks": [to_wire(each) for each in review.checks]})
    else:
        report_checks(review)
    sys.exit(any(each.state == "failed" for each in review.checks))


@command.command()
@_review_argument
@click.argument("snapshot", required=False)
@pass_invocation
def revert(invocation: Invocation, number: str, snapshot: str | None) -> None:
    """Take one edit out of a review and its fork: the one that broke a check, or that of SNAPSHOT."""
    result = invocation.ask("review-revert", RevertedEdit, reviewId=number, snapshotId=snapshot)
    rest = f"Review {result.review_id} has the rest." if result.review_id else "Nothing is left to review."
    say(f"Reverted snapshot {result.reverted_snapshot_id}. {rest}")


@command.command("request-changes")
@_review_argument
@_message_option
@pass_invocation
def request_changes(invocation: Invocation, number: str, message: str | None) -> None:
    """Close a review, and ask its author for another."""
    report_decision(
        invocation.ask("review-reject", DecidedReview, reviewId=number, message=message, requestChanges=True)
    )


@command.command()
@_review_argument
@_branch_option
@pass_invocation
def conflicts(invocation: Invocation, number: str, any_branch: bool) -> None:
    """Bring a review's conflicts with the checkout in as marked drafts, and close it."""
    report_decision(invocation.ask("review-conflicts", DecidedReview, reviewId=number, anyBranch=any_branch))


def _mark(invocation: Invocation, number: str, parts: tuple[str, ...], *, rejected: bool) -> None:
    review = invocation.ask("review-mark", ReviewOverview, reviewId=number, parts=parts or None, rejected=rejected)
    report_rejected(review)
    if not review.rejected_file_count:
        say(f"Nothing is rejected in review {review.review_id}.")


def _pages(client: HostClient, tool: str, kind: type[Page], **fields: object) -> list[Page]:
    pages = [client.ask(tool, kind, **fields)]
    while offset := pages[-1].next_offset:
        pages.append(client.ask(tool, kind, **fields, offset=offset))
    return pages


def _whole_diff(client: HostClient, **fields: object) -> FileDiff:
    pages = _pages(client, "review-file", FileDiff, **fields)
    pages[-1].hunks = [hunk for page in pages for hunk in page.hunks]
    return pages[-1]


def _approve(client: HostClient, request: Json, *, asking: bool) -> Json:
    try:
        return client.require("review-approve", request)
    except Refusal as refusal:
        if not asking or refusal.code not in ("branch-switched", "conflict"):
            raise
        report_refusal(refusal)
        if refusal.code == "conflict":
            _confirm("Bring the conflicts in as marked drafts?")
            return client.require("review-conflicts", {key: request[key] for key in ("reviewId", "anyBranch")})
    _confirm("Write it on this branch?")
    return _approve(client, request | {"anyBranch": True}, asking=True)


def _confirm(question: str) -> None:
    if not click.confirm(question, err=True):
        sys.exit(1)
