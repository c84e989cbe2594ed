"""Which items of a checklist wait for which.

    - [ ] Add the column
    - [ ] Fill it (after 1)                    by number, counting every item of the doc from 1
    - [ ] Show it (after 1, "Fill")            or by how its text begins
    - [ ] Release                              an item waits for those that are nested in it
      - [ ] Write the notes

Any other words in brackets, such as `(after lunch)`, are only text.
"""

import graphlib
import re
from collections.abc import Sequence

from pando.backend.model.refusal import invalid
from pando.backend.model.text import clip
from pando.backend.pano.markdown import Item

_REFERENCE = r'#?([0-9]{1,9})|["“]([^"“”]{1,200})["”]'
_ONE = rf"(?:{_REFERENCE})"
# A code span comes first, so that what it only quotes is passed over.
_AFTER = re.compile(
    rf"`[^`]*`|\(after:?\s+(?P<items>{_ONE}(?:(?:\s*,\s*(?:and\s+)?|\s+and\s+){_ONE})*)\s*\)", re.IGNORECASE
)


def without_order(label: str) -> str:
    return " ".join(_AFTER.sub(lambda match: "" if match["items"] else match[0], label).split())


def waits_of(items: Sequence[Item], wanted: Sequence[int]) -> dict[int, list[int]]:
    """For each wanted index, those of the items that it waits for. A cycle among the wanted is refused."""
    waits: dict[int, list[int]] = {}
    for index in wanted:
        lists = (match["items"] for match in _AFTER.finditer(items[index].label) if match["items"])
        named = {_index_of(items, index, *each) for text in lists for each in re.findall(_REFERENCE, text)}
        waits[index] = sorted(named | {child for child, item in enumerate(items) if item.parent == index})
    try:
        graphlib.TopologicalSorter(waits).prepare()
    except graphlib.CycleError as error:
        circle = " waits for ".join(str(index + 1) for index in reversed(error.args[1]))
        hint = "Take one `(after …)` out. An item also waits for those that are nested in it."
        raise invalid(f"The items wait for each other: {circle}.", hint) from None
    return waits


def _index_of(items: Sequence[Item], asking: int, number: str, words: str) -> int:
    if number:
        if not 1 <= int(number) <= len(items):
            message = f"Item {asking + 1} waits for item {number}, but the checklist has {len(items)}."
            raise invalid(message, "Items count from 1, ticked ones included.")
        return int(number) - 1
    beginning = " ".join(words.split()).casefold()
    labels = {index: without_order(item.label).casefold() for index, item in enumerate(items) if index != asking}
    found = [index for index, label in labels.items() if label == beginning]
    found = found or [index for index, label in labels.items() if label.startswith(beginning)]
    if len(found) != 1:
        fault = "several items begin" if found else "no other item begins"
        raise invalid(f'Item {asking + 1} waits for "{clip(words, 80)}", but {fault} so.', "Quote more, or number it.")
    return found[0]
