"""Rows and bars that are worked out without a screen."""

import difflib
import itertools
import random

from pando.app.workstation.screens import SCREENS
from pando.widgets.bars import ScreenLabel, progress_runs, screen_items, title_runs
from pando.widgets.patch_rows import patch_rows
from pando.widgets.styled_text import text_of, width_of

LINES = ["-- a/x", "++ b/x", "@@ -1 +1 @@", "", " ", "word " * 30, "日本" * 40, "\x1b[2J"]


def test_a_diff_shows_each_line_whole_with_its_own_mark_and_number():
    chance = random.Random(1)
    for _ in range(200):
        old, new = (chance.choices(LINES, k=chance.randint(1, 12)) for _ in range(2))
        patch = list(difflib.unified_diff(old, new, "a/x", "b/x", lineterm="", n=1))
        shown = []
        for row in patch_rows("\n".join(patch), 40, []):
            assert width_of([*row.gutter, *row.runs]) <= 40
            if row.gutter and "↪" in row.gutter[0][0]:
                shown[-1][2] += text_of(row.runs)
            elif row.gutter:
                shown.append([int(row.gutter[0][0]), row.gutter[1][0][0], text_of(row.runs)])
        assert [mark + text for _, mark, text in shown] == [line for line in patch[2:] if line[0] != "@"]
        assert all((old if mark == "-" else new)[number - 1] == text for number, mark, text in shown)


def test_the_top_bar_has_room_for_the_verdict_at_80_columns():
    title, verdict = title_runs("a-long-project", "feature/long", 80), [("unavailable", "")]
    for first in ([("head 1234", "")], progress_runs("indexing", 99, 100, 80)):
        for badges, current in itertools.product(itertools.product(("", "●9"), repeat=5), SCREENS):
            marks = ["", *badges, "!9"]
            labels = [ScreenLabel(each.number, each.label, mark, "") for each, mark in zip(SCREENS, marks, strict=True)]
            items = screen_items(title, labels, current.number, [first, verdict], 80)
            bar = text_of([*(run for item in items for run in item.runs), (" ", ""), *first, (" · ", ""), *verdict])
            assert len(bar) < 80 and f"{current.number} {current.label}" in bar and "!9" in bar
