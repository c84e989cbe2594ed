"""The entries of a conversation, as rows to draw.

     you 12:04
     ┃ Round the total.
     ● I will look at `total` first.
     ✓ pando edit src/cart.ts                                  snapshot 12

Markdown is coloured, and keeps every character. The first three columns are Pando's alone, so nothing that an agent
says can pass for the person's words or for a call.
"""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from pando.backend.model.replies.started import ConversationEntry, PlanStep
from pando.themes.agent_colours import agent_meaning
from pando.widgets.patch_rows import patch_rows
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, spread, wrapped_code

_INDENT = 3
_BLANK: Run = " " * _INDENT, ""
_BAR: Sequence[Run] = (("   │ ", "muted"),)
_FOLDED_ROWS = {"thought": 2, "news": 3, "person": 12}
_CALL_MARKS: dict[str | None, Run] = {
    "running": (" ◐ ", "current"),
    "completed": (" ✓ ", "checked"),
    "failed": (" ✗ ", "refused"),
}
_STEP_MARKS = {
    "completed": ("✓", "checked", "muted"),
    "in_progress": ("◐", "current", ""),
    "pending": ("○", "muted", ""),
}
_INLINE = re.compile(r"(`[^`]+`)|\*\*([^*]+)\*\*")
_EXIT_CODE = re.compile(r"exitCode\W+(\d{1,3})")
_HEADING = re.compile(r"#{1,6} ")
# The arguments that say most about a call of Pando's tools.
_TELLING = ("action", "file_path", "command", "pattern", "newName", "name", "message")


class Link(NamedTuple):
    kind: Literal["snapshot", "job", "request"]
    id: str

    @property
    def label(self) -> Run:
        if self.kind == "request":
            return "waits for you", "warning strong"
        return f"snapshot {self.id}" if self.kind == "snapshot" else "job output", "folder underline"


class EntrySpot(NamedTuple):
    """The entry that a row belongs to, and where the row leads."""

    number: int
    link: Link | None = None


def entry_rows(
    entry: ConversationEntry, agent: str, width: int, *, is_unfolded: bool, is_asking: bool
) -> list[Row[EntrySpot]]:
    """An entry `is_asking` while its request is open."""
    links = [Link("request", entry.request_id)] if is_asking else []
    links += [*(Link("snapshot", each) for each in entry.snapshot_ids), *(Link("job", each) for each in entry.job_ids)]
    spot = EntrySpot(entry.number, links[0] if links else None)
    match entry.kind:
        case "tool":
            return list(_call_rows(entry, links, width, is_unfolded or is_asking))
        case "plan":
            return [Row([("Plan", "strong")], [(" ≡ ", "muted")], target=spot), *_plan_rows(entry.plan, width, spot)]
        case "agent":
            return list(_speech_rows(entry.text, (" ● ", agent_meaning(agent)), width, spot))
        case "thought":
            rows = _text_rows(entry.text.strip(), (" ∴ ", "muted"), _BLANK, "comment", width, spot)
            return _folded(rows, entry, is_unfolded)
        case "person" | "news":
            return _prompt_rows(entry, width, is_unfolded)
    mark, meaning = ((" ✗ ", "refused strong"), "refused") if entry.kind == "failure" else ((" · ", "muted"), "muted")
    return [
        *_text_rows(entry.text, mark, _BLANK, meaning, width, spot),
        *patch_rows(entry.detail, width, _BAR, spot, "muted"),
        *(_link_row(entry, link) for link in links if link.kind == "request"),
    ]


def can_fold(entry: ConversationEntry) -> bool:
    return entry.kind in ("tool", *_FOLDED_ROWS)


def step_rows(steps: Sequence[PlanStep], width: int) -> Iterator[list[Run]]:
    for step in steps:
        mark, colour, meaning = _STEP_MARKS[step.status]
        for column, runs in wrapped_code([(step.text, meaning)], width - 2):
            yield [("  " if column else f"{mark} ", colour), *runs]


def _plan_rows(steps: Sequence[PlanStep], width: int, spot: EntrySpot) -> Iterator[Row[EntrySpot]]:
    return (Row(runs, [_BLANK], target=spot) for runs in step_rows(steps, width - _INDENT))


def _prompt_rows(entry: ConversationEntry, width: int, is_unfolded: bool) -> list[Row[EntrySpot]]:
    spot = EntrySpot(entry.number)
    name, bar, meaning = ("you", " ┃ ", "person") if entry.kind == "person" else ("Pando", " ┊ ", "warning")
    about = f"{datetime.fromisoformat(entry.at).astimezone():%H:%M} {entry.action.replace('-', ' ')}"
    words = _text_rows(entry.text.strip("\n"), (bar, meaning), (bar, meaning), "", width, spot)
    attached = (clipped([("↳ ", "muted"), (label, "folder")], width - _INDENT) for label in entry.attachments)
    return [
        *([Row([], target=spot)] if entry.number > 1 else []),
        Row([(f" {name} ", f"{meaning} strong"), (about, "muted")], target=spot, is_heading=True),
        *_folded(words, entry, is_unfolded),
        *(Row(runs, [(bar, meaning)], target=spot) for runs in attached),
        Row([], target=spot),
    ]


def _text_rows(text: str, first: Run, later: Run, meaning: str, width: int, spot: EntrySpot) -> Iterator[Row]:
    parts = (runs for line in text.split("\n") for _, runs in wrapped_code([(line, meaning)], width - _INDENT))
    return (Row(runs, [later if index else first], target=spot) for index, runs in enumerate(parts))


def _folded(rows: Iterator[Row[EntrySpot]], entry: ConversationEntry, is_unfolded: bool) -> list[Row[EntrySpot]]:
    most = _FOLDED_ROWS[entry.kind]
    shown = list(rows if is_unfolded else islice(rows, most + 2))
    if is_unfolded or len(shown) <= most + 1:
        return shown
    return [*shown[:most], Row([("▸ more", "muted")], shown[most].gutter, target=shown[most].target)]


def _speech_rows(text: str, mark: Run, width: int, spot: EntrySpot) -> Iterator[Row[EntrySpot]]:
    is_code = False
    for line in text.strip("\n").split("\n"):
        is_fence = line.lstrip().startswith("```")
        for runs in _line_parts(line, width - _INDENT, "muted" if is_fence else "code" if is_code else ""):
            yield Row(runs, [mark], meaning="band" if is_fence or is_code else "", target=spot)
            mark = _BLANK
        is_code ^= is_fence


@lru_cache(2048)
def _line_parts(line: str, width: int, meaning: str) -> list[Sequence[Run]]:
    """While an agent speaks, only its last line is new."""
    runs: list[Run] = []
    meaning, end = meaning or ("strong" if _HEADING.match(line) else ""), 0
    for match in () if meaning else _INLINE.finditer(line):
        styled = [(match[1], "string")] if match[1] else [("**", "muted"), (match[2], "strong"), ("**", "muted")]
        runs += [(line[end : match.start()], ""), *styled]
        end = match.end()
    return [part for _, part in wrapped_code([*runs, (line[end:], meaning)], width)]


def _call_rows(entry: ConversationEntry, links: list[Link], width: int, is_unfolded: bool) -> Iterator[Row[EntrySpot]]:
    link = links[0] if links else None
    spot = EntrySpot(entry.number, link)
    mark = (" ! ", "warning strong") if link and link.kind == "request" else _CALL_MARKS.get(entry.status)
    failure = _EXIT_CODE.search(entry.detail.partition("\n")[2]) if entry.job_ids else None
    title, _, rest = entry.text.partition("\n")
    left = [(title, "function"), (" …" if rest else "", "muted"), (f" {_subject(entry)}", "muted")]
    status = f" exit {failure[1]} " if failure and int(failure[1]) else " "
    right = [(status, "refused"), *([link.label, (" ", "")] if link else [])]
    yield Row(spread(left, right, width - _INDENT), [mark or (" ○ ", "muted")], target=spot, is_heading=True)
    yield from (_link_row(entry, other) for other in links[1:])
    if is_unfolded:
        is_cut = bool(rest) or len(title) > width // 2
        yield from patch_rows(entry.text if is_cut else "", width, _BAR, spot)
        yield from patch_rows(entry.detail or "It gave nothing.", width, _BAR, spot, "muted")


def _link_row(entry: ConversationEntry, link: Link) -> Row[EntrySpot]:
    return Row([("↳ ", "muted"), link.label], [_BLANK], target=EntrySpot(entry.number, link), is_heading=True)


def _subject(entry: ConversationEntry) -> str:
    """What the title does not say. The detail of a call of Pando's begins with its arguments."""
    words = [path for path in entry.paths if path not in entry.text]
    if entry.text.startswith("pando "):
        with contextlib.suppress(ValueError, RecursionError):
            arguments = json.loads(entry.detail.partition("\n")[0])
            words += [str(arguments[name]) for name in _TELLING if isinstance(arguments, dict) and name in arguments]
    return " ".join(" ".join(words).split())[:200]
