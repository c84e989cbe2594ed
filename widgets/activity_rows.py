"""The entries of the activity feed, as rows to draw."""

from datetime import datetime

from pando.backend.model.replies.agents import ActivityEntry
from pando.backend.model.snapshots import MAIN, PERSON
from pando.widgets.history_graph import author_run, fork_run
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped

_NAME_CELLS = 20
# What follows these, such as the verdict, must stay in sight.
_SUMMARY_CELLS = 50
_CALL_CELLS = 40


def size_words(size: int) -> str:
    if size < 1000:
        return f"{size} B"
    return f"{size / 1e3:.1f} KB" if size < 999_950 else f"{size / 1e6:.1f} MB"


def entry_rows(entry: ActivityEntry, *, with_author: bool) -> list[Row[ActivityEntry]]:
    """The first row leads to the entry. The others are the places of a refusal."""
    author = PERSON.name if entry.kind == "message" else entry.author or entry.agent or "lua"
    start: list[Run] = [(f" {datetime.fromisoformat(entry.at).astimezone():%H:%M:%S} ", "muted")]
    if with_author:
        start += [author_run(author, _NAME_CELLS), ("  ", "")]
    # An agent's own fork has its name, which is there already.
    if entry.fork not in (MAIN, author):
        start += [(fork_run(entry.fork, "", _NAME_CELLS)[0], "muted"), (" ", "")]
    places: list[Row[ActivityEntry]] = [
        Row([(f"{'':12}{place.path}:{place.line} ", ""), (place.message, "muted")]) for place in entry.places or ()
    ]
    return [Row([*start, *_what_happened(entry)], aside=_cost(entry), target=entry), *places]


def _what_happened(entry: ActivityEntry) -> list[Run]:
    match entry.kind:
        case "snapshot":
            verdict = ("✓", "checked") if entry.semantic_status == "checked" else ("! unchecked", "warning")
            return [
                *clipped([(entry.summary, "strong")], _SUMMARY_CELLS),
                (f"  snapshot {entry.snapshot_id} ", "muted"),
                verdict,
            ]
        case "head":
            return [(f"selected snapshot {entry.snapshot_id}", "")]
        case "presence":
            return [("connected" if entry.session_change > 0 else "left", "muted")]
        case "message":
            return [(f"to {entry.agent}: ", "muted"), (" ".join(entry.text.split("\n")), "person")]
        case "script-failed":
            return [("✗ ", "refused"), (entry.message, "")]
        case "scripts-reloaded":
            return [("Scripts reloaded", "muted")]
    call = [(entry.tool, ""), (f" {entry.subject}".rstrip(), "muted")]
    if entry.refusal is not None:
        # A refusal's message ends with its first place, which has a row of its own here.
        message = entry.refusal
        for place in (entry.places or [])[:1]:
            message = message.partition(f" {place.path}:{place.line}: ")[0]
        return [*clipped(call, _CALL_CELLS), ("  ✗ refused: ", "refused"), (message, "")]
    return [*call, (f"  {entry.status}" if entry.status in ("previewed", "partial") else "", "warning")]


def _cost(entry: ActivityEntry) -> list[Run]:
    if entry.reply_bytes is None or entry.milliseconds is None:
        return []
    took = entry.milliseconds
    duration = f"{took} ms" if took < 1000 else f"{took / 1000:.{1 if took < 100_000 else 0}f} s"
    return [(f" {size_words(entry.reply_bytes):>8} {duration:>6} ", "muted")]
