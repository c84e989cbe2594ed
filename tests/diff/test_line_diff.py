"""The line diff, against git's."""

import random
import subprocess
import time

import pytest

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import ChangedLines
from pando.backend.diff.merge_lines import conflict_marker_line, merge_lines
from pando.backend.diff.unified import patch_of
from support.reviews import LINES, draft


def change(old, new, path="a"):
    return FileChange(draft(path, old), draft(path, new))


def counts(changed):
    marks = [line.mark for hunk in ChangedLines(changed).hunks for line in hunk.lines()]
    return marks.count("+"), marks.count("-")


def random_change(seed):
    chance = random.Random(seed)
    words = [f"{'  ' * chance.randrange(3)}word {n}\n" for n in range(chance.choice([2, 5, 50, 2000]))] + [
        "\n",
        "}\r\n",
    ]
    old = chance.choices(words, k=chance.choice([0, 3, 40, 400, 1500]))
    new = list(old)
    for _ in range(chance.choice([1, 3, 20, 200])):
        start = chance.randint(0, len(new))
        new[start : start + chance.randrange(6)] = chance.choices(words, k=chance.randrange(6))
    return change(*("".join(lines)[: chance.choice([None, None, -2])].rstrip("\r") for lines in (old, new)), str(seed))


def test_counts_are_those_of_git_and_git_applies_the_patches(tmp_path):
    changes = [changed for changed in map(random_change, range(300)) if changed.old != changed.new]
    for side in ("old", "new"):
        (tmp_path / side).mkdir()
        for changed in changes:
            (tmp_path / side / changed.path).write_bytes(getattr(changed, side).content)
    numstat = ["git", "diff", "--no-index", "--numstat", "--diff-algorithm=myers", "old", "new"]
    rows = [
        row.split("\t")
        for row in subprocess.run(numstat, cwd=tmp_path, capture_output=True, text=True).stdout.splitlines()
    ]
    by_git = {name.rpartition("/")[2]: (int(added), int(removed)) for added, removed, name in rows}
    assert {changed.path: counts(changed) for changed in changes} == by_git

    patch = "".join(map(patch_of, changes)).encode()
    subprocess.run(["git", "apply", "--whitespace=nowarn"], cwd=tmp_path / "old", input=patch, check=True)
    for changed in changes:
        assert (tmp_path / "old" / changed.path).read_bytes() == changed.new.content
        lines = ChangedLines(changed)
        assert lines.content_without((), (), {}) == changed.new.content
        assert lines.content_without(lines.removed, lines.added, {}) == changed.old.content


@pytest.mark.parametrize("length", [1000, 21_000, 200_000])
def test_two_edits_in_a_repetitive_file_are_two_hunks(length):
    lines = [f"{n % 7},same,0\n" for n in range(length)]
    changed = change("".join(lines), "".join([*lines[:2], "first\n", *lines[3:-3], "last\n", *lines[-2:]]))
    assert (len(ChangedLines(changed).hunks), counts(changed)) == (2, (2, 2))


def test_the_worst_cases_take_no_quadratic_time():
    def seconds(old, new):
        began = time.process_time()
        assert ChangedLines(change("".join(old), "".join(new))).hunks
        return time.process_time() - began

    chance = random.Random(1)
    long = [f"line {n}\n" for n in range(200_000)]
    # The yardstick is one pass over 200,000 lines on this machine.
    linear = seconds(long, [*long, "more\n"])
    assert seconds(long[:20_000], long[-20_000:]) < 20 * linear
    assert seconds(long[:20_000], chance.sample(long[:20_000], 20_000)) < 20 * linear
    assert seconds(*(chance.choices(long[:50], k=20_000) for _ in range(2))) < 20 * linear


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_text_is_merged_and_marked_in_its_own_encoding(encoding):
    def saved(first="line 1", last="line 40"):
        return f"\ufeff{first}\n{LINES}{last}\n".encode(encoding)

    assert merge_lines(saved(), saved("é"), saved(last="😀")).content == saved("é", "😀")
    marked = merge_lines(saved(), saved("a"), saved("b")).marked
    assert marked.decode(encoding).startswith("\ufeff<<<<<<< pando\na\n") and conflict_marker_line(marked) == 1
