"""Planning a change of a callable's parameters."""

import re
from collections.abc import Sequence

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.ignored_source import refuse_ignored_users
from pando.backend.languages.capabilities.parameters import NewParameter, Parameters
from pando.backend.model.syntax import Node
from pando.backend.workspace.index.symbols import require_symbol

_OPTIONAL = re.compile(r"\s*(?:\.\.\.|\*|[\w$]+\s*\?)|.*=(?!>)", re.DOTALL)


def plan_parameters(candidate: Candidate, symbol_id: int, anchor_id: int, final: Sequence[int | NewParameter]) -> None:
    view = candidate.view
    symbol = require_symbol(view, symbol_id, "callableSymbolId")
    anchor = view.node(anchor_id, "signatureAnchorNodeId")
    wanted = [view.node(each, "parameterNodeId") if isinstance(each, int) else each for each in final]
    parameters = view.language(symbol.source).capability(Parameters)
    change = parameters.plan(view, symbol, anchor, wanted, checked=candidate.checked)
    if change.rewrite.removed or not _only_appends_optional(wanted):
        refuse_ignored_users(candidate, symbol)
    candidate.rewrite(change.rewrite)
    candidate.summaries.append(f"change the parameters of {symbol.name}")
    candidate.receipt |= {
        "callableSymbolId": str(symbol.id),
        "signatureCount": change.signature_count,
        "invocationCount": change.invocation_count,
    }


def _only_appends_optional(wanted: Sequence[Node | NewParameter]) -> bool:
    """If so, and none is removed, every call still fits as it is written."""
    kept = sorted((each for each in wanted if isinstance(each, Node)), key=lambda node: node.row)
    added = wanted[len(kept) :]
    return list(wanted[: len(kept)]) == kept and all(
        isinstance(each, NewParameter) and each.argument is None and _OPTIONAL.match(each.code) for each in added
    )
