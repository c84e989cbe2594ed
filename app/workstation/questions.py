"""Talking a decision through with the person, one question after another."""

from collections.abc import Awaitable, Callable, Mapping

from textual.dom import DOMNode

from pando.app.workstation.host_link import attempt
from pando.backend.model.refusal import Refusal
from pando.widgets.dialogs import Dialog
from pando.widgets.question import Answer, Question

_PLACES_SHOWN = 5


def ask(node: DOMNode, dialog: Dialog[str], then: Callable[[str], Awaitable[object]]) -> None:
    """`then` runs as an attempt, unless the dialog is cancelled."""

    def answered(answer: str | None) -> None:
        if answer is not None:
            attempt(node, lambda: then(answer))

    node.app.push_screen(dialog, answered)


def offer(node: DOMNode, refusal: Refusal, title: str, ways: Mapping[Answer, Callable[[], Awaitable[object]]]) -> None:
    """Ask whether to overrule a refusal. It comes unannounced, so Enter declines and no way's key should be `y`."""

    async def answered(key: str) -> None:
        for answer, then in ways.items():
            if key == answer.key:
                await then()

    lines = [refusal.message, *(f"{place} {place.message}" for place in refusal.places[:_PLACES_SHOWN])]
    ask(node, Question(title, lines, [Answer("n", "Leave everything as it is"), *ways]), answered)
