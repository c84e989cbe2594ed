"""`from module import name` copies a value, so a name that is bound again later cannot be shared that way."""

from collections.abc import Iterator

from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import callee_name, is_assignment_target, named_expression
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.refusal import Place

_PATCHERS = ("patch", "object", "setattr", "delattr", "spy")


def rebindings(analysis: Analysis, variable: Variable) -> Iterator[Place]:
    """Where a global gets another value from within a function or from another module."""
    for mention in analysis.mentions(variable.name):
        if _rebinds(mention) and variable in analysis.meanings.of(mention):
            yield mention.place(f"`{variable.name}` is given another value here, which an import of it would not see")


def patchings(analysis: Analysis, module: Module, name: str) -> Iterator[Place]:
    """Where a module is given a name that it does not bind, to hide a builtin: `patch("shop.cart.open")`."""
    for mention in filter(_rebinds, analysis.spelled(name)):
        if module in analysis.values.receivers(mention):
            yield mention.place(f"`{name}` is replaced here for the old module only")


def _rebinds(mention: Mention) -> bool:
    if mention.in_string:
        return mention.role == "attribute" and callee_name(mention.token.owner) in _PATCHERS
    used = named_expression(mention.token)
    if used.owner.kind in ("global_statement", "delete_statement"):
        return True
    is_augmented = used.field == "left" and used.owner.kind == "augmented_assignment"
    return mention.role == "attribute" and (is_augmented or is_assignment_target(used))
