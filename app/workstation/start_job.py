"""Starting a job and going to one, from any screen."""

from typing import Any

from textual.app import App

from pando.app.workstation.host_link import host_of
from pando.app.workstation.jobs.screen import JobsScreen
from pando.app.workstation.questions import ask
from pando.backend.model.limits import MAX_JOB_SECONDS
from pando.backend.model.replies.jobs import JobRecord
from pando.widgets.dialogs import Prompt


def ask_for_command(app: App[Any]) -> None:
    async def start(command: str) -> None:
        if command.strip():
            request = {"command": command, "timeoutMs": MAX_JOB_SECONDS * 1000}
            await show_job(app, await host_of(app).ask("shell", JobRecord, action="start", **request))

    ask(app, Prompt("Run", "A bash command. It runs in the sibling, which shows the head."), start)


async def show_job(app: App[Any], job: JobRecord) -> None:
    await app.switch_mode(str(JobsScreen.NUMBER))
    if isinstance(app.screen, JobsScreen):
        app.screen.show_job(job)
