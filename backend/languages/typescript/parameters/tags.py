"""Keeping `@param` tags in step with the parameters."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pando.backend.languages.typescript.parameters.positions import Slot
from pando.backend.languages.typescript.parameters.signatures import name_of, positional
from pando.backend.languages.typescript.syntax.doc_comments import DocComment, Tag, content_end
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node

_Span = tuple[int, int]


def tag_splices(comment: DocComment, signature: Node, slots: Sequence[Slot]) -> list[Splice]:
    """Tags trade places as their parameters do, and go with them. A comment that is left empty goes too."""
    text = signature.source.text
    splices = []
    for tags, by_position in _sections(comment):
        spans = _spans(tags, positional(signature), by_position)
        places = sorted(spans.values())
        staying = [spans[slot] for slot in slots if isinstance(slot, Node) and slot in spans]
        moved = ((place, span) for place, span in zip(places, staying, strict=False) if place != span)
        splices += [Splice(*place, (text[slice(*span)],)) for place, span in moved]
        splices += [Splice(content_end(text, comment.start + 3, start), end) for start, end in places[len(staying) :]]
    said = len(text[comment.start + 3 : content_end(text, comment.start + 3, comment.end - 2)])
    if splices and said == sum(each.end - each.start for each in splices if not each.pieces):
        following = text[comment.end : comment.token.start]
        return [Splice(comment.start, comment.end + len(following) - len(following.lstrip()))]
    return splices


def _sections(comment: DocComment) -> Iterator[tuple[list[Tag], bool]]:
    """The tags after each `@overload` are a parameter list of their own, with their own names."""
    tags: list[Tag] = []
    is_overload = False
    for tag in comment.tags:
        if tag.name == b"overload":
            yield tags, is_overload
            tags, is_overload = [], True
        else:
            tags.append(tag)
    yield tags, is_overload


def _spans(tags: list[Tag], parameters: list[Node], by_position: bool) -> dict[Node, _Span]:
    """Each parameter's tag, with those of its members. A pattern has no name, and is known by position."""
    runs = [(root, list(run)) for root, run in groupby(tags, lambda tag: tag.path[0] if tag.is_parameter else None)]
    named = {name_of(parameter): parameter for parameter in parameters}
    spans: dict[Node, _Span] = {}
    for position, (root, run) in enumerate(each for each in runs if each[0] not in (None, b"this")):
        placed = parameters[position] if position < len(parameters) else None
        parameter = placed if by_position else named.get(root) or (placed if placed and not name_of(placed) else None)
        if parameter:
            spans.setdefault(parameter, (run[0].start, run[-1].end))
    return spans
