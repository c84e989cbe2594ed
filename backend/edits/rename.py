"""Planning the rename of a symbol."""

from pando.backend.edits.candidate import Candidate
from pando.backend.languages.capabilities.renaming import Renaming
from pando.backend.program.symbols import require_symbol


def plan_rename(candidate: Candidate, symbol_id: int, new_name: str) -> None:
    view = candidate.view
    symbol = require_symbol(view, symbol_id)
    renaming = view.language(symbol.source).capability(Renaming)
    rewrite = renaming.plan(view, symbol, new_name, checked=candidate.checked)
    candidate.rewrite(rewrite, only_respells=True)
    candidate.summaries.append(f"rename {symbol.name} → {new_name}")
    candidate.receipt |= {
        "symbolId": str(symbol.id),
        "oldName": symbol.name,
        "newName": new_name,
        "occurrenceCount": sum(map(len, rewrite.splices.values())),
    }
