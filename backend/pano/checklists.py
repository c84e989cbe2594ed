"""Changing a checklist in place. Each change touches a box or a chip, and no other character."""

from collections.abc import Callable, Container, Iterable
from dataclasses import replace

from pando.backend.pano.markdown import Chip, Item, parse_doc

_Splice = tuple[int, int, str]


def ticked(markdown: str, item: Item, done: bool) -> str:
    return _spliced(markdown, _box(item, done))


def with_chips(markdown: str, assigned: Iterable[tuple[Item, Chip]]) -> str:
    """Each item as open work for its task, in place of any that it had."""
    splices = []
    for item, new in assigned:
        chip = replace(new, is_manual=any(old.is_manual for old in item.chips))
        splices += [] if chip.is_manual else _box(item, False)
        splices += [*((old.start, old.end, "") for old in item.chips), (item.end, item.end, chip.written())]
    return _spliced(markdown, splices)


def without_chips(markdown: str, task_ids: Container[int]) -> str:
    chips = (chip for item in parse_doc(markdown).items for chip in item.chips)
    return _spliced(markdown, [(chip.start, chip.end, "") for chip in chips if chip.task_id in task_ids])


def with_manual(markdown: str, item: Item, manual: bool) -> str:
    return _spliced(markdown, [_retitled(markdown, replace(chip, is_manual=manual)) for chip in item.chips])


def following_tasks(markdown: str, status_of: Callable[[Chip], str | None]) -> str:
    """With each chip at its task's status.

    A box moves only together with its chip. So an item that was unticked by hand stays so, and a save that was made
    from a read before the status changed does not undo the tick.
    """
    splices = []
    for item in parse_doc(markdown).items:
        chips = [replace(chip, status=status_of(chip) or chip.status) for chip in item.chips]
        splices += [_retitled(markdown, new) for old, new in zip(item.chips, chips, strict=True) if new != old]
        was, now = _are_completed(item.chips), _are_completed(chips)
        if was != now and not any(chip.is_manual for chip in chips):
            splices += _box(item, now)
    return _spliced(markdown, splices)


def _are_completed(chips: Iterable[Chip]) -> bool:
    return all(chip.status == "completed" for chip in chips)


def _box(item: Item, done: bool) -> list[_Splice]:
    return [] if item.is_done == done else [(item.mark, item.mark + 1, "x" if done else " ")]


def _retitled(markdown: str, chip: Chip) -> _Splice:
    return markdown.index("[", chip.start), chip.end, chip.written().removeprefix(" → ")


def _spliced(markdown: str, splices: Iterable[_Splice]) -> str:
    parts, position = [], 0
    for start, end, text in sorted(splices):
        parts += [markdown[position:start], text]
        position = end
    return "".join([*parts, markdown[position:]])
