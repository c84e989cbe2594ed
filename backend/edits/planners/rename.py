"""Planning the rename of a symbol."""

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.ignored_source import refuse_ignored_users
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.languages.capabilities.rename import Renaming
from pando.backend.languages.registry import LISTINGS, language_of
from pando.backend.model.refusal import EditWarning, Place, Refusal
from pando.backend.workspace.index.symbols import require_symbol
from pando.backend.workspace.view import View


def plan_rename(candidate: Candidate, symbol_id: int, new_name: str) -> None:
    view = candidate.view
    symbol = require_symbol(view, symbol_id)
    renaming = view.language(symbol.source).capability(Renaming)
    rewrite = renaming.plan(view, symbol, new_name, checked=candidate.checked)
    if rewrite.splices:
        refuse_ignored_users(candidate, symbol, under_aliases=False)
    trial = candidate.fork()
    trial.rewrite(rewrite, only_respells=True)
    if rewrite.splices and (fuller := renaming.replan(view, trial.view, symbol, new_name, checked=candidate.checked)):
        rewrite = fuller
        candidate.rewrite(rewrite, only_respells=True)
    else:
        candidate.become(trial)
    if candidate.checked and view is not candidate.base:
        _refuse_captures_in_new_code(candidate, view, {symbol.name, new_name})
    if rewrite.witnesses != frozenset():
        candidate.warnings += _skipped_sources(view, symbol.source.language)
    candidate.summaries.append(f"rename {symbol.name} → {new_name}")
    candidate.receipt |= {
        "symbolId": str(symbol.id),
        "oldName": symbol.name,
        "newName": new_name,
        "occurrenceCount": sum(map(len, rewrite.splices.values())),
    }


def _skipped_sources(view: View, language: str) -> list[EditWarning]:
    """Source in the checkout that could not be captured may use the symbol too."""
    workspace = view.workspace
    skipped = workspace.store.history.provenance(workspace.snapshot(view.snapshot_id).base_id).skipped or ()
    return [
        EditWarning(
            "skipped-source", Place(file.path, 1, f"This file was not captured, so not searched. {file.reason}")
        )
        for file in skipped
        if (name := language_of(file.path)) and LISTINGS[name].family == LISTINGS[language].family
    ]


def _refuse_captures_in_new_code(candidate: Candidate, before: View, names: set[str]) -> None:
    """The final check knows nothing of what the code of earlier steps meant when it was written."""
    earlier = NodeChanges.between(candidate.base, before)
    created = set(earlier.created.tolist())
    wanted = {root.source.document_id: names for root in earlier.created_roots()}
    places = []
    for language in before.workspace.languages.used_in(before.manifest) if wanted else ():
        after = language.bindings(candidate.view, wanted)
        places += [
            now.token.place(f"`{now.token.preview}`, which an earlier step wrote, would refer to another declaration")
            for key, then in language.bindings(before, wanted).items()
            if key in created and (now := after.get(key))
            if then.declarations and now.declarations and then.declarations.isdisjoint(now.declarations)
        ]
    if places:
        message = f"A name would change meaning. {places[0]}: {places[0].message}."
        raise Refusal("binding-changed", message, "Choose another name, or rename first.", places=places)
