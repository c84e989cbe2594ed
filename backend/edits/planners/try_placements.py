"""Making a structural change in the first way that comes out as planned."""

from collections import Counter
from collections.abc import Sequence

from pando.backend.edits.candidate import Candidate
from pando.backend.languages.capabilities.structure import Fragment, Placement, Refill, Structuring, Swap, misfit
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Node, Source
from pando.backend.workspace.view import View


def structuring_of(view: View, source: Source) -> Structuring:
    return view.language(source).capability(Structuring)


def place(
    candidate: Candidate, refills: Sequence[Refill], swap: Swap | None = None, fragment: Fragment | None = None
) -> None:
    """Refill these lists and make the swap in one rewrite, or refuse for the reason that the plainest way gave."""
    slot = swap.old if swap else refills[0].sequence
    refusals = []
    for placement in structuring_of(candidate.view, slot.source).placements(refills, swap, fragment):
        trial = candidate.fork()
        try:
            rewrite_soundly(trial, placement.rewrite)
            _require_planned(trial.view, placement, slot)
        except Refusal as refusal:
            refusals.append(refusal)
        else:
            # New code had no meaning before, so the check has nothing to compare.
            trial.moved -= {root.id for root in fragment.roots} if fragment else set()
            candidate.become(trial)
            return
    structuring = structuring_of(candidate.view, slot.source)
    if structuring.opts_out_of_checks(slot.source) and (errors := structuring.syntax_errors(slot.source, None)):
        refusals[0].hint += f" The file already fails to parse at {errors[0]}. If that is why, mend it with edit."
    raise refusals[0]


def rewrite_soundly(candidate: Candidate, rewrite: Rewrite) -> None:
    """A rewrite that adds no syntax error, even where no check follows."""
    before = candidate.view
    candidate.rewrite(rewrite)
    for document_id in rewrite.splices:
        source = _source(candidate.view, document_id)
        if not candidate.checked or structuring_of(before, source).opts_out_of_checks(source):
            refuse_syntax_errors(candidate.view, source, _source(before, document_id))


def refuse_syntax_errors(view: View, source: Source, old: Source | None = None) -> None:
    structuring = structuring_of(view, source)
    errors = structuring.syntax_errors(source, old)
    known = Counter(error.message for error in (structuring.syntax_errors(old, source) if errors and old else ()))
    added = Counter(error.message for error in errors) - known
    if places := [error for error in errors if error.message in added]:
        message = f"The code would not parse. {places[0]}: {places[0].message}"
        raise Refusal(
            "syntax-error", message, "Correct the code. Syntax is checked even without compilerCheck.", places=places
        )


def _source(view: View, document_id: int) -> Source:
    return view.source(view.entry(document_id))


def _require_planned(view: View, placement: Placement, slot: Node) -> None:
    sources = [_source(view, document_id) for document_id in placement.rewrite.splices]

    def find(node_id: int) -> Node | None:
        return next(filter(None, (source.node(node_id) for source in sources)), None)

    def is_home(node: Node | None, home: int) -> bool:
        if node and node.id in placement.grouped:
            node = node.owner
        return node is not None and node.parent is not None and node.parent.id == home

    lengths = {key: len(found.values) if (found := find(key)) else 0 for key in placement.lengths}
    if lengths != placement.lengths or not all(is_home(find(key), home) for key, home in placement.homes.items()):
        raise misfit(slot.place(f"The code does not fit the {slot.field or slot.role} of `{slot.owner.preview}`"))
