"""The items of the inbox, as text to draw."""

from collections.abc import Iterator
from datetime import datetime

from pando.backend.model.replies.inbox import InboxItem, ItemKind
from pando.widgets.history_graph import age, author_run
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, spread, wrapped_code

_KINDS: dict[ItemKind, tuple[str, str]] = {
    "permission": ("!", "warning"),
    "grant": ("!", "warning"),
    "request": ("!", "warning"),
    "question": ("?", "person"),
    "crash": ("✗", "refused"),
    "conflict": ("≠", "refused"),
    "review": ("●", "current"),
    "reply": ("»", "agent"),
}


def headline(item: InboxItem) -> str:
    return " ".join(item.text.split())


def verb_for(item: InboxItem) -> str:
    return {"review": "review", "conflict": "resolve", "reply": "read"}.get(item.kind, "answer")


def item_runs(item: InboxItem, now: datetime, width: int, *, is_due: bool) -> list[Run]:
    mark, meaning = _KINDS[item.kind] if is_due else ("◌", "muted")
    left = [(f" {mark} ", meaning), (headline(item), "" if is_due else "muted")]
    return spread(left, [(f" {age(item.at, now) if item.at else '':>3} ", "muted")], width)


def closed_runs(item: InboxItem, outcome: str) -> list[Run]:
    return [(" ✓ ", "checked"), (f"{outcome} · ", "muted"), (headline(item), "muted")]


def opening_rows(item: InboxItem, width: int) -> Iterator[Row]:
    for line in item.text.split("\n"):
        yield from (Row(runs, [(" ", "")]) for _, runs in wrapped_code([(line, "strong")], width - 1))
    if item.note:
        yield from (Row(runs, [(" ", "")]) for _, runs in wrapped_code([(item.note, "muted")], width - 1))
    if item.waits_for == "agent":
        yield Row([(" ", ""), author_run(item.agent), (" is putting it right.", "muted")])
