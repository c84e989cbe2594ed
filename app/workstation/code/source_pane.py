"""The Source tab."""

from pando.app.workstation.code.cursor_keys import CursorKeys
from pando.app.workstation.code.messages import Jump, Retitled, SourceMoved, UsesWanted
from pando.app.workstation.hits import Hits
from pando.app.workstation.host_link import Loader, attempt, attempted, host_of, tell
from pando.backend.model.limits import SOURCE_PAGE_LINES
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.code import CodeSpot, Definition, NodeRow, Problem, SearchHit, SourcePage, TextMatch
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.keys import key, key_for
from pando.widgets.source_view import SourceView


class SourcePane(SourceView, FindInList, CursorKeys):
    """The old text stays until the new has come, so that moving through files or snapshots does not flicker."""

    FIND_IN = "this file"
    BINDING_GROUP_TITLE = "Source"
    BINDINGS = [
        key("source-next-word", "l,right,w", "word(1)", "next word", "Go to the next word"),
        key("source-previous-word", "h,left,b", "word(-1)", "previous word", "Go to the previous word"),
        key("source-definition", "d,enter", "choose", "definition", "Go to this name's definition", show=True),
        key("source-references", "r", "uses(False)", "references", "List the references to this name", show=True),
        key("source-callers", "c", "uses(True)", "callers", "List the calls of this name"),
        *find_keys("source", "Find text in this file"),
    ]

    def __init__(self) -> None:
        super().__init__(id="source")
        self.placeholder = "Move to a file in Nodes to read it here."
        self.path = self._note = ""
        self.drafted: set[str] = set()
        self._hits: Hits[SearchHit] | None = None
        self._shown: tuple[str, str] | None = None
        self._wanted: tuple[str, str] | None = None
        self._destination: tuple[int, int] | None = None
        self._anchor: NodeRow | None = None
        self._problems: tuple[str, list[Problem]] = ("", [])
        self._matches = ""
        self._loader = Loader(self, self._load, self._refused)

    @property
    def place(self) -> CodeSpot | None:
        line, column = self._destination or (self.cursor + 1, self.word()[0])
        return CodeSpot(self._wanted[1], line=line, column=column) if self._wanted else None

    @property
    def pointed_at(self) -> tuple[str, CodeSpot] | None:
        return (self._wanted[0], self.place) if self._wanted and self.place else None

    @property
    def caption(self) -> str:
        problem = next((problem.message for problem in self._own_problems() if problem.line == self.cursor + 1), "")
        matches = self._hits.caption if self._hits else self._matches
        return problem.partition("\n")[0] or " · ".join(filter(None, (matches, self.path)))

    @property
    def note(self) -> str:
        if self._shown and self._shown[1] in self.drafted:
            return f"✎ It has a draft, which {key_for(self, 'screen-changes', '6')} shows. {self._note}"
        return self._note

    def show_hits(self, hits: Hits[SearchHit]) -> None:
        """The keys for the next and the previous match go through these, until something else is sought."""
        self._hits, self.sought = hits, hits.text
        self.post_message(Retitled())

    def action_find(self) -> None:
        self._hits = None
        super().action_find()

    def show(self, snapshot_id: str, place: CodeSpot) -> None:
        self._anchor = None
        self._want(snapshot_id, place.document_id, (place.line or 1, place.column or 0))

    def show_node(self, snapshot_id: str, row: NodeRow, by_hand: bool) -> None:
        """A row that was only loaded again leaves the cursor where it is within that node."""
        anchor, place, self._anchor = self._anchor, self.place, row
        self.span, self.marks_span = row.span or None, row.kind == "syntax"
        line, column = row.at or (1, 0)
        if place and not by_hand:
            if anchor and anchor.id == row.id:
                line, column = max(place.line + line - (anchor.at or (1, 0))[0], 1), place.column or 0
            elif place.document_id == row.document_id:
                line, column = place.line, place.column or 0
        if by_hand or not place or (self._wanted, line) != ((snapshot_id, row.document_id), place.line):
            self._want(snapshot_id, row.document_id, (line, column))
        self.redraw()

    def show_problems(self, snapshot_id: str, places: list[Problem]) -> None:
        self._problems = (snapshot_id, places)
        self.troubled_lines = {problem.line for problem in self._own_problems()}

    def _own_problems(self) -> list[Problem]:
        snapshot_id, places = self._problems
        return [problem for problem in places if (snapshot_id, problem.document_id) == self._shown]

    def _want(self, snapshot_id: str, document_id: str, destination: tuple[int, int]) -> None:
        self._wanted, self._destination = (snapshot_id, document_id), destination
        if self._wanted == self._shown:
            self._arrive()
        self.catch_up()

    def catch_up(self) -> None:
        """It loads only while it is the tab that shows."""
        if self.display and self._wanted and (self._wanted != self._shown or self.missing_pages()):
            self._loader.request()

    def _arrive(self) -> None:
        if self._destination:
            (line, self.column), self._destination = self._destination, None
            self.place_cursor(line - 1, centre=True)
        self.measure()
        self.show_column(self.word()[0])
        self.post_message(Retitled())

    async def _load(self) -> None:
        while wanted := self._wanted:
            if wanted != self._shown:
                page = ((self._destination or (1, 0))[0] - 1) // SOURCE_PAGE_LINES
            elif missing := self.missing_pages():
                page = missing[0]
            else:
                return
            result = await host_of(self).ask(
                "pane-source", SourcePage, snapshotId=wanted[0], documentId=wanted[1], page=page
            )
            if wanted != self._shown:
                self._shown, self.pages, self._matches = wanted, {}, ""
                self.path, self._note = result.path, result.note
                self.set_count(result.line_count, "" if self._note else "This file is empty.")
                self.show_problems(*self._problems)
            self.pages[page] = result.lines
            self.redraw()
            if wanted == self._wanted:
                self._arrive()

    def _refused(self, why: str) -> None:
        self._shown, self.path, self._note = None, "", ""
        self.set_count(0, why)
        self.post_message(Retitled())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.catch_up()

    def moved(self) -> None:
        self._destination = None
        self._arrive()
        self.catch_up()
        if place := self.place:
            self.post_message(SourceMoved(place))

    def back(self) -> bool:
        """A search of every file is left together with its jump."""
        was_seeking = bool(self.sought) and not self._hits
        self.sought, self._matches, self._hits = "", "", None
        self._arrive()
        return was_seeking

    def action_word(self, direction: int) -> None:
        self.step_word(direction)

    @attempted
    async def action_choose(self) -> None:
        if pointed := self.pointed_at:
            snapshot_id, place = pointed
            found = await host_of(self).ask("pane-definition", Definition, snapshotId=snapshot_id, at=to_wire(place))
            self.post_message(Jump(found))

    def action_uses(self, only_calls: bool) -> None:
        if place := self.place:
            self.post_message(UsesWanted(place, only_calls))

    def go_to_match(self, direction: int) -> None:
        async def seek(snapshot_id: str, place: CodeSpot) -> None:
            asked = {"snapshotId": snapshot_id, "text": self.sought, "backwards": direction < 0}
            found = await host_of(self).ask("pane-find-text", TextMatch, **asked, **to_wire(place))
            if not found.count:
                tell(self, f"“{self.sought}” is not in this file.")
            elif self._shown == (snapshot_id, place.document_id):
                self._matches, self.column = f"match {found.number} of {found.count}", found.column or 0
                self.place_cursor(found.line - 1, centre=True)
                self.moved()

        if self._hits and self._wanted:
            self._hits = self._hits.step(direction)
            self.show(self._wanted[0], self._hits.current)
            self.post_message(SourceMoved(self._hits.current))
        elif (wanted := self._wanted) and (place := self.place):
            if place.line == self.cursor + 1:
                place.column = self.column
            attempt(self, lambda: seek(wanted[0], place))
