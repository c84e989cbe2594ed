"""A pane whose rows depend on its width."""

from collections.abc import Callable, Iterable

from pando.widgets.row_list import Row, RowList, Target


class FittedPane(RowList[Target]):
    """Rows that are made anew for each width. With `FOLLOWS` it shows its end while the focus is elsewhere."""

    FOLLOWS = False

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(title, id=id)
        self._rows_for: Callable[[int], Iterable[Row]] = lambda _: ()

    def show(self, rows_for: Callable[[int], Iterable[Row]], placeholder: str) -> None:
        # One cell is left for the scrollbar, which the rows may bring about.
        self._rows_for = rows_for
        self.replace_rows(list(rows_for((self.size.width or 80) - 1)), placeholder)
        if self.FOLLOWS and not self.has_focus:
            self.place_cursor(self.count - 1)

    def on_resize(self) -> None:
        self.show(self._rows_for, self.placeholder)
