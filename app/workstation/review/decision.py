"""Approving, turning down and commenting. Each is bound to the review that was in sight when its key was pressed."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from textual.dom import DOMNode

from pando.app.git_commit import in_this_terminal
from pando.app.workstation.git import commit_here, commit_words
from pando.app.workstation.host_link import attempt, host_of, tell
from pando.app.workstation.questions import ask, offer
from pando.app.workstation.review.include import include_omitted
from pando.app.workstation.review.state import Reading
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.review import Comment, DecidedReview, ReviewOverview, Side
from pando.backend.model.text import clip, counted
from pando.widgets.dialogs import Prompt
from pando.widgets.keys import key_for
from pando.widgets.question import Answer, Question
from pando.widgets.text_dialogs import MessageEditor

_OVERRULINGS = {
    "branch-switched": ("anyBranch", "Approve on another branch?", Answer("w", "Write it to this branch")),
    "new-diagnostics": ("force", "Approve what does not build?", Answer("f", "Force it, whatever the checks say")),
    "checks-failed": ("force", "Approve what fails its checks?", Answer("f", "Force it")),
}


class Decision:
    """`failed` hears why an approval did not go through, or "" at the next try. `closed` follows any verdict."""

    def __init__(
        self, node: DOMNode, reading: Reading, failed: Callable[[str], None], closed: Callable[[], None]
    ) -> None:
        self._node, self._review, self._id = node, reading.review, reading.id
        self._commit_message: str | None = None
        self._is_open, self._files, self._failed, self._closed = reading.is_open, reading.files, failed, closed

    def approve(self) -> None:
        if not self._is_open:
            # The host says why not.
            attempt(self._node, lambda: self._call("review-approve", dryRun=True))
            return
        review, build = self._review, self._review.build
        files, partly = (sum(file.rejected == how for file in self._files) for how in ("wholly", "partly"))
        title = self._commit_message.partition("\n")[0] if self._commit_message else review.title
        lines = [title, f"It writes {counted(review.file_count - files, 'file')} to the checkout."]
        if files or partly:
            left = [counted(files, "file")] if files else []
            left += [f"parts of {counted(partly, 'file')}"] if partly else []
            lines.append(f"What you rejected ({' and '.join(left)}) stays out. The rest is built first.")
        if count := sum(not thread.resolved_in for thread in review.comments):
            lines.append(f"It has {counted(count, 'open thread')}.")
        uses_marks = any(file.viewed or file.since for file in self._files)
        if uses_marks and (count := sum(not (file.viewed or file.mechanical) for file in self._files)):
            lines.append(f"You have not marked {counted(count, 'file')} as viewed.")
        if count := build.unjudged_count:
            named = ", ".join(file.path for file in build.unjudged[:3]) + (", …" if count > 3 else "")
            lines.append(f"It may not build: nothing judged {counted(count, 'file')} ({named}).")
        lines += [*review.check_warnings[:3], *_check_lines(review)]
        answers = [Answer("y", "Approve")]
        if omitted := [file.path for file in review.omitted]:
            named = ", ".join(omitted[:3]) + (", …" if len(omitted) > 3 else "")
            lines.append(f"It omits {counted(len(omitted), 'ignored file')} that came with it: {named}.")
            answers.insert(0, Answer("i", "Include omitted files first…"))
        if review.branch:
            answers += [
                Answer("c", "Approve, and git commit on the current branch"),
                Answer("b", "Approve, and git commit on a new branch…"),
                Answer("e", "Edit the git commit's message…"),
            ]
        answers.insert(0 if review.forced else len(answers), Answer("n", "Not yet"))
        ask(self._node, Question(f"Approve review {self._id}?", lines, answers, review.warning or ""), self._answered)

    async def _answered(self, key: str) -> None:
        git = {"gitCommit": True, "commitMessage": self._commit_message, **in_this_terminal()}
        if key == "i":
            await include_omitted(self._node, self._review)
        elif key == "e":
            editor = MessageEditor("Commit message", self._commit_message or self._review.message)
            self._commit_message = await self._node.app.push_screen_wait(editor) or self._commit_message
            self.approve()
        elif key == "b":
            self._write(
                "New branch", "Its name. The commit goes there.", lambda name: self._approve(git | {"newBranch": name})
            )
        elif key != "n":
            await self._approve(git if key == "c" else {})

    async def _approve(self, options: Json) -> None:
        self._failed("")
        doing = "Building what you accepted…" if self._review.rejected_file_count else "Approving…"
        is_waiting = "force" not in options and any(check.state == "running" for check in self._review.checks)
        tell(self._node, "It is approved once its checks have ended, unless one fails." if is_waiting else doing)
        try:
            request = {"reviewId": self._id, **options}
            decision = (await host_of(self._node).ask("review-approve", DecidedReview, **request)).decision
        except Refusal as refusal:
            self._node.app.clear_notifications()
            place = next((f" See {place}." for place in refusal.places[:1] if str(place) not in refusal.message), "")
            self._failed(f"Not approved. {refusal.message}{place} {self._way_on(refusal)}")
            self._overrule(refusal, options)
            return
        self._closed()
        done, git = f"Approved. The checkout has {counted(decision.file_count or 0, 'changed file')}", decision.git
        done += ", merged with its own changes." if decision.merged else "."
        if git:
            git = await commit_here(self._node, self._id)
            done += f" {commit_words(self._node, git)}"
        if decision.lock_files:
            done += f" It changed {', '.join(decision.lock_files)}, so install the dependencies there."
        if decision.warnings:
            first = decision.warnings[0]
            done += f" It has {counted(decision.warning_count, 'warning')}. {first.path}:{first.line}: {first.message}"
        tell(self._node, done, refused=bool(decision.warnings or (git and git.error)))

    def _overrule(self, refusal: Refusal, options: Json) -> None:
        if refusal.code == "conflict":
            answer = Answer("m", "Bring the conflicts in as marked drafts")
            offer(self._node, refusal, "The checkout conflicts", {answer: lambda: self._bring_conflicts(options)})
        elif refusal.code in _OVERRULINGS:
            field, title, answer = _OVERRULINGS[refusal.code]
            offer(self._node, refusal, title, {answer: lambda: self._approve(options | {field: True})})
        elif "newBranch" in options:
            raise refusal

    def _way_on(self, refusal: Refusal) -> str:
        """The host's hints name commands, and here there are keys."""
        approve, take = key_for(self._node, "review-approve", "a"), key_for(self._node, "review-take-all", "U")
        if refusal.code in ("conflict", *_OVERRULINGS):
            return f"Press {approve} to try again, or for a way on."
        if all(file.rejected == "wholly" for file in self._files):
            return f"{take} takes it all, and {key_for(self._node, 'review-reject', 'R')} rejects the review."
        sentences = (each for each in refusal.hint.split(". ") if "`pando " not in each and " --" not in each)
        return f"{'. '.join(sentences)} Press {approve} to try again.".strip()

    async def _bring_conflicts(self, options: Json) -> None:
        await self._call("review-conflicts", anyBranch=options.get("anyBranch"))
        self._closed()
        tell(
            self._node, f"{key_for(self._node, 'screen-changes', '6')} lists the conflicts, to resolve and stage again."
        )

    def turn_down(self, *, request_changes: bool) -> None:
        async def send(message: str) -> None:
            await self._call("review-reject", requestChanges=request_changes, message=message or None)
            self._closed()
            tell(self._node, f"{'Requested changes to' if request_changes else 'Rejected'} review {self._id}.")

        title = f"Request changes to review {self._id}" if request_changes else f"Reject review {self._id}"
        comments = counted(sum(not thread.resolved_in for thread in self._review.comments), "comment")
        effect = f"It has {comments}." if request_changes else "Its changes stay out until you take them."
        self._write(title, f"A message for {self._review.author}, or none. {effect}", send, may_be_empty=True)

    def comment(self, path: str | None = None, line: int | None = None, side: Side | None = None) -> None:
        where = f"{path}:{line}" if line else path or f"review {self._id}"
        title = f"Comment on {where}{' as it was' if side == 'old' else ''}"
        advice = f"It goes to {self._review.author} at once."
        self._write(
            title, advice, lambda text: self._call("review-comment", text=text, path=path, line=line, side=side)
        )

    def reply(self, thread: Comment) -> None:
        async def send(text: str) -> None:
            await host_of(self._node).call("review-reply", commentId=thread.comment_id, text=text)

        last = thread.replies[-1].text if thread.replies else thread.text
        self._write(f"Reply on {thread.place or f'review {self._id}'}", f"To: {clip(last, 300)}", send)

    def _write(
        self,
        title: str,
        advice: str,
        send: Callable[[str], Awaitable[object]],
        draft: str = "",
        may_be_empty: bool = False,
    ) -> None:
        """Text that is refused comes back with the reason, so that it is not lost."""

        async def written(text: str) -> None:
            try:
                if text.strip() or may_be_empty:
                    await send(text.strip())
            except Refusal as refusal:
                self._write(title, refusal.explanation, send, text, may_be_empty)

        ask(self._node, Prompt(title, advice, draft), written)

    async def _call(self, tool: str, **arguments: Any) -> None:
        await host_of(self._node).call(tool, reviewId=self._id, **arguments)


def _check_lines(review: ReviewOverview) -> Iterator[str]:
    if count := review.accepted_risk_count:
        yield f"It has {counted(count, 'accepted risk')}."
    for state, words in {"failed": "Failed", "not-run": "Not run", "running": "It waits for"}.items():
        if names := [check.name for check in review.checks if check.state == state]:
            yield f"{words}: {clip(', '.join(names), 200)}."
