"""Which items of a checklist wait for which."""

import pytest

from pando.backend.model.refusal import Refusal
from pando.backend.pano.item_order import waits_of, without_order
from pando.backend.pano.markdown import parse_doc


def waits(markdown):
    items = parse_doc(markdown).items
    found = waits_of(items, range(len(items)))
    return {index + 1: [each + 1 for each in earlier] for index, earlier in found.items() if earlier}


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("- [ ] a\n- [ ] b\n- [ ] c (after 1, 2)", {3: [1, 2]}),
        ("1. [ ] a (After: #3 and 2)\r\n2. [ ] b\r\n3. [ ] c (after\r\n   2) then", {1: [2, 3], 3: [2]}),
        ('- [ ] Add it\n- [ ] Add\n- [ ] c (after "add i")\n- [ ] d (after “Add”, and 3)', {3: [1], 4: [2, 3]}),
        ("- [ ] a\n- [ ] b (after lunch), `(after 1)`, (after 2 days)", {}),
        ("- [ ] a\n  - [ ] b\n    - x\n      - [ ] c\n  - [ ] d\n- group\n  - [ ] e", {1: [2, 4], 2: [3]}),
    ],
)
def test_waits(markdown, expected):
    assert waits(markdown) == expected


@pytest.mark.parametrize(
    ("markdown", "words"),
    [
        ("- [ ] a (after 1)", "1 waits for 1"),
        ("- [ ] a\n  - [ ] b (after 1)", "1 waits for 2 waits for 1"),
        ("- [ ] a (after 0)", "the checklist has 1"),
        ('- [ ] ab\n- [ ] ac\n- [ ] d (after "a")', "several items begin"),
        ('- [ ] a (after "a")', "no other item"),
    ],
)
def test_refusals(markdown, words):
    with pytest.raises(Refusal) as refused:
        waits(markdown)
    assert words in refused.value.message


def test_a_title_leaves_the_order_out():
    assert without_order("Fill (after 1)  `(after 2)`") == "Fill `(after 2)`"
