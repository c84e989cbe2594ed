"""Judging an edit of a program that has, or had, missing children.

A missing child has no type, so it hides errors and causes others. What can be told meanwhile still counts against an
edit. The edit that makes the program whole is held against the last snapshot that was whole, so it answers for all
that came in between.
"""

from collections.abc import Callable, Collection

from pando.backend.edits.node_changes import NodeChanges
from pando.backend.languages.capabilities.placeholders import Placeholders
from pando.backend.languages.interface import Binding
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import DocumentId
from pando.backend.workspace.missing_children import last_complete, missing_children
from pando.backend.workspace.view import View

AddedErrors = Callable[[View, View, Collection[DocumentId]], list[Diagnostic]]


def errors_despite_missing(
    before: View, after: View, affected: Collection[DocumentId], added: AddedErrors
) -> list[Diagnostic]:
    if not after.incomplete:
        whole = last_complete(before)
        return added(whole, after, _affected_since(whole, after))
    missing = [each.node for each in missing_children(after)]
    ids = {node.id for node in missing}
    codes = {
        code for node in missing for code in after.language(node.source).capability(Placeholders).consequences(node)
    }
    errors = [each for each in added(before, after, affected) if each.node_id not in ids and each.code not in codes]
    if errors and before.incomplete:
        # A repair can bring back an old error that the missing child hid.
        unknown = set(added(last_complete(before), after, affected))
        return [error for error in errors if error in unknown]
    return errors


def follows_from_missing(node_changes: NodeChanges, then: Binding, now: Binding) -> bool:
    """A member of a value is tied to less while the value is missing, and to more once it is back."""
    before, after = (
        {node.id for each in sources for node in each.missing} for sources in (node_changes.old, node_changes.new)
    )
    lost, gained = now.declarations <= then.declarations, then.declarations <= now.declarations
    return (lost and bool(after - before)) or (gained and bool(before - after))


def _affected_since(whole: View, after: View) -> set[DocumentId]:
    changed = {new.document_id for _, new in after.manifest.changes_since(whole.manifest) if new and new.language}
    languages = after.workspace.languages.used_in(whole.manifest, after.manifest)
    return changed.union(*(language.reach(whole, after).recheck for language in languages))
