"""What a fork's files become when a side is taken in the conflicts of one marked draft.

Most conflicts are marked in place. A whole file against nothing stands for a deletion. What is no text has a note,
whose two sides are the sentences that merge_trees.py writes:

    <<<<<<< pando
    It is in logo.png.pando.           ours     logo.png.pando becomes logo.png
    =======                            theirs   logo.png.pando goes
    It is in logo.png.                 both     both files stay
    >>>>>>> checkout
    logo.png: Both sides changed it…   The note goes in each case.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from pando.backend.diff.file_changes import FileChange, project_path
from pando.backend.diff.marked_text import MarkedConflict, lines_of, with_sides
from pando.backend.diff.merge_trees import NOTE_ADVICE
from pando.backend.model.content import ascii_compatible, encoded_like
from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.work import ConflictSide
from pando.backend.model.text import printable
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree

_ELSEWHERE = re.compile(r"It is (?:a file, now )?in (.+)\.\n", re.DOTALL)
_MOVED = re.compile(r".+? was moved to (.+)\.\n", re.DOTALL)


def resolved(
    tree: FileTree, change: FileChange, conflicts: Sequence[MarkedConflict], side: ConflictSide
) -> list[Draft]:
    """The drafts to write, for these conflicts of a file that `tree` holds."""
    draft, last = change.new, conflicts[-1]
    lines = lines_of(draft.content)
    if subject := _subject_of_note(draft.path, os.fsdecode(b"".join(lines[last.whole.stop :]))):
        ours, theirs = (os.fsdecode(b"".join(lines[index] for index in each)) for each in (last.ours, last.theirs))
        chosen, other = (ours, theirs) if side == "ours" else (theirs, ours)
        return [Draft(draft.path), *(() if side == "both" else _follow_note(tree, subject, chosen, other))]
    if len(last.whole) == len(lines) and not last.lines_of(side):
        return [Draft(draft.path)]
    content = with_sides(draft.content, conflicts, side)
    # A marker needs a line of its own, so a side that ended the file without a line end was given one.
    kept = ascii_compatible(FileTree(tree.view)[draft.path].content)
    if last.whole.stop == len(lines) and kept and not kept.endswith((b"\n", b"\r")):
        content = encoded_like(re.sub(rb"\r?\n\Z", b"", ascii_compatible(content)), content)
    return [replace(draft, content=content)]


def _subject_of_note(path: str, ending: str) -> str:
    is_note = path.endswith(".conflict") and ending.endswith(f"{NOTE_ADVICE}\n")
    return project_path(ending.rpartition(": ")[0]) if is_note else ""


def _follow_note(tree: FileTree, subject: str, chosen: str, other: str) -> list[Draft]:
    gone = [Draft(path) for path in tree.kinds if is_within(path, subject)]
    if chosen == "It was deleted.\n":
        return gone
    if (aside := _named(_ELSEWHERE, chosen, subject)) != subject:
        return [*(each for each in gone if each.path != subject), *_moved(tree, aside, subject)]
    if (home := _named(_MOVED, chosen, subject)) != subject:
        if home in tree.kinds or any(tree.kinds.get(each, "directory") != "directory" for each in folders_of(home)):
            raise Refusal("name-taken", f"Something is in the way of {printable(home)}.", "Move that first.")
        return _moved(tree, subject, home)
    unwanted = _named(_ELSEWHERE, other, subject)
    return [] if unwanted == subject else [Draft(unwanted)]


def _named(pattern: re.Pattern[str], sentence: str, otherwise: str) -> str:
    match = pattern.fullmatch(sentence)
    return project_path(match[1]) if match else otherwise


def _moved(tree: FileTree, old: str, new: str) -> list[Draft]:
    if tree.kinds.get(old) not in ("file", "symlink"):
        raise Refusal("not-found", f"{printable(old)} is no longer there.", "Take both sides, to drop just the note.")
    return [Draft(old), replace(tree[old], path=new)]
