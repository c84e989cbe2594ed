"""Planning a change of a callable's parameters."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.ignored_source import refuse_ignored_users
from pando.backend.languages.capabilities.parameters import NewParameter, Parameters, not_callable
from pando.backend.model.facts import Symbol
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip
from pando.backend.workspace.index.symbols import require_symbol
from pando.backend.workspace.view import View

_OPTIONAL = re.compile(r"\s*(?:\.\.\.|\*|[\w$]+\s*\?)|.*=(?!>)", re.DOTALL)


def plan_parameters(
    candidate: Candidate, symbol_id: int, anchor_id: int | None, final: Sequence[int | str | NewParameter]
) -> None:
    """A parameter that stays is given by its node's ID or by its name."""
    view = candidate.view
    symbol = require_symbol(view, symbol_id, "callableSymbolId")
    parameters = view.language(symbol.source).capability(Parameters)
    given = [view.node(each, "parameterNodeId") if isinstance(each, int) else each for each in final]
    anchors = (
        [view.node(anchor_id, "signatureAnchorNodeId")] if anchor_id else [each.node for each in symbol.declarations]
    )
    if anchor_id and not any(isinstance(each, str) for each in given):
        anchor, named = anchors[0], dict[str, Node]()
    else:
        anchor, named = _signature_with(parameters, symbol, anchors, given)
    wanted = [named[_bare(each)] if isinstance(each, str) else each for each in given]
    change = parameters.plan(view, symbol, anchor, wanted, checked=candidate.checked)
    if change.rewrite.removed or not _only_appends_optional(wanted):
        refuse_ignored_users(candidate, symbol)
    candidate.rewrite(change.rewrite)
    arguments = [each.argument for each in wanted if isinstance(each, NewParameter)]
    for added in _added_parameters(view, candidate.view, change.rewrite.splices) if arguments else ():
        if len(added) == len(arguments):
            candidate.given_arguments |= zip(added, arguments, strict=True)
    candidate.summaries.append(f"{symbol.name}: change the parameters")
    candidate.receipt |= {
        "callableSymbolId": str(symbol.id),
        "signatureCount": change.signature_count,
        "invocationCount": change.invocation_count,
    }


def _added_parameters(before: View, after: View, documents: Iterable[DocumentId]) -> list[list[NodeId]]:
    """Those of each signature, in order."""
    added = defaultdict(list)
    for document_id in documents:
        old, new = (view.source(view.entry(document_id)) for view in (before, after))
        for node in new.nodes(~among(new.table.ids, old.table.ids)):
            sequence = node.parent
            if sequence and sequence.role == "parameters" and node in sequence.values and old.node(sequence.owner.id):
                added[sequence].append(node.id)
    return list(added.values())


def _signature_with(
    parameters: Parameters, symbol: Symbol, anchors: list[Node], given: Sequence[Node | str | NewParameter]
) -> tuple[Node, dict[str, Node]]:
    """The last signature that has the parameters which stay, since an implementation follows its overloads."""
    signatures = [(anchor, named) for anchor in anchors for named in parameters.named_parameters(anchor)]
    if not signatures:
        raise not_callable(symbol, anchors[0], "a constructor")
    names, nodes = (
        {_bare(each) for each in given if isinstance(each, str)},
        {each for each in given if isinstance(each, Node)},
    )
    fitting = [(anchor, named) for anchor, named in signatures if names <= named.keys()]
    if not fitting:
        known = signatures[-1][1]
        message = f"`{symbol.name}` has no parameter `{clip(min(names - known.keys()), 80)}`."
        raise Refusal("not-found", message, f"It has: {clip(', '.join(known), 400) or 'none'}.")
    return max(reversed(fitting), key=lambda each: nodes <= set(each[1].values()))


def _bare(name: str) -> str:
    """Without the marks of a rest. Python's lone `*` is a name."""
    return name.lstrip("*.") or name


def _only_appends_optional(wanted: Sequence[Node | NewParameter]) -> bool:
    """If so, and none is removed, every call still fits as it is written."""
    kept = sorted((each for each in wanted if isinstance(each, Node)), key=lambda node: node.row)
    added = wanted[len(kept) :]
    return list(wanted[: len(kept)]) == kept and all(
        isinstance(each, NewParameter) and each.argument is None and _OPTIONAL.match(each.code) for each in added
    )
