"""The diff of one file of a review."""

from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from pando.app.workstation.host_link import Loader, host_of, tell
from pando.app.workstation.review.state import Reading, Toggled
from pando.backend.model.refusal import Json
from pando.widgets.find_bar import Seeking, find_keys
from pando.widgets.keys import key
from pando.widgets.review_diff import DiffLayout, split_runs
from pando.widgets.row_list import SHIFT_CELLS, RowList
from pando.widgets.styled_text import Run, set_titles, visible


class DiffPane(RowList, Seeking):
    """More of a long file is loaded as its end comes near, and all of it for a search or a jump."""

    FIND_IN = "this diff"
    BINDING_GROUP_TITLE = "Review diff"
    BINDINGS = [
        key("diff-toggle", "space", "toggle_hunk", "reject", "Reject this hunk, or accept it again", show=True),
        key("diff-next-hunk", "right_square_bracket", "hunk(1)", "hunk", "Go to the next hunk, in any file", show=True),
        key("diff-previous-hunk", "left_square_bracket", "hunk(-1)", "hunk", "Go to the previous hunk"),
        key("diff-fold", "enter", "choose", "unfold", "Unfold this mechanical hunk, or fold it"),
        *find_keys("diff", "Find text in this file's diff"),
        key("diff-right", "l,right", "shift(1)", "right", "Scroll right"),
        key("diff-left", "h,left", "shift(-1)", "left", "Scroll left"),
    ]

    @dataclass
    class RanOut(Message):
        direction: int

    def __init__(self) -> None:
        super().__init__(id="diff", classes="pane")
        self.border_title = "Diff"
        self.file: Json | None = None
        self.is_split = False
        self._reading: Reading | None = None
        self._page: Json | None = None
        self._flipped: set[str] = set()
        self._sideways = 0
        # What is to be done once the file is loaded: a `line`, the next `hunk` or `match`, or the `end`.
        self._goal: Json = {}
        self._loader = Loader(self, self._load, lambda why: self.show_rows([], why))

    def show(self, reading: Reading, file: Json, goal: Json | None = None) -> None:
        if reading is not self._reading or file != self.file:
            self._reading, self.file, self._page, self._flipped, self._sideways = reading, file, None, set(), 0
        self._pursue(goal or {})

    @property
    def is_loaded(self) -> bool:
        return self._page is not None

    def is_on(self, reading: Reading) -> bool:
        return reading is self._reading

    def _pursue(self, goal: Json) -> None:
        self._goal = goal
        self._loader.request()

    async def _load(self) -> None:
        reading, file = self._reading, self.file
        if not (reading and file):
            return
        page, is_new = self._page, self._page is None
        is_near_end = self.scroll_offset.y + 3 * self.size.height > self.count
        while page is None or (page["nextOffset"] and (self._goal or is_near_end)):
            offset, is_near_end = page and page["nextOffset"], False
            more = await host_of(self).call("review-file", reviewId=reading.id, fileId=file["fileId"], offset=offset)
            if reading is not self._reading or file != self.file:
                return
            page = more | {"hunks": [*(page["hunks"] if page else ()), *more["hunks"]]}
        if is_new:
            self.show_rows([], "There is nothing to show.")
        self._page = page
        self.lay_out()
        self._reach(self._goal)
        self._goal = {}

    def lay_out(self) -> None:
        """The cursor stays on its line."""
        if not (self._reading and self.file and self._page):
            return
        comments, was, above = self._reading.comments_on(self.file), self.target, self.cursor - self.scroll_offset.y
        reading = self._reading
        manner = (self.size.width or 80, self.is_split, reading.has_choice)
        layout = DiffLayout(*manner, comments, reading.is_rejected, self._is_folded)
        self.rows = list(layout.rows(self._page["notes"], self._page["hunks"]))
        self.shift = 0 if self.is_split else self._sideways
        self.set_count(len(self.rows), self.placeholder)
        if was and was != self.target:
            alike = [
                index
                for index, row in enumerate(self.rows)
                if row.target and row.target.get("hunkId") == was.get("hunkId")
            ]
            side = "new" if was.get("new") else "old"
            same = (index for index in alike if (self.rows[index].target or {}).get(side) is was.get(side))
            self.cursor = next(same, alike[0] if alike else 0)
            self.scroll_to(y=self.cursor - above, animate=False, force=True, immediate=True)
        self.redraw()
        self.moved()

    def _is_folded(self, hunk: Json) -> bool:
        """A file that is all mechanical was opened on purpose, and a comment is never hidden."""
        assert self._reading and self.file
        lines = (
            {(side, row[f"{side}Line"]) for row in hunk["rows"] for side in ("old", "new")}
            if hunk["mechanical"]
            else set()
        )
        is_commented = any(
            (each.get("side"), each.get("line")) in lines for each in self._reading.comments_on(self.file)
        )
        starts_folded = not (self._reading.unfolded or self.file["mechanical"] or is_commented)
        return bool(hunk["mechanical"]) and starts_folded != (hunk["hunkId"] in self._flipped)

    def _reach(self, goal: Json) -> None:
        if "line" in goal:
            self._go_to_line(goal.get("side", "new"), goal["line"])
        if "end" in goal:
            self.move_cursor(self.count - 1, -1)
        if "match" in goal and not self.seek(goal["match"]):
            tell(self, f"“{self.sought}” is not in what shows of this file.")
        if direction := goal.get("hunk"):
            rows = range(self.cursor + direction * ("end" not in goal), self.count if direction > 0 else -1, direction)
            if (index := next((index for index in rows if self.rows[index].is_heading), None)) is not None:
                self.move_cursor(index)
                self.scroll_to(y=index, animate=False, immediate=True)
            elif "end" not in goal:
                self.post_message(self.RanOut(direction))

    def _go_to_line(self, side: str, line: int) -> None:
        for hunk in self._page["hunks"] if self._page else ():
            if self._is_folded(hunk) and any(row[f"{side}Line"] == line for row in hunk["rows"]):
                self._flipped ^= {hunk["hunkId"]}
                self.lay_out()
        lines = ((index, (row.target or {}).get(side)) for index, row in enumerate(self.rows))
        if near := [(abs(row[f"{side}Line"] - line), index) for index, row in lines if row]:
            self.move_cursor(min(near)[1], centre=True)

    @property
    def place(self) -> Json:
        """What a comment at the cursor is on."""
        target, place = self.target or {}, {"path": self.file["path"]} if self.file and self.is_loaded else {}
        side = next((side for side in ("new", "old") if target.get(side)), None)
        return place | {"side": side, "line": target[side][f"{side}Line"]} if side and place else place

    def moved(self) -> None:
        if self.file:
            hunk = (self.target or {}).get("hunkId", "").partition(".")[2]
            notes = [f"/{self.sought}" * bool(self.sought), f"hunk {hunk} of {self.file['hunkCount']}" * bool(hunk)]
            set_titles(self, title=Content(visible(self.file["path"])), subtitle=" · ".join(filter(None, notes)))

    def runs_at(self, index: int, width: int) -> list[Run]:
        target = self.rows[index].target or {}
        if not (self.is_split and self._reading and "new" in target) or "isComment" in target:
            return super().runs_at(index, width)
        rejected, is_cursor = self._reading.is_rejected(target["hunkId"]), index == self.cursor and self.is_active
        return split_runs(target, width, self._sideways, rejected=rejected, tinted=not is_cursor)

    def on_resize(self) -> None:
        self.lay_out()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._page and self._page["nextOffset"] and new_value + 3 * self.size.height > self.count:
            self._loader.request()

    def back(self) -> bool:
        was_seeking, self.sought = bool(self.sought), ""
        self.lay_out()
        return was_seeking

    def action_toggle_hunk(self) -> None:
        if self.file and self.is_loaded:
            self.post_message(Toggled(self.file, (self.target or {}).get("hunkId")))

    def action_choose(self) -> None:
        if hunk := (self.target or {}).get("hunkId"):
            self._flipped ^= {hunk}
            self.lay_out()

    def action_hunk(self, direction: int) -> None:
        self._pursue({"hunk": direction})

    def action_bottom(self) -> None:
        self._pursue({"end": True})

    def action_shift(self, direction: int) -> None:
        self._sideways = max(self._sideways + direction * SHIFT_CELLS, 0)
        self.lay_out()

    def go_to_match(self, direction: int) -> None:
        self._pursue({"match": direction})
