"""Starting a job and going to one, from any screen."""

from typing import Any

from textual.app import App

from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.host_link import host_of
from pando.app.workstation.jobs.screen import JobsScreen
from pando.app.workstation.questions import ask
from pando.backend.model.limits import MAX_JOB_SECONDS
from pando.backend.model.replies.jobs import JobRecord
from pando.widgets.dialogs import Prompt


def ask_for_command(app: App[Any]) -> None:
    history = app.screen.history if isinstance(app.screen, CodeScreen) else None
    entry = history.current if history else None
    snapshot_id = entry.snapshot_id if history and entry and entry.id != history.head else None

    async def start(command: str) -> None:
        if command.strip():
            request = {"command": command, "timeoutMs": MAX_JOB_SECONDS * 1000, "snapshotId": snapshot_id}
            await show_job(app, await host_of(app).ask("shell", JobRecord, action="start", **request))

    if snapshot_id:
        advice = "A bash command. It runs in a folder that is deleted afterwards. No head moves."
        ask(app, Prompt(f"Run on snapshot {snapshot_id}", advice), start)
    else:
        ask(app, Prompt("Run", "A bash command. It runs in the sibling, which shows the head."), start)


async def show_job(app: App[Any], job: JobRecord) -> None:
    await app.switch_mode(str(JobsScreen.NUMBER))
    if isinstance(app.screen, JobsScreen):
        app.screen.show_job(job)
