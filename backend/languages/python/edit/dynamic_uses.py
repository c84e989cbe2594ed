"""The uses of a name that no reference shows, by the same search as for a rename."""

from pando.backend.languages.python.rename.coverage import gaps
from pando.backend.languages.python.rename.dynamic import dynamic_uses
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.unknown_receivers import untied_attributes
from pando.backend.model.refusal import EditWarning

# The codes of those that may well be uses, and of those that are only worth a look.
LIKELY = ("matched-by-shape", "runtime-name", "incomplete-coverage")
# No code spells it, so nothing is found about the name that a rename would give.
_NO_NAME = "\0"


def unseen_uses(component: Component) -> list[EditWarning]:
    found = (*untied_attributes(component, _NO_NAME), *dynamic_uses(component, _NO_NAME), *gaps(component))
    return [EditWarning(each.code, each.place) for each in dict.fromkeys(found)]
