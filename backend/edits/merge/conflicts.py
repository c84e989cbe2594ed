"""Conflicts in source as people read them: a message that names both sides, and the file with markers."""

from codecs import BOM_UTF8
from collections.abc import Collection, Sequence

from pando.backend.diff.lines import find_edits
from pando.backend.diff.merge_lines import Labels, marked
from pando.backend.diff.merge_trees import Conflict
from pando.backend.edits.merge.clashes import Clash
from pando.backend.model.content import split_lines
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View

_NAMED = ("function", "method", "accessor", "constructor", "class", "interface", "type", "enum")


def conflicts_in(view: View, entry: Entry, clashes: Sequence[Clash], text: bytes, labels: Labels) -> list[Conflict]:
    """All share one draft, the marked `text`. Those that say the same are given once."""
    drafts, conflicts = (Draft(entry.path, "file", entry.mode, text),), dict[object, Conflict]()
    for clash in sorted(clashes, key=lambda clash: clash.at.line):
        ours, theirs = (clip(" ".join(node.preview for node in nodes), 160) for nodes in (clash.ours, clash.theirs))
        if clash.comments:
            ours, theirs = (clip(" ".join(text.decode("utf-8-sig", "replace").split()), 160) for text in clash.comments)
        around = (
            view.language(node.source).declaration_at(node) for node in (clash.at, *clash.at.ancestors()) if node.row
        )
        name = next((f", in `{each.name}`" for each in around if each and each.kind in _NAMED), "")
        sides = " and ".join(
            f"{label} has {f'`{code}`' if code else 'nothing'}"
            for label, code in ((labels.ours, ours), (labels.theirs, theirs))
        )
        reason = f"{clash.reason}{name}. There, {sides}"
        conflict = Conflict(entry.path, clash.kind, drafts, reason, clash.at.line, clash.at.id, ours, theirs)
        conflicts.setdefault((clash.reason, ours, theirs), conflict)
    return list(conflicts.values())


def statement_around(node: Node) -> Node:
    return next((each for each in (node, *node.ancestors()) if each.role in ("statement", "member")), node)


def marked_differences(ours: bytes, theirs: bytes, labels: Labels, lines: Collection[int] | None = None) -> bytes:
    """Their text, with both between markers wherever ours differs; or only at these of their `lines`.

    One of those that is the same in both is marked by itself, as ours.
    """
    mark = BOM_UTF8 if theirs.startswith(BOM_UTF8) else b""
    mine, other = (split_lines(text.removeprefix(BOM_UTF8)) for text in (ours, theirs))
    stretches = {
        (edit.new_start, edit.new_end): (mine[edit.old_start : edit.old_end], other[edit.new_start : edit.new_end])
        for edit in find_edits(mine, other)
        if lines is None or any(edit.new_start < line <= edit.new_end for line in lines)
    }
    for line in lines or (() if stretches else [1]):
        if not any(start < line <= end for start, end in stretches):
            stretches[line - 1, line] = (other[line - 1 : line], [])
    for (start, end), sides in sorted(stretches.items(), reverse=True):
        other[start:end] = [marked(b"".join(sides[0]), b"".join(sides[1]), labels, like=theirs)]
    return mark + b"".join(other)
