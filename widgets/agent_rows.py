"""An agent, its to-do list and its messages, as rows to draw."""

import textwrap
from collections.abc import Iterator
from datetime import datetime

from pando.backend.model.replies.agents import AgentMessage, AgentState, TodoItem
from pando.backend.model.replies.code import Found
from pando.backend.model.replies.inbox import InboxItem, ItemKind
from pando.backend.model.replies.started import BUSY_STATES, StartedState
from pando.backend.model.text import counted
from pando.themes.agent_colours import agent_meaning
from pando.widgets.activity_rows import size_words
from pando.widgets.history_graph import age, fork_run
from pando.widgets.node_browser import glyph_of
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, spread, visible, width_of

IDLE_SECONDS = 15

_STARTED_STATES: dict[StartedState, Run] = {
    "waiting": ("◌ waiting", "warning"),
    "idle": ("○ idle", "muted"),
    "asleep": ("○ asleep", "muted"),
    "stopped": ("− stopped", "muted"),
    "failed": ("✗ failed", "refused"),
}
_NEEDS: dict[ItemKind, str] = {"question": "? asks you", "review": "● in review", "reply": "» replied"}


def is_present(agent: AgentState) -> bool:
    """Whether it is connected, or has a process of the host's."""
    return agent.connected or bool(agent.started and agent.started.state in (*BUSY_STATES, "idle"))


def listing_order(agent: AgentState) -> tuple[bool, bool, int]:
    """A started agent keeps its place whatever it does, until it is stopped."""
    if not agent.started:
        return not agent.connected, True, 0
    return agent.started.state == "stopped", False, agent.number


def state_of(agent: AgentState, now: datetime) -> Run:
    def is_recent(moment: str | None) -> bool:
        return moment is not None and (now - datetime.fromisoformat(moment)).total_seconds() < IDLE_SECONDS

    if agent.waiting_for:
        return "◌ waiting", "warning"
    if started := agent.started:
        return _STARTED_STATES.get(started.state) or (f"● {started.state}", agent_meaning(agent.name))
    if not agent.connected:
        return "− away", "muted"
    if is_recent(agent.last_call_at):
        return "● editing" if is_recent(agent.last_edit_at) else "● working", agent_meaning(agent.name)
    return "○ idle", "muted"


def place_runs(place: Found) -> list[Run]:
    if not place.line:
        return [(place.path, "folder")]
    return [glyph_of(place.kind), (place.name, ""), (f" {place.path}:{place.line}", "muted")]


def agent_rows(
    agent: AgentState, now: datetime, width: int, need: InboxItem | None, *, with_fork: bool, is_brief: bool
) -> Iterator[Row]:
    """`need` is what it has in the inbox. A started agent that `is_brief` takes one row."""
    words, meaning = state_of(agent, now)
    if need and need.kind in _NEEDS and agent.started and agent.started.state in ("idle", "asleep"):
        words, meaning = _NEEDS[need.kind], "warning"
    name = [(f" {agent.name}", f"{agent_meaning(agent.name)} strong")]
    if with_fork and not (agent.started and agent.fork == agent.name):
        name += [(" ", ""), fork_run(agent.fork, agent.name, max(width - width_of(name) - len(words) - 5, 6))]
    if agent.started and is_brief:
        yield Row(spread([*name, (f" {agent.started.task}", "muted")], [(f" {words} ", meaning)], width), target=agent)
        return
    yield Row(spread(name, [(f" {words} ", meaning)], width), target=agent)
    if started := agent.started:
        done = sum(step.status == "completed" for step in started.plan)
        progress = f" {done}/{len(started.plan)} " if started.plan else " "
        yield Row(spread([(f"   {started.task}", "muted")], [(progress, "muted")], width))
        return
    if agent.waiting_for:
        yield Row([(f"   for {agent.waiting_for}", "warning")])
    if read := agent.last_read:
        what = [("   read ", "muted"), *place_runs(read), (f" +{read.more}" if read.more else "", "muted")]
        yield Row(spread(what, [(f" {age(read.at, now)} ", "muted")], width))
    if agent.call_count:
        refused = f" · {agent.refusal_count} refused" if agent.refusal_count else ""
        tally = f"   {counted(agent.call_count, 'call')}{refused} · {size_words(agent.reply_bytes)}"
        yield Row(clipped([(tally, "muted")], width))


def todo_rows(items: list[TodoItem], width: int) -> Iterator[Row]:
    for item in items:
        mark, meaning = (("✓", "checked"), "muted") if item.done else (("○", "muted"), "")
        text = f"{item.category}: {item.text}" if item.category else item.text
        for index, line in enumerate(_wrapped(text, width - 4)):
            yield Row([(f" {' ' if index else mark[0]} ", mark[1]), (line, meaning)])


def message_rows(messages: list[AgentMessage], now: datetime, width: int, *, in_one_row: bool) -> Iterator[Row]:
    for message in messages:
        words, meaning = ("✓ delivered", "checked") if message.delivered else ("◌ goes with its next reply", "warning")
        if in_one_row:
            lines = [[(f" {words[0]} ", meaning), (message.text.replace("\n", " "), "")]]
        else:
            lines = [[(" you ", "person strong"), (f"{age(message.sent_at, now)}  ", "muted"), (words, meaning)]]
            lines += ([(f"   {line}", "")] for line in _wrapped(message.text, width - 4))
            if message.attached:
                lines.append(clipped([("   ↳ ", "muted"), *place_runs(message.attached)], width))
            lines += (clipped([("   ↳ ", "muted"), (label, "")], width) for label in message.quoted)
        yield from (Row(line, target=message.attached) for line in lines)


def _wrapped(text: str, width: int) -> list[str]:
    return [part for line in text.split("\n") for part in textwrap.wrap(visible(line), max(width, 10)) or [""]]
