"""The splices that insert values into any SyntaxList, remove some, or rearrange them.

Make one call per list: two sets of splices for the same list would overlap. Values that stay where they are lie
outside the splices, so they may be edited in the same rewrite; where an edit may lie inside a value that moves or
goes, pass all of the file's splices through `nested_splices.nested`.

Emptying type parameters or arguments takes their brackets, and a bare arrow parameter gains parentheses when it needs
them. A list that the grammar does not allow to be that short (`const ;`, a union of one) is the caller's to avoid.
"""

from collections.abc import Sequence
from itertools import pairwise

from pando.backend.languages.shared.longest_rise import longest_rise
from pando.backend.languages.typescript.formatting.extents import (
    Extent,
    extent_of,
    extents_of,
    has_blank_line,
    is_bare,
    next_token_start,
)
from pando.backend.languages.typescript.formatting.layout import Layout
from pando.backend.languages.typescript.formatting.style import has_break
from pando.backend.languages.typescript.formatting.values import Item, Value
from pando.backend.model.splices import Piece, Splice, insertion
from pando.backend.model.syntax import MISSING, Node


def arrange(
    sequence: Node,
    values: Sequence[Value | Extent],
    *,
    hug_next: bool = False,
    spread: bool = False,
    vacated: Extent | None = None,
) -> list[Splice]:
    """Make the list hold exactly these values: any of its own, in any order, and others.

    A node brings the comments of its extent; pass an `Extent` to say otherwise. New code comes without a separator.
    Where the gap for new values has a blank line or a comment, `hug_next` puts them below it.
    `spread` gives statements a line each. `vacated` is a smaller extent for a value that goes, whose comments stay.
    """
    if list(values) == sequence.values:
        return []
    own = {each.node: each for each in extents_of(sequence)}
    own |= {vacated.node: vacated} if vacated else {}
    items = [_item(value, own) for value in values]
    layout = Layout(sequence, list(own.values()), items, spread)
    if not items:
        return [_emptied(layout)]
    splices = _rewritten(layout, hug_next)
    if is_bare(sequence) and not (len(items) == 1 and items[0].code.replace(b"$", b"_").decode().isidentifier()):
        return [insertion(sequence.start, b"("), *splices, insertion(sequence.end, b")")]
    return splices


def _item(value: Value | Extent, own: dict[Node, Extent]) -> Item:
    if isinstance(value, Node):
        return Item(own.get(value) or extent_of(value))
    return Item(value) if isinstance(value, Extent) else Item(None, value)


def _emptied(layout: Layout) -> Splice:
    sequence, gaps = layout.sequence, layout.gaps
    start, end = gaps[0][0], gaps[-1][1]
    if sequence.field in ("typeParameters", "typeArguments"):
        return Splice(start - 1, end + 1)
    if sequence.field in ("modifiers", "heritageClauses"):
        return Splice(start, next_token_start(layout.source, end))
    if is_bare(sequence):
        return Splice(start, end, (b"()",))
    if any(map(layout.has_comments, gaps)):
        return Splice(start, end, (_merged(layout, 0, len(gaps) - 1),))
    return Splice(start, end, (b" " if layout.source.text.startswith(b"/>", end) else b"",))


def _rewritten(layout: Layout, hug_next: bool) -> list[Splice]:
    """Only the runs between values that stay put are written anew."""
    items, extents = layout.items, layout.extents
    # A missing child has no text to stay put by, so it is always written anew.
    staying = [(old, new) for old, new in _staying(layout) if items[new].kind != MISSING]
    posts = [(-1, -1), *staying, (len(extents), len(items))]
    runs = list(pairwise(posts))
    gaps = [gap for left, right in runs for gap in _gaps(layout, left, right, hug_next)]
    splices: list[Splice] = []
    for (old_left, left), (old_right, right) in runs:
        pieces: list[Piece] = [gaps[left + 1]]
        for index in range(left + 1, right):
            marks = layout.marks(index, gaps[index], gaps[index + 1])
            pieces += [*items[index].written(layout.indent, layout.style, marks), gaps[index + 1]]
        span = (layout.gaps[old_left + 1][0], layout.gaps[old_right][1])
        changed = len(pieces) > 1 or old_right - old_left > 1
        if changed:
            splices.append(Splice(*span, tuple(pieces)))
        if right < len(items):
            marks = layout.marks(right, gaps[right], gaps[right + 1])
            splices += marks.splices(extents[old_right], fresh=changed)
    return splices


def _staying(layout: Layout) -> list[tuple[int, int]]:
    """The old and new index of each value that need not move."""
    old_index = {each: index for index, each in enumerate(layout.extents)}
    pairs = [(old_index[item.extent], new) for new, item in enumerate(layout.items) if item.extent in old_index]
    if layout.reflowed:
        return []
    rising, unmoved = longest_rise(pairs), [(old, new) for old, new in pairs if old == new]
    one_moves_far = len(rising) == len(pairs) - 1 and len(unmoved) < len(pairs) - 2
    # A permutation leaves blank lines and section comments where they are.
    return unmoved if len(pairs) == len(layout.items) == len(layout.extents) and not one_moves_far else rising


def _gaps(layout: Layout, left: tuple[int, int], right: tuple[int, int], hug_next: bool) -> list[bytes]:
    """The gaps from one value that stays, or the list's start, to the next."""
    items, first, last = layout.items, left[0] + 1, right[0]
    places = range(left[1] + 1, right[1] + 1)
    old = [layout.text(gap) for gap in layout.gaps[first : last + 1]]
    if len(old) == len(places) and not layout.reflowed:
        return [_fitted(layout, place, gap) for place, gap in zip(places, old, strict=True)]
    gaps = [_usual_gap(layout, place) for place in places]
    merged = _merged(layout, first, last)
    commented = any(map(layout.has_comments, layout.gaps[first : last + 1]))
    if layout.reflowed or not layout.extents:
        if commented:
            lead = merged.rstrip() if merged[:1] in b"\r\n" or not gaps[0] else b" " + merged.strip()
            apart = layout.sequence.owner.kind == "SourceFile" and not lead.startswith(b"#!")
            gaps[0] = lead + (layout.line(apart) if layout.broken else b" ")
        return gaps
    at_start, at_end = places[0] == 0, places[-1] == len(items)
    if len(old) > 1 and len(gaps) > 1:
        gaps[0], gaps[-1] = _merged(layout, first, last - 1), old[-1]
    else:
        side = 0 if at_start or (hug_next and not at_end) else -1
        inner = len(gaps) > 1 and not (at_start or at_end or commented)
        if not (inner and layout.broken and has_blank_line(gaps[side])):
            gaps[side] = merged
    return [_fitted(layout, place, gap) for place, gap in zip(places, gaps, strict=True)]


def _usual_gap(layout: Layout, place: int) -> bytes:
    if place == 0:
        return layout.opening()
    return layout.closing() if place == len(layout.items) else layout.between(*layout.items[place - 1 : place + 1])


def _fitted(layout: Layout, place: int, gap: bytes) -> bytes:
    """An old gap, unless a line comment before it would swallow what follows."""
    if place == 0 or not layout.items[place - 1].ends_in_line_comment or gap.lstrip(b" \t")[:1] in (b"\r", b"\n"):
        return gap
    at_file_end = place == len(layout.items) and layout.sequence.owner.kind == "SourceFile"
    following = layout.source.text[layout.gaps[-1][1] :].lstrip(b" \t")[:1]
    if place == len(layout.items) and not gap and (at_file_end or following in (b"\r", b"\n")):
        return gap
    return layout.line() + gap.lstrip()


def _merged(layout: Layout, first: int, last: int) -> bytes:
    """The one gap that is left of these when the values between them go. It has all of their comments."""
    spans = layout.gaps[first : last + 1]
    texts = [layout.text(span) for span in spans]
    at_start, at_end = first == 0, last == len(layout.extents)
    commented = [text for span, text in zip(spans, texts, strict=True) if layout.has_comments(span)]
    if not commented:
        return texts[0] if at_start and not at_end else texts[-1] if at_end else max(texts, key=_height)
    body = b"".join(text.rstrip() for text in commented[:-1]) + commented[-1].rstrip()
    if at_start and not layout.has_comments(spans[0]):
        body = texts[0] + body.lstrip()
    tail = commented[-1][len(commented[-1].rstrip()) :]
    ending = texts[-1][len(texts[-1].rstrip()) :]
    return body + (ending if at_end and (has_break(ending) or not has_break(tail)) else tail)


def _height(gap: bytes) -> int:
    return len((gap + b".").splitlines())
