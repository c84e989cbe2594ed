"""The IDs by which the person names a part of a review, and the lines that each stands for.

3       a file                  3:17    a line that it adds, with the one that this replaces
3.2     its second hunk         3:-17   a line that it removes, likewise
s2      an item of the summary  3.n2    its second hunk of those since the last look
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from pando.backend.diff.hunks import ChangedLines
from pando.backend.diff.lines import kept_lines
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.review.meanings import declarations_in, lines_of_item
from pando.backend.review.records import LeftOut, Rejection, Review, ReviewFile, item_key
from pando.backend.review.reviews import Reviews
from pando.backend.review.rounds import as_last_seen, looks_at
from pando.backend.review.versions import Versions
from pando.backend.workspace.workspace import Workspace

_NUMBER = "[1-9][0-9]{0,8}"
PART = rf"^(s{_NUMBER}|{_NUMBER}((\.n?|:-?){_NUMBER})?)\Z"


def rejections_of(workspace: Workspace, review: Review, versions: Versions, parts: Collection[str]) -> list[Rejection]:
    found: list[Rejection] = []
    by_file: defaultdict[int, list[tuple[str, int, str]]] = defaultdict(list)
    for part in dict.fromkeys(parts):
        if part.startswith("s"):
            found += _of_item(workspace, review, versions, part)
            continue
        number, sign, index = (*re.split(r"(\.n?|:-?)", part), "", "0")[:3]
        if int(number) not in versions.by_number:
            raise _not_found(review, part)
        by_file[int(number)].append((sign, int(index), part))
    for number, named in by_file.items():
        file = versions.by_number[number]
        left = LeftOut.union(_of_file(workspace, review, versions, file, *each) for each in named)
        found.append(Rejection(review.id, number, left, lasting=left.whole))
    return found


def removed_since(seen: ChangedLines, lines: ChangedLines) -> dict[int, int]:
    """The lines of the text last seen that are lines of the base, and that the review removes."""
    return {line: old for old, line in kept_lines(lines.old, seen.old).items() if old in lines.removed}


def _of_item(workspace: Workspace, review: Review, versions: Versions, part: str) -> Iterator[Rejection]:
    items = workspace.service(Reviews).summary(review).summary
    if int(part[1:]) > len(items):
        raise _not_found(review, part)
    item = items[int(part[1:]) - 1]
    if item.kind == "renamed" and item.node_ids:
        ids = tuple(map(int, item.node_ids))
        yield Rejection(review.id, item=item_key(item), renamed=ids, name=declarations_in(versions.view, ids)[0].name)
        return
    by_file: defaultdict[int, list[LeftOut]] = defaultdict(list)
    for file, left in lines_of_item(versions, item, items):
        by_file[file.number].append(left)
    for number, lefts in by_file.items():
        if left := LeftOut.union(lefts):
            yield Rejection(review.id, number, left, item=item_key(item), lasting=left.whole)


def _of_file(
    workspace: Workspace, review: Review, versions: Versions, file: ReviewFile, sign: str, index: int, part: str
) -> LeftOut:
    if not sign:
        return LeftOut(whole=True)
    lines, left = versions.lines(file), LeftOut()
    if sign == ".":
        left = LeftOut.of(edit for hunk in lines.hunks[index - 1 : index] for edit in hunk.edits)
    elif sign != ".n":
        left = LeftOut(
            False, *(lines.with_partners([index - 1], ()) if "-" in sign else lines.with_partners((), [index - 1]))
        )
    elif last_seen := as_last_seen(workspace, versions, file, looks_at(workspace, review, [file])[file.number]):
        seen = last_seen[1]
        shown = LeftOut.of(edit for hunk in seen.hunks[index - 1 : index] for edit in hunk.edits)
        old = {old for line, old in removed_since(seen, lines).items() if line in shown.old}
        left = LeftOut(False, *lines.with_partners(old, shown.new))
        if shown and not left:
            message = "That hunk only takes back an earlier change, so the checkout would not get it."
            raise invalid(message, "Comment, if you want the earlier change.")
    if not left:
        raise _not_found(review, part)
    return left


def _not_found(review: Review, part: str) -> Refusal:
    message = f"Review {review.id} has no file, hunk, changed line or summary item {part}."
    return Refusal("not-found", message, "Use the IDs that it shows.")
