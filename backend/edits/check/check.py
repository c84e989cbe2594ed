"""The proof that a candidate broke nothing: no new diagnostic, and every surviving name means what it meant.

    const limit = 1; function f(max: number) { return max + limit; }     rename `limit` to `max`
    -> it compiles, but is refused as `binding-changed`: the second operand would refer to the parameter

Errors that were there before do not count, though their lines shift and their words may name what was renamed. So one
is matched first by its node, then by its words in the same file, and each old error excuses only one new one.

A binding is the set of declarations that a token stands for, less those that the edit created or removed. Comparing
every name would cost a whole index, so only those that `_watched_names` gives are compared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.alias_changes import without_alias_changes
from pando.backend.edits.check.missing_children import errors_despite_missing, follows_from_missing
from pando.backend.edits.check.text_intent import follows_from_text
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.receipts import ADVICE
from pando.backend.languages.capabilities.broken_imports import Importing
from pando.backend.languages.interface import Binding, Language, Program
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import EditWarning, Place, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import counted
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.unjudged import without_ignored_imports
from pando.backend.workspace.view import View

T = TypeVar("T")
_SUGGESTION = re.compile(r" Did you mean .*")


class Diagnosing(Protocol):
    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]: ...

    def judge_change(self, before: Program, after: Program, added: Sequence[Diagnostic]) -> list[Diagnostic]: ...


def check(
    candidate: Candidate, node_changes: NodeChanges, affected: Collection[DocumentId], meanwhile: Callable[[], object]
) -> None:
    """The search for errors is the compiler's work, so names are compared and `meanwhile` is done beside it."""
    before, after = candidate.base, candidate.view
    languages = languages_concerned(before, after)
    with ThreadPoolExecutor(1, "check") as beside:
        rebound, prepared = beside.submit(rebindings, candidate, node_changes, affected), beside.submit(meanwhile)
        if before.incomplete or after.incomplete:
            added = errors_despite_missing(before, after, affected, all_added_diagnostics)
        else:
            added = all_added_diagnostics(before, after, affected)
    diagnostics = errors_among(added)
    if diagnostics:
        first = diagnostics[0].place
        raise Refusal(
            "new-diagnostics",
            f"The edit would add {counted(len(diagnostics), 'error')}. {first}: {first.message}",
            "Correct the edit, or make it together with its repairs in one transaction.",
            places=[diagnostic.place for diagnostic in diagnostics],
            details={"places": [diagnostic.to_wire() for diagnostic in diagnostics[:PAGE_SIZE]]},
        )
    if affected and any(old and not (new and new.language) for old, new in candidate.changes):
        _refuse_stranded_imports(before, after, languages)
    if places := rebound.result():
        raise Refusal(
            "binding-changed",
            f"The edit compiles, but {counted(len(places), 'name')} would change meaning. "
            f"{places[0]}: {places[0].message}",
            "Choose a name that is not in use there, or rename the other symbol first.",
            places=places,
        )
    prepared.result()
    candidate.warnings += advice_among(added)


def rebindings(candidate: Candidate, node_changes: NodeChanges, affected: Collection[DocumentId]) -> list[Place]:
    """The names that would change meaning unasked. Those that follow a requested override become warnings."""
    before, after = candidate.base, candidate.view
    unsettled = _unsettled_names(node_changes)
    names = _watched_names(candidate, node_changes, affected, unsettled)
    languages = languages_concerned(before, after)
    return [
        place for language in languages for place in _rebindings(language, node_changes, names, candidate, unsettled)
    ]


def _refuse_stranded_imports(before: View, after: View, languages: list[Language]) -> None:
    following = [each.capability(Importing) for each in languages if each.offers(Importing)]
    if places := [place for each in following for place in each.stranded(before, after)]:
        raise Refusal(
            "binding-changed",
            f"The edit would break {counted(len(places), 'import')}. {places[0]}: {places[0].message}.",
            "Remove or correct those imports first, or in the same transaction.",
            places=places,
        )


def advice_among(diagnostics: Sequence[Diagnostic]) -> list[EditWarning]:
    """The warnings, for a receipt. Those that say the same of one file are given once."""
    first = {(each.path, each.message): each for each in reversed(diagnostics) if each.severity == "warning"}
    return [EditWarning(ADVICE, each.place) for each in reversed(first.values())]


def errors_among(diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    return [each for each in diagnostics if each.severity == "error"]


def all_added_diagnostics(before: View, after: View, affected: Collection[DocumentId]) -> list[Diagnostic]:
    languages = languages_concerned(before, after)
    return [found for language in languages for found in _added_diagnostics(language, before, after, affected)]


def new_diagnostics(
    language: Diagnosing, before: View, after: View, affected: Collection[DocumentId]
) -> list[Diagnostic]:
    """The errors that a change adds."""
    return errors_among(_added_diagnostics(language, before, after, affected))


def _added_diagnostics(
    language: Diagnosing, before: View, after: View, affected: Collection[DocumentId]
) -> list[Diagnostic]:
    """The errors and warnings that `before` did not have at the same node, nor with the same words in the same file."""
    entries = [after.manifest.entries[document_id] for document_id in sorted(affected)]
    found = [each for each in language.diagnostics(after, entries) if each.severity in ("error", "warning")]
    found = without_ignored_imports(after, found)
    troubled = {after.manifest.by_path[each.path].document_id for each in found}
    known = _diagnostics_in(language, before, troubled)
    added = _unknown(before, known, after, found)
    # Code may have brought its old errors along from another changed file.
    changed = {old.document_id for old, _ in after.manifest.changes_since(before.manifest) if old}
    if added and changed - troubled:
        known = _diagnostics_in(language, before, troubled | changed)
        added = _unknown(before, known, after, found)
    # What a checker already says of a file is no advice when it says it once more.
    familiar = {(each.path, each.message) for each in known}
    judged = language.judge_change(before, after, added) if entries else []
    return [each for each in judged if each.severity == "error" or (each.path, each.message) not in familiar]


def _diagnostics_in(language: Diagnosing, view: View, documents: set[DocumentId]) -> list[Diagnostic]:
    entries = [entry for key in documents if (entry := view.manifest.entries.get(key))]
    return language.diagnostics(view, entries) if entries else []


def _unknown(before: View, known: list[Diagnostic], after: View, found: list[Diagnostic]) -> list[Diagnostic]:
    def at_node(_: View, diagnostic: Diagnostic) -> Hashable:
        return diagnostic.code, diagnostic.severity, diagnostic.node_id or object()

    def in_words(view: View, diagnostic: Diagnostic) -> Hashable:
        document_id = view.manifest.by_path[diagnostic.path].document_id
        return diagnostic.code, diagnostic.severity, document_id, diagnostic.message

    def before_suggestion(_: View, diagnostic: Diagnostic) -> Hashable:
        """An error gets another code when the compiler can, or can no longer, suggest a name for it."""
        return diagnostic.severity, diagnostic.node_id or object(), _SUGGESTION.sub("", diagnostic.message)

    for key in (at_node, in_words, before_suggestion):
        new_keys, old_keys = [key(after, each) for each in found], [key(before, each) for each in known]
        found, known = unmatched(found, new_keys, old_keys), unmatched(known, old_keys, new_keys)
    return sorted(found, key=lambda diagnostic: (diagnostic.path, diagnostic.start))


def unmatched(errors: list[T], keys: list[Hashable], others: list[Hashable]) -> list[T]:
    """The errors that are left once each of the `others` has excused one with that key."""
    available, left = Counter(others), []
    for error, key in zip(errors, keys, strict=True):
        available[key] -= 1
        if available[key] < 0:
            left.append(error)
    return left


def _unsettled_names(node_changes: NodeChanges) -> set[str]:
    before, after = node_changes.before, node_changes.after
    olds = {(source.document_id, source.language): source for source in node_changes.old}
    pairs = ((old, new) for new in node_changes.new if (old := olds.get((new.document_id, new.language))))
    return {name for old, new in pairs for name in after.language(new).unsettled_names(before, old, after, new)}


def _watched_names(
    candidate: Candidate, node_changes: NodeChanges, affected: Collection[DocumentId], unsettled: set[str]
) -> dict[DocumentId, set[str]]:
    """Only a name that was respelled, declared, undeclared, moved or unsettled can change its meaning unasked."""
    everywhere = candidate.watched | unsettled
    everywhere |= {each.name for each in (*node_changes.created_declarations(), *node_changes.removed_declarations())}
    names: defaultdict[DocumentId, set[str]] = defaultdict(set)
    for view, sources in ((node_changes.before, node_changes.old), (node_changes.after, node_changes.new)):
        for source in sources:
            language = view.language(source)
            for root in filter(None, map(source.node, candidate.moved)):
                nodes = [Node(source, row) for row in range(root.row, root.row + root.size)]
                names[source.document_id] |= language.names_among(nodes)
                everywhere |= {found.name for node in nodes if (found := language.declaration_at(node))}
    for document_id in (*affected, *(source.document_id for source in node_changes.old)) if everywhere else ():
        names[document_id] |= everywhere
    return names


def _rebindings(
    language: Language,
    node_changes: NodeChanges,
    names: dict[DocumentId, set[str]],
    candidate: Candidate,
    unsettled: set[str],
) -> list[Place]:
    before, after = language.bindings(node_changes.before, names), language.bindings(node_changes.after, names)
    created, removed = set(node_changes.created.tolist()), set(node_changes.removed.tolist())
    changes, places, as_text = [], [], bool(candidate.edited_as_text)
    for key, then in before.items():
        now = after.get(key)
        if now is None or now.token.id in candidate.repointed:
            continue
        if then.declarations - removed == now.declarations - created:
            # No planner has removed the uses with their declaration, and plain JavaScript has no error for that.
            if as_text and then.declarations and not now.declarations:
                places.append(now.token.place(_describe(node_changes, then, now)))
            continue
        # A name that meant nothing may be given a meaning.
        is_allowed = not then.declarations and (as_text or now.token.text in unsettled)
        if not is_allowed and not follows_from_missing(node_changes, then, now):
            changes.append((then, now))
    if changes and (candidate.moved or unsettled or as_text):
        changes = without_alias_changes(language, node_changes, changes)
    for then, now in changes:
        place = now.token.place(_describe(node_changes, then, now))
        if not candidate.overriding.isdisjoint(then.declarations ^ now.declarations):
            candidate.warnings.append(EditWarning("override", place))
        elif not (as_text and follows_from_text(node_changes, then, now, unsettled)):
            places.append(place)
    return sorted(set(places), key=lambda place: (place.path, place.line, place.message))


def _describe(node_changes: NodeChanges, then: Binding, now: Binding) -> str:
    name = now.token.preview
    if gained := now.declarations - then.declarations:
        verb = "also be tied to" if then.declarations and then.declarations <= now.declarations else "refer instead to"
        return f"`{name}` would {verb} {_whereabouts(node_changes.after, gained)}"
    lost = then.declarations - now.declarations
    return f"`{name}` would no longer be tied to {_whereabouts(node_changes.before, lost)}"


def _whereabouts(view: View, declarations: frozenset[int | str]) -> str:
    first = min(declarations, key=str)
    node = view.find_node(first) if isinstance(first, int) else None
    if node is None:
        return f"a declaration in {str(first).partition('#')[0].rpartition('/')[2]}"
    return f"`{node.preview}` ({node.source.path}:{node.line})"
