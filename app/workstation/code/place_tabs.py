"""The tabs that list places: what they all share, and the References, Problems and Type tabs."""

import itertools
import textwrap
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pando.app.workstation.code.cursor_keys import CursorKeys
from pando.app.workstation.code.messages import Jump, ProblemsFound, Retitled, Viewpoint
from pando.app.workstation.code.place_list import PlaceList
from pando.app.workstation.host_link import Loader, host_of
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.code import CodeSpot, Problem, Problems, UncertainUse, Use, Uses
from pando.backend.model.replies.graph import TypeDescription
from pando.backend.model.text import counted
from pando.widgets.diff_rows import wrapped_rows
from pando.widgets.keys import key_for
from pando.widgets.row_list import Row

Listed = TypeVar("Listed", Use, UncertainUse, Problem)


class ListTab(PlaceList, CursorKeys):
    """It loads only while it is the tab that shows."""

    def __init__(self, id: str, placeholder: str) -> None:
        super().__init__(id=id, placeholder=placeholder)
        self.caption = ""
        self.viewpoint: Viewpoint | None = None
        self.loader = Loader(self, self._load, self.say)
        self._is_stale = False

    @property
    def pointed_at(self) -> tuple[str, CodeSpot] | None:
        return (self.viewpoint.snapshot_id, self.target) if self.target and self.viewpoint else None

    async def load(self, viewpoint: Viewpoint) -> None:
        raise NotImplementedError

    def view(self, viewpoint: Viewpoint) -> None:
        self.viewpoint, self._is_stale = viewpoint, True
        self.catch_up()

    def catch_up(self) -> None:
        if self._is_stale and self.display:
            self._is_stale = False
            self.loader.request()

    async def _load(self) -> None:
        if self.viewpoint:
            await self.load(self.viewpoint)
            self.post_message(Retitled())

    def say(self, text: str) -> None:
        self.caption = ""
        self.show_rows([], text)
        self.post_message(Retitled())

    def choose(self, target: CodeSpot) -> None:
        self.post_message(Jump(target))


class ReferencesTab(ListTab):
    """It stays with its symbol from one snapshot to the next, whatever that is called there."""

    def __init__(self) -> None:
        super().__init__("references", "")
        self._asked: tuple[CodeSpot, bool] | None = None

    def ask(self, at: CodeSpot, only_calls: bool) -> None:
        self._asked = (at, only_calls)
        self.say("Looking…")
        self.loader.request()

    async def load(self, viewpoint: Viewpoint) -> None:
        if not (asked := self._asked):
            pressed = key_for(self, "source-references", "r")
            self.say(f"Press {pressed} on a name in Source to list its references here.")
            return
        at, only_calls = to_wire(asked[0]), asked[1]
        result = await host_of(self).ask(
            "pane-uses", Uses, snapshotId=viewpoint.snapshot_id, at=at, onlyCalls=only_calls
        )
        if asked is self._asked:
            self._asked = (result.declaration, only_calls)
        symbol, noun = result.symbol, "call" if only_calls else "reference"
        self.caption = f"{symbol.name} · symbol {symbol.symbol_id} · {_tally(result, noun)}"
        rows = list(_by_file(result.places, _use_rows))
        if result.reason:
            self.caption += f" · {result.uncertain_count or 'more'} uncertain"
            rows += wrapped_rows(f"! {result.reason}", "warning", self.size.width)
            rows += _by_file(result.uncertain, _uncertain_rows)
        self.show_rows(rows, f"{symbol.name} has no {noun}s.")
        self.cursor = min(1, self.count)


class ProblemsTab(ListTab):
    def __init__(self) -> None:
        super().__init__("problems", "The compiler's diagnostics will appear here.")

    async def load(self, viewpoint: Viewpoint) -> None:
        self.say(f"Checking snapshot {viewpoint.snapshot_id}…")
        result = await host_of(self).ask("pane-problems", Problems, snapshotId=viewpoint.snapshot_id)
        self.caption = _tally(result, "problem")
        rows = list(_by_file(result.places, self._rows_of))
        self.show_rows(rows, f"The compiler finds no problem in snapshot {viewpoint.snapshot_id}.")
        self.cursor = min(1, self.count)
        self.post_message(ProblemsFound(viewpoint.snapshot_id, result.places))

    def _rows_of(self, place: Problem, target: CodeSpot | None) -> Iterator[Row]:
        verdict = (f" ✗ {place.severity} {place.code}", "refused" if place.severity == "error" else "warning")
        yield Row([verdict, (f" at line {place.line}" if target else "", "muted")], target=target)
        yield from wrapped_rows(place.message, "", self.size.width, target)


class TypeTab(ListTab):
    """What `pando type` prints, for the name at the cursor of Source."""

    def __init__(self) -> None:
        super().__init__("type", "")
        self._place: CodeSpot | None = None

    def follow(self, viewpoint: Viewpoint | None, place: CodeSpot | None) -> None:
        if viewpoint and (viewpoint, place) != (self.viewpoint, self._place):
            self._place = place
            self.view(viewpoint)

    def on_resize(self) -> None:
        if self.viewpoint:
            self.view(self.viewpoint)

    async def load(self, viewpoint: Viewpoint) -> None:
        if not (place := self._place):
            self.say("Move to a symbol in Nodes, or to a name in Source, to read its type here.")
            return
        result = await host_of(self).ask(
            "pane-type", TypeDescription, snapshotId=viewpoint.snapshot_id, at=to_wire(place)
        )
        self.caption, width = result.symbols[0].name, max(self.size.width - 3, 30)
        rows: list[Row] = []
        for text, meaning in result.lines:
            indent = " " * (len(text) - len(text.lstrip()) + 2 * (meaning == "strong" or text.startswith(" ")))
            wrapped = textwrap.wrap(text, width, subsequent_indent=indent[: width // 2], break_on_hyphens=False)
            rows += [Row([(f" {line}", meaning)]) for line in wrapped or [""]]
        self.show_rows(rows, "")


def _uncertain_rows(place: UncertainUse, target: CodeSpot | None) -> Iterator[Row]:
    line = [(f"{place.line:>5} ", "muted"), (f"{place.preview} ", "")] if place.line else []
    yield Row([(" ? ", "warning"), *line, (place.reason, "muted")], target=target)


def _tally(result: Uses | Problems, noun: str) -> str:
    shown = len(result.places)
    return counted(result.count, noun) + (f", {shown} shown" if shown < result.count else "")


def _by_file(places: list[Listed], rows_of: Callable[[Listed, CodeSpot | None], Iterable[Row]]) -> Iterator[Row]:
    for path, group in itertools.groupby(places, key=lambda place: place.path):
        for position, place in enumerate(group):
            if not position:
                yield Row([(f" {path or 'The project'}", "strong")], meaning="band", target=place.spot, is_heading=True)
            yield from rows_of(place, place.spot)


def _use_rows(place: Use, target: CodeSpot | None) -> Iterator[Row]:
    runs = list(itertools.dropwhile(lambda run: run[0].isspace(), place.runs))
    runs[:1] = [(text.lstrip(), meaning) for text, meaning in runs[:1]]
    aside = place.within.rpartition(".")[2] or place.kind
    yield Row(runs, [(f"{place.line:>5}  ", "muted")], [(f" {aside} ", "muted")], target=target)
