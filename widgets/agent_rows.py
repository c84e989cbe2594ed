"""An agent, its to-do list and its messages, as rows to draw."""

import textwrap
from collections.abc import Iterator
from datetime import datetime

from pando.backend.model.refusal import Json
from pando.backend.model.text import counted
from pando.widgets.activity_rows import size_words
from pando.widgets.history_graph import age
from pando.widgets.node_browser import glyph_of
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, spread, visible

IDLE_SECONDS = 15


def state_of(agent: Json, now: datetime) -> Run:
    def is_recent(moment: str | None) -> bool:
        return moment is not None and (now - datetime.fromisoformat(moment)).total_seconds() < IDLE_SECONDS

    if agent["waitingFor"]:
        return "◌ waiting", "warning"
    if not agent["connected"]:
        return "− away", "muted"
    if is_recent(agent["lastCallAt"]):
        return "● editing" if is_recent(agent["lastEditAt"]) else "● working", "agent"
    return "○ idle", "muted"


def place_runs(place: Json) -> list[Run]:
    if "line" not in place:
        return [(place["path"], "folder")]
    return [glyph_of(place["kind"]), (place["name"], ""), (f" {place['path']}:{place['line']}", "muted")]


def agent_rows(agent: Json, now: datetime, width: int) -> Iterator[Row]:
    words, meaning = state_of(agent, now)
    yield Row(spread([(f" {agent['name']}", "agent strong")], [(f" {words} ", meaning)], width), target=agent)
    if agent["waitingFor"]:
        yield Row([(f"   for {agent['waitingFor']}", "warning")])
    if read := agent["lastRead"]:
        what = [("   read ", "muted"), *place_runs(read), (f" +{read['more']}" if read["more"] else "", "muted")]
        yield Row(spread(what, [(f" {age(read['at'], now)} ", "muted")], width))
    if agent["callCount"]:
        refused = f" · {agent['refusalCount']} refused" if agent["refusalCount"] else ""
        tally = f"   {counted(agent['callCount'], 'call')}{refused} · {size_words(agent['replyBytes'])}"
        yield Row(clipped([(tally, "muted")], width))


def todo_rows(items: list[Json], width: int) -> Iterator[Row]:
    for item in items:
        mark, meaning = (("✓", "checked"), "muted") if item["done"] else (("○", "muted"), "")
        text = f"{item['category']}: {item['text']}" if item.get("category") else item["text"]
        for index, line in enumerate(_wrapped(text, width - 4)):
            yield Row([(f" {' ' if index else mark[0]} ", mark[1]), (line, meaning)])


def message_rows(message: Json, now: datetime, width: int, *, in_one_row: bool) -> Iterator[Row]:
    fate = ("✓ delivered", "checked") if message["delivered"] else ("◌ goes with its next reply", "warning")
    attached = message["attached"]
    if in_one_row:
        yield Row([(f" {fate[0][0]} ", fate[1]), (" ".join(message["text"].split("\n")), "")], target=attached)
        return
    yield Row([(" you ", "person strong"), (f"{age(message['sentAt'], now)}  ", "muted"), fate], target=attached)
    for line in _wrapped(message["text"], width - 4):
        yield Row([(f"   {line}", "")], target=attached)
    if attached:
        yield Row(clipped([("   ↳ ", "muted"), *place_runs(attached)], width), target=attached)


def _wrapped(text: str, width: int) -> list[str]:
    return [part for line in text.split("\n") for part in textwrap.wrap(visible(line), max(width, 10)) or [""]]
