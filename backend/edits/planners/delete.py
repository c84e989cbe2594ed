"""Planning the deletion of symbols, in components that each apply whole or not at all."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.ignored_source import refuse_ignored_users
from pando.backend.edits.pipeline import check_candidate
from pando.backend.languages.capabilities.delete import Blocker, Deleting, Deletion
from pando.backend.model.facts import Symbol
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Place, Refusal
from pando.backend.model.risks import MAY_CHANGE_BEHAVIOUR
from pando.backend.model.text import clip, printable
from pando.backend.workspace.index.symbols import require_symbol

# What a component can be refused for. Anything else, such as a lost compiler, ends the whole request.
_OWN_FAULTS = (
    MAY_CHANGE_BEHAVIOUR,
    "deletion-blocked",
    "new-diagnostics",
    "binding-changed",
    "shape-changed",
    "incomplete-coverage",
)


class Blocked(Refusal):
    def __init__(self, blockers: Sequence[Blocker]) -> None:
        first = blockers[0].place
        super().__init__(
            "deletion-blocked",
            f"The deletion is blocked. {first}: {first.message}.",
            "Deal with each of the blockers, in the same transaction if need be, then delete again.",
            places=[each.place for each in blockers],
        )
        self.blockers = tuple(blockers)


@dataclass
class Component:
    """It has no `symbols` if its ID names none, and a `deletion` once that has been planned for it alone."""

    symbol_ids: list[int]
    symbols: list[Symbol]
    deletion: Deletion | None = None
    refusal: Refusal | None = None

    @property
    def blockers(self) -> Sequence[Blocker]:
        refusal = self.refusal
        if isinstance(refusal, Blocked):
            return refusal.blockers
        return [Blocker(refusal.code, place) for place in refusal.places] if refusal else []

    def to_wire(self) -> Json:
        wire: Json = {
            "symbolIds": [str(each) for each in self.symbol_ids[:PAGE_SIZE]],
            "names": [clip(printable(symbol.name), 80) for symbol in self.symbols[:PAGE_SIZE]],
            "symbolCount": len(self.symbol_ids),
        }
        if refusal := self.refusal:
            reason = {"code": refusal.code, "message": refusal.message, "hint": refusal.hint} | refusal.details
            return wire | reason | {"blockerCount": len(self.blockers)}
        assert self.deletion
        wire["declarationCount"] = self.deletion.declaration_count
        return wire | {"referenceCount": self.deletion.reference_count}


def plan_deletion(candidate: Candidate, symbol_ids: Sequence[int], *, whole: bool) -> list[Component]:
    """Apply each component that can be, and return them all. With `whole`, one that cannot is raised.

    Checking is then left to the pipeline, since later steps may repair what this one breaks.
    """
    components = _components(candidate, symbol_ids)
    for component in components:
        if component.refusal is None:
            try:
                component.deletion = _plan(candidate, component.symbols)
            except Blocked as blocked:
                component.refusal = blocked
        if whole and component.refusal:
            raise component.refusal
    ready = [each for each in components if each.refusal is None]
    if whole:
        _apply(candidate, ready)
    elif trial := _accept(candidate, [], ready):
        candidate.become(trial)
    if names := [symbol.name for each in components if each.refusal is None for symbol in each.symbols]:
        candidate.summaries.append(f"delete {', '.join(names[:PAGE_SIZE])}")
    return components


def _components(candidate: Candidate, symbol_ids: Sequence[int]) -> list[Component]:
    view, components = candidate.view, []
    by_language = defaultdict(list)
    for symbol_id in sorted(set(symbol_ids)):
        try:
            symbol = require_symbol(view, symbol_id, "symbolIds item")
            view.language(symbol.source).capability(Deleting)
            by_language[view.language(symbol.source)].append(symbol)
        except Refusal as refusal:
            if refusal.code not in ("not-found", *_OWN_FAULTS):
                raise
            components.append(Component([symbol_id], [], refusal=refusal))
    for language, symbols in by_language.items():
        groups = language.capability(Deleting).components(view, symbols)
        components += [Component([symbol.id for symbol in group], group) for group in groups]
    return sorted(components, key=lambda each: each.symbol_ids)


def _plan(candidate: Candidate, symbols: Sequence[Symbol]) -> Deletion:
    deleting = candidate.view.language(symbols[0].source).capability(Deleting)
    deletion = deleting.plan(candidate.view, symbols, checked=candidate.checked)
    if deletion.blockers:
        raise Blocked(deletion.blockers)
    for symbol in symbols:
        refuse_ignored_users(candidate, symbol)
    return deletion


def _apply(candidate: Candidate, components: Sequence[Component]) -> None:
    """Components are planned together, since they may share an import or a list."""
    by_language = defaultdict(list)
    for component in components:
        by_language[candidate.view.language(component.symbols[0].source)].append(component)
    for some in by_language.values():
        alone = some[0].deletion if len(some) == 1 else None
        candidate.rewrite((alone or _plan(candidate, [symbol for each in some for symbol in each.symbols])).rewrite)


def _accept(candidate: Candidate, accepted: list[Component], offered: list[Component]) -> Candidate | None:
    """Add to `accepted` those offered that pass the check with it, by halves. Returns the last trial that passed."""
    if not offered:
        return None
    trial = candidate.fork()
    try:
        _apply(trial, [*accepted, *offered])
        if trial.checked:
            check_candidate(trial)
    except Refusal as refusal:
        if refusal.code not in _OWN_FAULTS:
            raise
        if len(offered) == 1:
            offered[0].refusal = _at_old_lines(refusal, trial)
            return None
        first = _accept(candidate, accepted, offered[: len(offered) // 2])
        return _accept(candidate, accepted, offered[len(offered) // 2 :]) or first
    accepted += offered
    return trial


def _at_old_lines(refusal: Refusal, trial: Candidate) -> Refusal:
    """The check speaks of a text that will never exist, so its places are moved to where that code is now."""
    if refusal.code not in ("new-diagnostics", "binding-changed"):
        return refusal
    places = [_old_place(place, trial) for place in refusal.places]
    message = refusal.message.replace(str(refusal.places[0]), str(places[0]), 1)
    return Refusal(refusal.code, message, refusal.hint, places=places)


def _old_place(place: Place, trial: Candidate) -> Place:
    entry = trial.view.manifest.by_path.get(place.path)
    if entry is None or entry.version_id not in trial.view.unstored:
        return place
    source = trial.view.source(entry)
    old = trial.base.find_node(source.token_at(int(source.line_starts[place.line - 1])).id)
    return replace(place, line=old.line) if old else place
