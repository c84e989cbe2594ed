"""While a child is missing, what took its type from it has none, and its members are tied to nothing."""

from pando.backend.languages.typescript.compiler.checker import is_any
from pando.backend.languages.typescript.rename.coverage import refuse_at
from pando.backend.languages.typescript.rename.linked_symbols import Component
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.occurrences import Occurrence
from pando.backend.languages.typescript.semantics.uncertain import is_untied
from pando.backend.languages.typescript.syntax.names import STRINGS
from pando.backend.model.syntax import MISSING

_LITERALS = ("ObjectLiteralExpression", "JsxAttributes")
_READERS = ("PropertyAccessExpression", "QualifiedName", "BindingElement")


def refuse_untyped_uses(component: Component) -> None:
    """The repair would tie them again, and nothing would show that the change had passed them by."""
    session = component.session
    incomplete = [entry.document_id for entry in session.program.incomplete]
    if not incomplete or not (component.members or component.exports):
        return
    reached = ImportGraph(session).dependants(incomplete)
    has_strangers = not all(map(component.touches, component.occurrences))
    places = [
        each.token.place(f"What this `{component.name}` belongs to is not known while a child is missing")
        for each in component.occurrences
        if each.token.source.document_id in reached
        if has_strangers and (_reads_unknown(each) or (component.members and _fills_unknown(component, each)))
    ]
    hint = "Fill the missing children first, with insert at position fill-child."
    refuse_at(places, "incomplete-coverage", f"Not every use of `{component.name}` can be found.", hint)


def _reads_unknown(occurrence: Occurrence) -> bool:
    token = occurrence.token
    is_read = token.kind in STRINGS or (token.owner.kind in _READERS and token.field not in ("expression", "left"))
    return is_read and is_untied(occurrence)


def _fills_unknown(component: Component, occurrence: Occurrence) -> bool:
    """Whether it is the key of a literal that no type is wanted of, or a member of an heir whose base is missing."""
    if occurrence.holder is None:
        return False
    owner = occurrence.holder.owner
    if owner.kind not in _LITERALS:
        return any(clause.descendants(MISSING) for clause in owner.listed("heritageClauses"))
    return is_any(component.session.checker_at(owner).expected_type(owner))
