"""Textual asks every widget for all of its lines at each paint, however little has changed."""

from typing import Self

from textual.containers import Container
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Retained(Widget):
    """It answers with the same lines until it is refreshed, restyled or resized."""

    _retained: tuple[tuple[Region, tuple[int, int]], list[Strip]] | None = None

    def refresh(self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False) -> Self:
        self._retained = None
        return super().refresh(*regions, repaint=repaint, layout=layout, recompose=recompose)

    def notify_style_update(self) -> None:
        self._retained = None
        super().notify_style_update()

    def render_lines(self, crop: Region) -> list[Strip]:
        asked = (crop, self.outer_size)
        if not self._retained or self._retained[0] != asked:
            self._retained = (asked, self.fresh_lines(crop))
        return self._retained[1]

    def fresh_lines(self, crop: Region) -> list[Strip]:
        return super().render_lines(crop)


class Panes(Container, Retained):
    """What holds a screen's panes."""
