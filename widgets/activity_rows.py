"""The entries of the activity feed, as rows to draw."""

from datetime import datetime

from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import PERSON
from pando.widgets.history_graph import author_run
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


def time_of_day(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%H:%M:%S}"


def entry_rows(entry: Json, *, with_author: bool) -> list[Row]:
    """The first row leads to the entry. The others are the places of a refusal."""
    author = PERSON.name if entry["kind"] == "message" else entry.get("author") or entry.get("agent", "lua")
    start: list[Run] = [(f" {time_of_day(entry['at'])} ", "muted")]
    if with_author:
        start += [*clipped([author_run(author)], _NAME_CELLS), ("  ", "")]
    places = [
        Row([(f"{'':12}{each['path']}:{each['line']} ", ""), (str(each["message"]), "muted")])
        for each in entry.get("places", ())
    ]
    return [Row([*start, *_deed(entry)], aside=_cost(entry), target=entry), *places]


def _deed(entry: Json) -> list[Run]:
    match entry["kind"]:
        case "snapshot":
            verdict = ("✓", "checked") if entry["semanticStatus"] == "checked" else ("! unchecked", "warning")
            return [
                *clipped([(entry["summary"], "strong")], _SUMMARY_CELLS),
                (f"  snapshot {entry['snapshotId']} ", "muted"),
                verdict,
            ]
        case "head":
            return [(f"selected snapshot {entry['snapshotId']}", "")]
        case "presence":
            return [("connected" if entry["sessionChange"] > 0 else "left", "muted")]
        case "message":
            return [(f"to {entry['agent']}: ", "muted"), (" ".join(entry["text"].split("\n")), "person")]
        case "script-failed":
            return [("✗ ", "refused"), (entry["message"], "")]
        case "scripts-reloaded":
            return [("Scripts reloaded", "muted")]
    call = [(entry["tool"], ""), (f" {entry['subject']}".rstrip(), "muted")]
    if "refusal" in entry:
        # A refusal's message ends with its first place, which has a row of its own here.
        message = entry["refusal"]
        for place in entry["places"][:1]:
            message = message.partition(f" {place['path']}:{place['line']}: ")[0]
        return [*clipped(call, _CALL_CELLS), ("  ✗ refused: ", "refused"), (message, "")]
    return [*call, (f"  {entry['status']}" if entry.get("status") in ("previewed", "partial") else "", "warning")]


def _cost(entry: Json) -> list[Run]:
    if "replyBytes" not in entry:
        return []
    took = entry["milliseconds"]
    duration = f"{took} ms" if took < 1000 else f"{took / 1000:.{int(took < 100_000)}f} s"
    return [(f" {size_words(entry['replyBytes']):>8} {duration:>6} ", "muted")]
