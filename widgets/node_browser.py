"""The node browser: folders, files and their nodes, each with its ID."""

from pando.backend.model.replies.code import NodeRow
from pando.widgets.line_list import LineList
from pando.widgets.styled_text import Run, spread

_GLYPHS = {
    **dict.fromkeys(("function", "method", "constructor", "accessor"), ("ƒ ", "function")),
    **dict.fromkeys(("class", "enum", "namespace"), ("◆ ", "type")),
    **dict.fromkeys(("interface", "type", "type-parameter"), ("◇ ", "type")),
    **dict.fromkeys(("variable", "parameter", "alias"), ("• ", "constant")),
    **dict.fromkeys(("property", "enum-member"), ("· ", "constant")),
}
CHANGE_MARKS = {
    "added": ("A", "added"),
    "modified": ("M", "modified"),
    "deleted": ("D", "removed"),
    "moved": ("R", "moved"),
}
_SUFFIXES = {"directory": ("/", "folder"), "symlink": (" →", "muted"), "opaque": (" opaque", "warning")}
_NAME_MEANINGS = {"directory": "folder", "note": "comment"}
_ROOM_FOR_NAME = 26


def glyph_of(kind: str) -> Run:
    return _GLYPHS.get(kind, ("", ""))


class NodeBrowser(LineList):
    rows: list[NodeRow] = []
    # By the ID of a document, the lines that have a problem. A folder has none of its own, but is listed.
    troubles: dict[str, list[int]] = {}
    # The files that have a draft, and their folders.
    drafted: set[str] = set()

    @property
    def current(self) -> NodeRow | None:
        return self.rows[self.cursor] if self.rows else None

    def show_rows(self, rows: list[NodeRow], target: str | None = None) -> None:
        """The cursor goes to `target`, or stays on its row, or else on the nearest ancestor that is left."""
        wanted = [target, *(self.rows[index].id for index in self.lineage())]
        above = self.cursor - self.scroll_offset.y
        self.rows = rows
        self.set_count(len(rows), "This snapshot has no files.")
        indexes = {row.id: index for index, row in enumerate(rows)}
        index = next((indexes[each] for each in wanted if each and each in indexes), self.cursor)
        if self.scroll_offset.y and target in (None, *wanted[1:2]):
            self.scroll_to(y=index - above, animate=False, force=True, immediate=True)
        self.place_cursor(index, centre=target is not None)

    def lineage(self) -> list[int]:
        """The cursor's row and those that it lies under, innermost first."""
        found = [self.cursor] if self.rows else []
        for index in range(self.cursor - 1, -1, -1):
            if self.rows[index].depth < self.rows[found[-1]].depth:
                found.append(index)
        return found

    def is_stop(self, index: int) -> bool:
        return bool(self.rows[index].id)

    def indent_at(self, index: int) -> int:
        """Deep rows move left together, so that the cursor's row keeps room for its name."""
        current = self.rows[self.cursor]
        slide = max(current.depth + _ROOM_FOR_NAME - self.size.width, 0) if current.kind == "syntax" else 0
        return max(self.rows[index].depth - slide, 0)

    def runs_at(self, index: int, width: int) -> list[Run]:
        row = self.rows[index]
        kind, is_open = row.kind, row.open
        left = [
            (" " * self.indent_at(index), ""),
            ("▾ " if is_open else "▸ " if is_open is False else "  ", "muted"),
            glyph_of(kind),
            (row.name, _NAME_MEANINGS.get(kind, "")),
            _SUFFIXES.get(kind) or (f" {row.detail}" if row.detail is not None else "", "muted"),
        ]
        right = [(f" #{row.id}", "muted")] if row.span and width >= _ROOM_FOR_NAME else []
        mark = CHANGE_MARKS.get(row.change or "")
        lines = self.troubles.get(row.document_id)
        has_trouble = lines is not None and (not row.span or any(row.span[0] <= line <= row.span[2] for line in lines))
        if row.change != "deleted" and has_trouble:
            right.insert(0, (" ✗", "refused"))
        if row.id in self.drafted:
            right.insert(0, (" ✎", "warning"))
        return spread(left, [*right, (" ", ""), mark or (" ", "")], width)
