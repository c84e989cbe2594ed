"""Opening a conversation of 10,000 messages, and keys while eight scripted agents speak. No terminal is written to."""

import asyncio
import tempfile
import time
from pathlib import Path

import tomlkit
from textual import events

from benchmarks.harness import Report, fresh_home, wait_until_indexed
from benchmarks.watched import Watched
from pando.app.demo.scripted_agent import recipe
from pando.app.workstation.gc_tuning import calm_collector
from pando.backend.model.replies.started import StartedAgent
from pando.backend.started.conversations import Conversations
from pando.backend.started.roster import Roster
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace
from pando.widgets.line_list import LineList

_MESSAGES = 10_000
_AGENTS = 8
_WORDS_A_SECOND = 50
_SPEECH = "I will change `total` so that **every caller** gets whole cents, and then run the tests again. " * 6


async def run(report: Report) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (project := Path(folder, "project")).mkdir()
        (project / "notes.md").write_text("one\n")
        with fresh_home(project) as locations:
            script = {"rules": [{"steps": [{"say": _SPEECH, "times": 1000, "pause": 1 / _WORDS_A_SECOND}]}]}
            (locations.home / "config.toml").write_text(tomlkit.dumps({"agents": {"scripted": recipe(script)}}))
            _add_conversation(locations)
            wait_until_indexed(locations)
            app = Watched(locations)
            calm_collector()
            async with app.run_test(size=(160, 48)) as pilot:
                await app.painted_when(lambda: app.status.head)
                await pilot.pause(0.5)
                await _open(app, report)
                await _keys(app, report)


async def _open(app: Watched, report: Report) -> None:
    started, spent = time.perf_counter(), time.process_time()
    app.post_message(events.Key("5", "5"))
    await app.painted_when(lambda: any(pane.size.height and pane.count for pane in _conversations(app)))
    work = f"Opening a conversation of {_MESSAGES:,} messages, with the first load of its screen"
    report.add(work, 1000 * (time.perf_counter() - started), "ms", 300)
    report.add("The workstation's CPU time for that", 1000 * (time.process_time() - spent), "ms")


def _conversations(app: Watched) -> list[LineList]:
    return list(app.screen.query("#conversation").results(LineList))


async def _keys(app: Watched, report: Report) -> None:
    # Its import is part of what `_open` measures.
    from pando.app.workstation.agents.screen import AgentsScreen

    screen = app.screen
    assert isinstance(screen, AgentsScreen)
    for number in range(_AGENTS):
        await app.host.call("agent-start", recipe="scripted", name=f"speaker-{number}", prompt="Speak.")
    for number in range(_AGENTS):
        await screen.go_to(f"speaker-{number}")
        await app.painted_when(lambda: screen.conversation.total > 3)

    started, spent = time.perf_counter(), time.process_time()
    await asyncio.sleep(5)
    share = 100 * (time.process_time() - spent) / (time.perf_counter() - started)
    report.add(f"The workstation's share of a core while {_AGENTS} agents speak", share, "%")

    for work, pane, keys, position in (
        ("typing to one", screen.prompt, [*"roundthetotal"] * 12, lambda: len(screen.prompt.text)),
        ("in a conversation", screen.conversation, [*"kkkkkjjjj"] * 17, lambda: screen.conversation.cursor),
        ("from one to the next", screen.agents, [*"kkkkkkkjjjjjjj"] * 11, lambda: screen.agents.cursor),
    ):
        screen.bring_forward(pane)
        await asyncio.sleep(0.3)
        spent = time.process_time()
        measured = await app.key_milliseconds(keys, position)
        report.add(f"Key to paint while {_AGENTS} agents speak, {work}, 95th percentile", measured, "ms", 33)
        report.add("The workstation's CPU time for each key", 1000 * (time.process_time() - spent) / len(keys), "ms")


def _add_conversation(locations: Locations) -> None:
    with Workspace(locations) as workspace:
        workspace.store.agents.register("long")
        workspace.service(Roster).add(StartedAgent("long", "scripted", "main", "stopped", "Talk.", workspace.now()))
        conversations = workspace.service(Conversations)
        for number in range(1, _MESSAGES + 1):
            if number % 3:
                conversations.add("long", "agent" if number % 10 else "person", f"{number}. {_SPEECH}")
            else:
                conversations.add("long", "tool", "Read notes.md", status="completed", detail="a line of it\n" * 200)
