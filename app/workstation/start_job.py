"""Starting a job and going to one, from any screen."""

from typing import Any

from textual.app import App

from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.host_link import attempted, host_of
from pando.app.workstation.jobs.screen import JobsScreen
from pando.backend.model.limits import MAX_JOB_SECONDS
from pando.backend.model.replies.jobs import JobRecord, TypedCommands
from pando.widgets.command_prompt import CommandPrompt


@attempted
async def ask_for_command(app: App[Any]) -> None:
    history = app.screen.history if isinstance(app.screen, CodeScreen) else None
    entry = history.current if history else None
    snapshot_id = entry.snapshot_id if history and entry and entry.id != history.head else None

    if snapshot_id:
        title = f"Run on snapshot {snapshot_id}"
        advice = "A bash command. It runs in a folder that is deleted afterwards. No head moves."
    else:
        title, advice = "Run", "A bash command. It runs in the sibling, which shows the head."
    host = host_of(app)
    prompt = CommandPrompt(title, advice, (await host.ask("pane-commands", TypedCommands)).commands)
    command = await app.push_screen_wait(prompt)
    if not (command and command.strip()):
        return
    await host.call("pane-remember-command", command=command, terminal=prompt.terminal)
    await app.switch_mode(str(JobsScreen.NUMBER))
    if prompt.terminal and isinstance(app.screen, JobsScreen):
        # Many programs ask for the size only as they start.
        columns, rows = await app.screen.terminal_size()
        await host.call("pane-job-resize", columns=columns, rows=rows)
    request = {"command": command, "timeoutMs": MAX_JOB_SECONDS * 1000, "snapshotId": snapshot_id}
    await show_job(app, await host.ask("shell", JobRecord, action="start", terminal=prompt.terminal, **request))


async def show_job(app: App[Any], job: JobRecord) -> None:
    await app.switch_mode(str(JobsScreen.NUMBER))
    if isinstance(app.screen, JobsScreen):
        app.screen.show_job(job)
