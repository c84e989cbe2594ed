"""Text that may be a unified diff, as rows. Whatever it is, every character of it is shown.

Lines count as a diff's only as far as a hunk's header says, so a removed `-- a` is not taken for a file's name.
"""

import re
from collections.abc import Iterator, Sequence

from pando.widgets.diff_rows import SIDES
from pando.widgets.row_list import Row, Target
from pando.widgets.styled_text import Run, width_of, wrapped_code

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@(.*)")
_FILES = re.compile(r"--- (?:a/(.*)\n\+\+\+ (?:b/\1|(/dev/null))|(/dev/null)\n\+\+\+ b/(.*))\n@@ .*")


def patch_rows(
    text: str, width: int, margin: Sequence[Run], target: Target | None = None, meaning: str = ""
) -> Iterator[Row[Target]]:
    """Each row has the `margin` before it. `meaning` is that of the lines that are no part of a diff."""

    def rows(runs: list[Run], first: Sequence[Run] = (), later: Sequence[Run] = (), tint: str = "") -> Iterator[Row]:
        for column, part in wrapped_code(runs, width - width_of([*margin, *first])):
            yield Row(part, [*margin, *(later if column else first)], meaning=tint, target=target)

    lines = text.removesuffix("\n").split("\n") if text else []
    old = new = old_left = new_left = 0
    is_named = False
    for index, line in enumerate(lines):
        mark = line[:1]
        if is_named:
            is_named = False
        elif (old_left or new_left) and mark in ("+", "-", " "):
            side, number = SIDES.get(mark, ""), old if mark == "-" else new
            first, later = ([(f"{each:>4} ", "muted"), (f"{mark} ", side)] for each in (number, "↪"))
            yield from rows([(line[1:], "")], first, later, tint=side and f"{side}-line")
            if mark != "+":
                old, old_left = old + 1, max(old_left - 1, 0)
            if mark != "-":
                new, new_left = new + 1, max(new_left - 1, 0)
        elif line.startswith("--- ") and (files := _FILES.fullmatch("\n".join(lines[index : index + 3]))):
            change = " deleted" if files[2] else " new" if files[3] else ""
            is_named = True
            yield from rows([(files[1] or files[4] or "", "strong"), (change, "muted")], tint="band")
        elif hunk := _HUNK.fullmatch(line):
            old, old_left, new, new_left = (int(each) for each in hunk.groups("1")[:4])
            if hunk[5] or not lines[index - 1].startswith("+++ "):
                yield from rows([(" ┄┄┄", "muted"), (hunk[5], "label")])
        else:
            yield from rows([(line, meaning)])
