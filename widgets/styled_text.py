"""Text to draw, as runs with a meaning. All of users' text passes through here, and so stays text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any
from weakref import WeakKeyDictionary

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual.app import App
from textual.content import Content
from textual.strip import Strip
from textual.widget import Widget

from pando.backend.model.text import spelled_out
from pando.themes.agent_colours import agent_meaning
from pando.themes.meanings import Meanings

Run = tuple[str, str]

_MEANINGS: WeakKeyDictionary[App[Any], Meanings] = WeakKeyDictionary()


def visible(text: str) -> str:
    """The text on one line, with whatever could command the terminal spelled out."""
    if text.isascii() and text.isprintable():
        return text
    return spelled_out(text).replace("\t", "    ")


def plain(text: str) -> Content:
    """For Textual's own widgets and for border titles, which would read a string as markup."""
    return Content(visible(text))


def meanings_of(app: App[Any]) -> Meanings:
    theme = app.current_theme
    if app not in _MEANINGS or _MEANINGS[app].theme is not theme:
        _MEANINGS[app] = Meanings(theme, not app.no_color, _MEANINGS[app].agents if app in _MEANINGS else None)
    return _MEANINGS[app]


def colour_agents(app: App[Any], numbers: dict[str, int]) -> bool:
    """Give each agent the colour of its number. Says whether any colour has changed."""
    known = meanings_of(app).agents
    agents = known | {agent_meaning(name): number for name, number in numbers.items() if number}
    if agents != known:
        _MEANINGS[app] = Meanings(app.current_theme, not app.no_color, agents)
    return agents != known


def text_of(runs: Iterable[Run]) -> str:
    return "".join([text for text, _ in runs])


def width_of(runs: Iterable[Run]) -> int:
    text = visible(text_of(runs))
    return len(text) if text.isascii() else cell_len(text)


def marked(runs: Iterable[Run], start: int, end: int, meaning: str) -> list[Run]:
    """The runs with one more meaning between two columns."""
    result, column = [], 0
    for text, own in runs:
        first, last = max(start - column, 0), max(end - column, 0)
        parts = ((text[:first], own), (text[first:last], f"{own} {meaning}"), (text[last:], own))
        result += [part for part in parts if part[0]]
        column += len(text)
    return result


def occurrences(text: str, wanted: str) -> list[re.Match[str]]:
    """Lower case matches both cases."""
    return list(re.finditer(re.escape(wanted), text, re.IGNORECASE if wanted == wanted.lower() else 0))


def clipped(runs: Sequence[Run], width: int) -> list[Run]:
    if width_of(runs) <= width:
        return list(runs)
    result: list[Run] = []
    for text, meaning in runs if width > 0 else ():
        text = visible(text)
        if cell_len(text) >= width:
            return [*result, (set_cell_size(text, width - 1) + "…", meaning)]
        result.append((text, meaning))
        width -= cell_len(text)
    return result


def wrapped_code(runs: Sequence[Run], width: int) -> list[tuple[int, Sequence[Run]]]:
    """Rows that lose no character, each after its first column. They break after a blank if one is near."""
    if width_of(runs) <= width:
        return [(0, runs)]
    text, width = text_of(runs), max(width, 12)
    edges = [0, *accumulate(1 if " " <= each <= "~" else cell_len(visible(each)) for each in text)]
    starts = [0]
    while (end := bisect_right(edges, edges[starts[-1]] + width) - 1) < len(text):
        starts.append(text.rfind(" ", end - (end - starts[-1]) // 3, end) + 1 or end)
    rows: list[tuple[int, list[Run]]] = [(start, []) for start in starts]
    column = 0
    for piece, meaning in runs:
        for row in range(bisect_right(starts, column) - 1, bisect_left(starts, column + len(piece))):
            end = starts[row + 1] if row + 1 < len(starts) else len(text)
            rows[row][1].append((piece[max(starts[row] - column, 0) : end - column], meaning))
        column += len(piece)
    return list(rows)


def spread(left: Sequence[Run], right: Sequence[Run], width: int) -> list[Run]:
    """`right` against the right edge, and as much of `left` as then fits."""
    room = width - width_of(right)
    left = clipped(left, room)
    return [*left, (" " * (room - width_of(left)), ""), *right]


class Pen:
    """Draws runs on a widget's background, in the theme of the moment at which it was made."""

    def __init__(self, widget: Widget) -> None:
        self._meanings, self._base = meanings_of(widget.app), widget.rich_style

    def strip(self, runs: Iterable[Run], width: int, under: str = "", skip: int = 0) -> Strip:
        """Exactly `width` cells, from cell `skip` on. `under` are meanings of the whole line."""
        style = self._meanings.style
        base = self._base + style(under)
        strip = Strip([Segment(visible(text), base + style(meaning)) for text, meaning in runs])
        return strip.crop_extend(skip, skip + width, base)


def set_titles(widget: Widget, *, title: Content | None = None, subtitle: str | None = None) -> None:
    """Each setter repaints the widget, so a title that is as it was is left alone."""
    if title is not None and title.markup != widget.border_title:
        widget.border_title = title
    if subtitle is not None and plain(subtitle).markup != (widget.border_subtitle or ""):
        widget.border_subtitle = plain(subtitle) if subtitle else None
