"""Bisecting a command, from any screen."""

from typing import Any

from textual.app import App

from pando.app.workstation.host_link import attempted, host_of, tell
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.checks import Bisected
from pando.backend.model.text import clip
from pando.widgets.dialogs import Prompt
from pando.widgets.question import Answer, Question


@attempted
async def ask_to_bisect(app: App[Any]) -> None:
    host = host_of(app).on(host_of(app).fork)
    advice = "A bash command that fails on the head. Pando finds the edit that broke it, and moves no head."
    command = await app.push_screen_wait(Prompt("Bisect", advice))
    if not (command and command.strip()):
        return
    tell(app, "Bisecting. Each run is on the Jobs screen, and cancelling one ends it.")
    result = await host.ask("bisect", Bisected, command=command)
    app.clear_notifications()
    # It comes unannounced, so Enter changes nothing.
    answers, culprit = [Answer("n", "Leave everything as it is")], result.culprit
    if culprit:
        answers.append(Answer("V", f"Revert snapshot {culprit.snapshot_id} in fork {host.fork}"))
    lines = [f"$ {clip(command, 200)}", culprit.sentence if culprit else result.reason]
    if await app.push_screen_wait(Question("Bisected", lines, answers, detail=result.output)) == "V" and culprit:
        merged = await host.ask("fork", Merged, action="revert", snapshotId=culprit.snapshot_id)
        tell(app, f"Reverted snapshot {culprit.snapshot_id}. The head is {merged.snapshot_id}.")
