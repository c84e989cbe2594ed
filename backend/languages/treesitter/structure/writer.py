"""Writing old and new text in a row, each piece of code at the indentation of where it lands."""

from dataclasses import dataclass, field, replace

from pando.backend.languages.treesitter.description import Description
from pando.backend.languages.treesitter.structure.extents import Extent
from pando.backend.languages.treesitter.structure.indentation import (
    Margin,
    indent_after,
    line_before,
    margin_at,
    shifted,
    shifts,
)
from pando.backend.model.splices import Kept, Piece, Splice, insertion
from pando.backend.model.syntax import Source


@dataclass
class Writer:
    """It begins at `start` of the target."""

    description: Description
    target: Source
    start: int
    _pieces: list[Piece] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._line = line_before(self.target.text, self.start)
        self._margin = margin_at(self.description, self.target, self.start)

    @property
    def margin(self) -> Margin:
        return replace(self._margin, indent=indent_after(self.description, self._line))

    def text(self, text: bytes) -> None:
        self._pieces.append(text)
        self._advance(text)

    def code(self, extent: Extent, *, is_new: bool, stays: bool = False) -> None:
        source, start, end = extent.node.source, extent.start, extent.end
        old, new = margin_at(self.description, source, start), self.margin
        if source is self.target and old.indent == new.indent:
            old = new
        elif is_new:
            old = replace(old, unit=new.unit)
        splices = shifts(self.description, source, start, end, old, new)
        kept = Kept(source, start, end, tuple(splices))
        # Code that stays takes in the changes within it. Code that arrives must not take in its own removal.
        self._pieces.append(kept if stays else Kept(source, start, start, (insertion(start, kept),)))
        self._advance(shifted(source.text, start, end, splices))

    def splice(self, end: int) -> Splice:
        return Splice(self.start, end, tuple(self._pieces))

    def _advance(self, text: bytes) -> None:
        self._line = (self._line + text).rpartition(b"\n")[2]
