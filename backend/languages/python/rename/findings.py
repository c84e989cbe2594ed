"""What stands against a rename: a refusal if it is sure to go wrong, and a risk if it only may."""

from collections.abc import Iterable

from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.model.refusal import EditWarning, Refusal
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

_HINTS = {
    "binding-changed": "Choose a name that is not in use there, or rename the other symbol first.",
    "external-symbol": "Keep the name, and add one of your own beside it.",
    "runtime-name": "Change the code that relies on the name first, or in the same transaction.",
    "incomplete-coverage": "Change that place first, or in the same transaction.",
}


def hazard(code: str, at: Node | Mention, message: str) -> EditWarning:
    return (EditWarning if code in _HINTS else Risk)(code, at.place(message))


def judged(findings: Iterable[EditWarning], *, checked: bool) -> list[EditWarning]:
    """The risks. Unchecked, what would have been refused is a warning too."""
    found = list(dict.fromkeys(findings))
    for code, hint in _HINTS.items():
        if checked and (places := [each.place for each in found if each.code == code]):
            message = f"The rename would change what the program does. {places[0]}: {places[0].message}."
            raise Refusal(code, message, hint, places=places)
    return found
