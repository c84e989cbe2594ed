"""Committing and pushing. Git gets the terminal meanwhile, for hooks, passphrases and credentials."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.dom import DOMNode

from pando.app.git_commit import in_this_terminal, run_commit
from pando.app.workstation.editor import standing_aside
from pando.app.workstation.host_link import host_of, tell
from pando.app.workstation.questions import ask
from pando.backend.checkout.git_push import Push, has_gh
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.git import GitStatus
from pando.backend.model.replies.review import GitOutcome, ReviewOverview
from pando.backend.model.text import counted
from pando.widgets.keys import key_for
from pando.widgets.question import Answer, Question
from pando.widgets.text_dialogs import MessageEditor

T = TypeVar("T")


async def show_git(node: DOMNode) -> None:
    host = host_of(node)
    status, lines, answers = await host.ask("git-status", GitStatus), [], []
    if waiting := status.waiting_review_ids:
        lines.append(f"Review {' and '.join(waiting)}: approved, and not committed yet.")
        answers += [Answer("c", "Try the git commit again"), Answer("e", "Try it with another message…")]
    try:
        push = await asyncio.to_thread(Push.of, host.client.locations.checkout)
    except Refusal as refusal:
        if not waiting:
            raise
        lines.append(refusal.message)
    else:
        lines.append(f"{push.branch} has {counted(push.count, 'commit')} that {push.remote} does not.")
        answers.append(Answer("p", f"Push {push.branch} to {push.remote}"))
        if has_gh():
            answers.append(Answer("r", "Push, and open a pull request"))
        else:
            lines.append("With gh installed, a pull request can be opened here.")

    async def answered(key: str) -> None:
        if key == "c":
            await _try_again(node, None)
        elif key == "e":
            ask(node, MessageEditor("Commit message", status.message), partial(_try_again, node))
        elif key in "pr":
            await _push(node, push, with_pull_request=key == "r")

    ask(node, Question("Git", lines, [Answer("n", "Not now"), *answers]), answered)


async def commit_here(node: DOMNode, review_id: str) -> GitOutcome:
    """Make the commit that the host has planned. If that fails, the reason stays on the screen."""
    host = host_of(node)
    _in_terminal(node, partial(run_commit, host.client.locations))
    decision = (await host.ask("review-show", ReviewOverview, reviewId=review_id)).decision
    assert decision and decision.git
    if decision.git.error:
        lines = [f"Review {review_id} is in the checkout. {key_for(node, 'git', 'ctrl+g')} tries its commit again."]
        _show(node, "No git commit was made", lines, decision.git.error)
    return decision.git


def commit_words(node: DOMNode, git: GitOutcome) -> str:
    if git.error:
        return "No git commit was made."
    return " ".join([f"Committed as {git.commit[:8]}.", *git.remarks, f"{key_for(node, 'git', 'ctrl+g')} pushes."])


async def _try_again(node: DOMNode, message: str | None) -> None:
    review = await host_of(node).ask("git-commit", ReviewOverview, commitMessage=message, **in_this_terminal())
    if (git := await commit_here(node, review.review_id)).commit:
        tell(node, commit_words(node, git))


async def _push(node: DOMNode, push: Push, *, with_pull_request: bool) -> None:
    pushed = f"Pushed {push.branch} to {push.remote}."
    try:
        _in_terminal(node, push.run)
        tell(node, f"{pushed} Opening a pull request…" if with_pull_request else pushed)
        if with_pull_request:
            address = await asyncio.to_thread(push.open_pull_request)
            _show(node, "Pull request", [pushed], address)
    except Refusal as refusal:
        _show(node, "Git", [refusal.message], refusal.hint)


def _show(node: DOMNode, title: str, lines: list[str], detail: str) -> None:
    node.app.clear_notifications()
    node.app.push_screen(Question(title, lines, [Answer("n", "Close")], detail=detail))


def _in_terminal(node: DOMNode, work: Callable[[], T]) -> T:
    # Textual does not come back from a suspension that ends in an exception.
    with standing_aside(node.app):
        try:
            return work()
        except Refusal as refusal:
            failure = refusal
    raise failure
