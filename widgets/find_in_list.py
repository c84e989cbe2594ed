"""Finding text in a list: the question, and the keys that repeat it."""

from textual.binding import Binding

from pando.widgets.dialogs import Prompt
from pando.widgets.keys import key
from pando.widgets.line_list import LineList


def find_keys(prefix: str, tooltip: str, *, show: bool = False) -> list[Binding]:
    """Each list has action IDs of its own, which begin with `prefix`."""
    return [
        key(f"{prefix}-find", "slash", "find", "find", tooltip, show=show),
        key(f"{prefix}-next-match", "n", "seek(1)", "next", "Go to the next match"),
        key(f"{prefix}-previous-match", "N", "seek(-1)", "previous", "Go to the previous match"),
    ]


class FindInList(LineList):
    """`FIND_IN` completes the question's title, and `go_to_match` does the looking."""

    FIND_IN = "this list"

    def go_to_match(self, direction: int) -> None:
        raise NotImplementedError

    def back(self) -> bool:
        """Drop the search, if there is one."""
        was_seeking, self.sought = bool(self.sought), ""
        self.redraw()
        return was_seeking

    def action_find(self) -> None:
        def seek(text: str | None) -> None:
            if text:
                self.sought = text
                self.go_to_match(1)

        self.app.push_screen(Prompt(f"Find in {self.FIND_IN}", "Lower case matches both cases.", self.sought), seek)

    def action_seek(self, direction: int) -> None:
        if self.sought:
            self.go_to_match(direction)
        else:
            self.action_find()
