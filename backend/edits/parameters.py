"""Planning a change of a callable's parameters."""

from collections.abc import Sequence

from pando.backend.edits.candidate import Candidate
from pando.backend.languages.capabilities.parameters import NewParameter, Parameters
from pando.backend.program.symbols import require_symbol


def plan_parameters(candidate: Candidate, symbol_id: int, anchor_id: int, final: Sequence[int | NewParameter]) -> None:
    view = candidate.view
    symbol = require_symbol(view, symbol_id, "callableSymbolId")
    anchor = view.node(anchor_id, "signatureAnchorNodeId")
    wanted = [view.node(each, "parameterNodeId") if isinstance(each, int) else each for each in final]
    parameters = view.language(symbol.source).capability(Parameters)
    change = parameters.plan(view, symbol, anchor, wanted, checked=candidate.checked)
    candidate.rewrite(change.rewrite)
    candidate.summaries.append(f"change the parameters of {symbol.name}")
    candidate.receipt |= {
        "callableSymbolId": str(symbol.id),
        "signatureCount": change.signature_count,
        "invocationCount": change.invocation_count,
    }
