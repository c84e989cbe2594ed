"""Planning the move of a file, folder or link."""

import os
import posixpath
from dataclasses import replace

from pando.backend.edits.apply.carry_ids import carried_ids
from pando.backend.edits.apply.splices import splice
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.entry_names import destination, require_contained_links
from pando.backend.edits.planners.move_symbol import blocked_move
from pando.backend.edits.planners.moved_paths import leftover_mentions, retargeted_links, strayed_links
from pando.backend.languages.capabilities.move_file import EntryMoving, Repairs
from pando.backend.languages.interface import Unparsed
from pando.backend.languages.recognition import Recogniser, is_named_for
from pando.backend.model.limits import MAX_PATH_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import Relocation
from pando.backend.model.refusal import EditWarning, Place, Refusal, invalid
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Source
from pando.backend.model.text import printable
from pando.backend.workspace.view import View


def plan_move_entry(candidate: Candidate, document_id: int, parent_directory_id: str, name: str) -> None:
    before = candidate.view
    entry = before.entry(document_id)
    move = Relocation(entry.path, _destination(before, entry, parent_directory_id, name))
    moved = [each for each in before.manifest if move.takes(each.path)]
    if any(len(os.fsencode(move.of(each.path))) > MAX_PATH_BYTES for each in moved):
        message = f"A path in {move.new} would be longer than {MAX_PATH_BYTES} bytes."
        raise Refusal("limit-exceeded", message, "Use a shorter name, or a folder nearer the root.")
    movers, obstacles = _movers(before, moved)

    candidate.write(dict(_relocated(candidate, each, move.of(each.path)) for each in moved))
    links = retargeted_links(before, move)
    _apply(candidate, Repairs(contents=links))
    require_contained_links(before, candidate.view)
    if strayed := strayed_links(before, candidate.view, move):
        raise blocked_move(move.old, strayed, "Remove or retarget the listed links first.")
    count = len(links)
    for mover in movers:
        settings = _apply(candidate, mover.repair_settings(before, move))
        references = _apply(candidate, mover.repair_references(before, candidate.view, move))
        obstacles += [*settings.obstacles, *references.obstacles]
        count += settings.count + references.count
        if candidate.checked and not obstacles:
            obstacles, warnings = mover.judge_loading(before, candidate.view, move)
            candidate.warnings += warnings
    if obstacles and candidate.checked:
        hint = "Choose another destination or change the listed places first. With compilerCheck false they only warn."
        raise blocked_move(move.old, obstacles, hint)

    candidate.warnings += [*obstacles, *leftover_mentions(candidate.view, move)]
    candidate.summaries.append(f"move {move.old} → {move.new}")
    candidate.receipt |= {
        "documentId": str(entry.document_id),
        "oldPath": printable(move.old),
        "path": printable(move.new),
        "movedEntryCount": len(moved),
        "updatedReferenceCount": count,
    }


def _destination(view: View, entry: Entry, parent_directory_id: str, name: str) -> str:
    path = destination(view, parent_directory_id, name, moving=entry)
    if path.startswith(f"{entry.path}/"):
        raise invalid(f"{entry.path} cannot move into itself.", "Choose a folder outside it.")
    if path == entry.path:
        raise invalid(f"{path} is already there.", "Give another folder or another name.")
    return path


def _movers(view: View, moved: list[Entry]) -> tuple[list[EntryMoving], list[EditWarning]]:
    """A language that cannot follow a move stands in the way only of the move of its own files."""
    languages = view.workspace.languages
    movers, obstacles = [], []
    for language in languages.used_in(view.manifest):
        try:
            movers.append(language.capability(EntryMoving))
        except Refusal as refusal:
            own = [entry for entry in moved if entry.language and languages[entry.language] is language]
            obstacles += [EditWarning(refusal.code, Place(entry.path, 1, refusal.message.rstrip("."))) for entry in own]
    return movers, obstacles


def _relocated(candidate: Candidate, old: Entry, path: str) -> tuple[Entry, Source | bytes | None]:
    """Another suffix can mean another grammar, and so calls for a version with a tree of its own."""
    view, new = candidate.view, replace(old, path=path)
    if old.kind != "file" or posixpath.splitext(old.path)[1] == posixpath.splitext(path)[1]:
        return new, None
    content = view.content(old)
    language, reason = Recogniser(view.manifest.by_path).recognise(path, content, old.language)
    if not (language or reason or is_named_for(old.path, old.language)):
        language = old.language
    new = replace(new, language=language, opaque_reason=reason)
    if new.language is None:
        return (candidate.revise(new, new.size), content) if old.language else (new, None)
    table = candidate.parse([Unparsed(path, new.language, content)])[0]
    languages, ids = view.workspace.languages, table.ids
    if old.language and languages[old.language] is languages[new.language]:
        try:
            ids = carried_ids(splice(view.source(old), ()), table, Rewrite())
        except Refusal as refusal:
            message = f"As {new.name} the same text is other code: {refusal.places[0].message} at {refusal.places[0]}."
            hint = "Keep the suffix, or first rewrite that code in a form that both grammars read alike."
            raise Refusal(refusal.code, message, hint, places=refusal.places) from refusal
    source = Source(old.document_id, path, new.language, content, candidate.with_ids(table, ids))
    return candidate.revise(new, new.size), source


def _apply(candidate: Candidate, repairs: Repairs) -> Repairs:
    if repairs.contents:
        candidate.rewrite(Rewrite(contents=repairs.contents))
    if repairs.splices:
        candidate.rewrite(Rewrite(repairs.splices, same_shape=True))
    if repairs.rewrite:
        candidate.rewrite(repairs.rewrite)
    candidate.repointed |= repairs.repointed
    candidate.warnings += repairs.warnings
    return repairs
