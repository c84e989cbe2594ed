"""The host and its front ends agree on the type of each reply, and the manual gives those types."""

from pando.backend.tools.registry import all_tools
from support.front_end_reference import PAGE, asked_by_workstation, reference, replies_of


def test_the_workstation_asks_for_the_type_that_the_handler_returns():
    asked = set(asked_by_workstation())
    returned = {
        (name, base.__name__)
        for name, tool in all_tools().items()
        for kind in replies_of(tool)
        for base in kind.__mro__
    }
    assert len(asked) > 30
    assert asked - returned == set()


def test_the_page_for_front_ends_is_current():
    assert PAGE.read_text("utf-8") == reference()
