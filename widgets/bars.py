"""The lines above and below the panes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from textual import events
from textual.binding import ActiveBinding
from textual.content import Content
from textual.strip import Strip
from textual.widgets import Static

from pando.widgets.cached_widget import Retained
from pando.widgets.keys import spelled
from pando.widgets.styled_text import Pen, Run, clipped, plain, spread, width_of

_PROGRESS_CELLS = 12
WIDE_COLUMNS = 100
_ALWAYS_SHOWN = ("dialog-help", "help", "commands")


class Item(NamedTuple):
    """A click on it presses its key."""

    runs: Sequence[Run]
    key: str = ""


def progress_runs(label: str, done: int, total: int, width: int) -> list[Run]:
    if width < WIDE_COLUMNS:
        return [(label, ""), (f" {100 * done // total}%" if total else "…", "muted")]
    filled = _PROGRESS_CELLS * done // total if total else 0
    bar = [("━" * filled, "current"), ("─" * (_PROGRESS_CELLS - filled), "muted")]
    return [(f"{label} ", ""), *bar, (f" {done}/{total}" if total else "", "muted")]


def title_runs(project: str, branch: str, width: int) -> list[Run]:
    """On a narrow screen the program's name is left out."""
    room = min(max(width - 72, 8), 24)
    program = " pando  " if width >= WIDE_COLUMNS else " "
    if not branch:
        return [(program, "current"), *clipped([(project, "strong")], room), (" ", "")]
    name = clipped([(project, "strong")], max(room // 2, 8))
    branch_runs = clipped([(branch, "current")], max(room + 6 - width_of(name), 6))
    return [(program, "current"), *name, (":", "muted"), *branch_runs, (" ", "")]


class ScreenLabel(NamedTuple):
    number: int
    name: str
    badge: str
    key: str


def screen_items(
    title: Sequence[Run], labels: Sequence[ScreenLabel], current: int, states: Sequence[Sequence[Run]], width: int
) -> list[Item]:
    """To leave room for the states the labels move closer, and then lose their names: first those without news."""

    def item(label: ScreenLabel, gap: str, is_named: bool) -> Item:
        under = "cursor strong" if label.number == current else ""
        runs = [(f" {label.number}", f"muted {under}"), (f" {label.name}" if is_named or under else "", under)]
        return Item([*runs, (f" {label.badge}" if label.badge else "", f"warning {under}"), (gap, under)], label.key)

    by_need = sorted(labels, key=lambda label: (label.badge[:1] in ("!", "≠"), bool(label.badge), -label.number))
    for gap, count in [(" ", 0), *(("", count) for count in range(len(labels) + 1))]:
        items = [item(label, gap, label not in by_need[:count]) for label in labels]
        room = width - sum(map(width_of, [*(each.runs for each in items), *states])) - 3 * len(states) + 1
        if width_of(title) <= room:
            break
    return [Item(clipped(title, room)), *items]


class _Bar(Retained):
    ALLOW_SELECT = False

    def items(self) -> list[Item]:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        return Pen(self).strip([run for item in self.items() for run in item.runs], self.size.width)

    def on_click(self, event: events.Click) -> None:
        edge = 0
        for item in self.items():
            edge += width_of(item.runs)
            if event.x < edge:
                if item.key:
                    self.app.simulate_key(item.key)
                return


class TopBar(_Bar):
    """The project and its screens on the left. On the right are the `states`, and as many `extras` as then fit."""

    _items: Sequence[Item] = ()
    _states: Sequence[Sequence[Run]] = ()
    _extras: Sequence[Sequence[Run]] = ()

    def show(self, items: Sequence[Item], states: Sequence[Sequence[Run]], extras: Sequence[Sequence[Run]]) -> None:
        if (items, states, extras) != (self._items, self._states, self._extras):
            self._items, self._states, self._extras = items, states, extras
            self.refresh()

    def items(self) -> list[Item]:
        return list(self._items)

    def render_line(self, y: int) -> Strip:
        left, right = [run for item in self._items for run in item.runs], list[Run]()
        for state in (*self._states, *self._extras):
            if state in self._states or width_of([*left, *right, *state]) + 4 <= self.size.width:
                right += [(" · " if right else " ", "muted"), *state]
        return Pen(self).strip(spread(left, [*right, (" ", "")], self.size.width), self.size.width)


def _order(active: ActiveBinding) -> tuple[int, int]:
    """Innermost widget first, and then as declared: remapping a key must not move it to the end.

    A dialog's own keys are why it is open, so they come before those of its widgets.
    """
    declared = [
        getattr(each, "id", None) for kind in type(active.node).__mro__ for each in vars(kind).get("BINDINGS", ())
    ]
    depth = len(active.node.ancestors)
    return depth if active.node.screen.is_modal else -depth, [*declared, active.binding.id].index(active.binding.id)


class KeyBar(_Bar):
    """The main keys that apply where the focus is, as far as they fit."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def items(self) -> list[Item]:
        shown: dict[str | None, Item] = {}
        for key, (_, binding, _, _) in sorted(self.screen.active_bindings.items(), key=lambda item: _order(item[1])):
            if binding.show:
                runs = [(f" {spelled([key])}", "key"), (f" {binding.description} ", "muted")]
                shown.setdefault(binding.id, Item(runs, key))
        last = [shown.pop(name) for name in _ALWAYS_SHOWN if name in shown]
        first = list(shown.values())
        while first and sum(width_of(item.runs) for item in (*first, *last)) > self.size.width:
            first.pop()
        return [*first, *last]


class Offer(_Bar):
    """Something that the person may want to act on, and the key that does."""

    _shown = ("", "", "")

    def show(self, text: str, key: str, label: str) -> None:
        if (text, key, label) != self._shown:
            self._shown, self.display = (text, key, label), bool(text)
            self.refresh()

    def items(self) -> list[Item]:
        text, key, label = self._shown
        action = [(f" {spelled([key])}", "key"), (f" {label} ", "")]
        return [Item(spread([(" ! ", "warning strong"), (text, "")], action, self.size.width), key)]


class ForkBar(_Bar):
    """A line that is there while there are several forks. `runs_for` fills a width, and `key` lists the forks."""

    _runs: Sequence[Run] = ()
    _key = ""

    def show(self, runs_for: Callable[[int], list[Run]], key: str) -> None:
        action, width = [(f" {spelled([key])}", "key"), (" forks ", "muted")], self.app.size.width
        runs = runs_for(width - width_of(action))
        runs = spread(runs, action, width) if runs else []
        if (runs, key) != (self._runs, self._key):
            self._runs, self._key, self.display = runs, key, bool(runs)
            self.refresh()

    def items(self) -> list[Item]:
        return [Item(self._runs, self._key)]


class Caption(Static):
    """A line or two that stay on every screen, such as the demo's."""

    def show(self, label: str, text: str) -> None:
        self.display = bool(text)
        if (content := Content.assemble((f" {label} ", "bold reverse"), " ", plain(text))) != self.content:
            self.update(content)


class Alarm(Static):
    """What must not be overlooked."""

    def show(self, text: str) -> None:
        if text or self.display:
            self.display = bool(text)
            self.update(plain(f"✗ {text}"))


class Banner(Alarm):
    """What is wrong with the workspace, for as long as it is."""
