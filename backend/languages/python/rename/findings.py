"""Which hazards stop a checked rename: those whose code is that of a refusal. Any other is a warning."""

from collections.abc import Iterable

from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.model.refusal import EditWarning, Refusal
from pando.backend.model.syntax import Node

_HINTS = {
    "binding-changed": "Choose a name that is not in use there, or rename the other symbol first.",
    "external-symbol": "Keep the name, and add one of your own beside it.",
    "runtime-name": "Change the code that relies on the name first, or in the same transaction.",
    "matched-by-shape": "Annotate that value with its type, so that it is either renamed too or known to be another.",
    "incomplete-coverage": "Change that place first, or in the same transaction.",
}


def hazard(code: str, at: Node | Mention, message: str) -> EditWarning:
    return EditWarning(code, at.place(message))


def refuses(finding: EditWarning) -> bool:
    return finding.code in _HINTS


def judged(findings: Iterable[EditWarning], *, checked: bool) -> list[EditWarning]:
    """Unchecked, what would have been refused is a warning too."""
    found = list(dict.fromkeys(findings))
    for code, hint in _HINTS.items():
        if checked and (places := [each.place for each in found if each.code == code]):
            message = f"The rename could change what the program does. {places[0]}: {places[0].message}."
            raise Refusal(code, message, hint, places=places)
    return found
