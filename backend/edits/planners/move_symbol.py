"""Planning the move of a top-level symbol to another file."""

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.ignored_source import refuse_ignored_users
from pando.backend.languages.capabilities.move_symbol import SymbolMoving
from pando.backend.model.refusal import EditWarning, Refusal, invalid
from pando.backend.model.text import counted, printable
from pando.backend.workspace.index.symbols import require_symbol


def plan_move_symbol(candidate: Candidate, symbol_id: int, target_document_id: int) -> None:
    before = candidate.view
    symbol = require_symbol(before, symbol_id)
    entry = before.entry(target_document_id, "targetDocumentId")
    if not entry.language or before.workspace.languages[entry.language] is not before.language(symbol.source):
        message = f"{entry.path} is not a managed source file in the language of {symbol.source.path}."
        raise invalid(message, "Choose a source file of that language.")
    if entry.document_id == symbol.source.document_id:
        raise invalid(f"`{symbol.name}` is already in {entry.path}.", "Choose another file.")

    mover = before.language(symbol.source).capability(SymbolMoving)
    move = mover.plan(before, symbol, before.source(entry))
    _require_none(candidate, symbol.name, list(move.obstacles))
    refuse_ignored_users(candidate, symbol, under_aliases=False)
    candidate.rewrite(move.rewrite)
    if candidate.checked:
        obstacles, warnings = mover.judge_loading(before, candidate.view, move)
        _require_none(candidate, symbol.name, obstacles)
        candidate.warnings += warnings

    candidate.summaries.append(f"move {symbol.name} → {entry.path}")
    candidate.receipt |= {
        "symbolId": str(symbol.id),
        "oldPath": printable(symbol.source.path),
        "path": printable(entry.path),
    }


def _require_none(candidate: Candidate, name: str, obstacles: list[EditWarning]) -> None:
    if obstacles and candidate.checked:
        hint = "Choose another file, or first move what it depends on. compilerCheck false moves it regardless."
        raise blocked_move(f"`{name}`", obstacles, hint)
    candidate.warnings += obstacles


def blocked_move(what: str, obstacles: list[EditWarning], hint: str) -> Refusal:
    first = obstacles[0]
    message = f"Moving {what} would break {counted(len(obstacles), 'place')}. {first.place}: {first.place.message}."
    return Refusal(first.code, message, hint, places=[obstacle.place for obstacle in obstacles])
