"""Planning a new source file."""

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.entry_names import destination
from pando.backend.edits.planners.structural_receipt import Effect
from pando.backend.edits.planners.try_placements import refuse_syntax_errors
from pando.backend.edits.planners.write_entry import create_file
from pando.backend.languages.recognition import Recogniser, is_named_for
from pando.backend.languages.registry import language_of
from pando.backend.model.refusal import invalid


def plan_new_file(
    candidate: Candidate, parent_directory_id: str, name: str, code: str, mode: int, language: str | None
) -> Effect:
    """The file holds exactly `code`."""
    path = destination(candidate.view, parent_directory_id, name)
    by_name = Recogniser(candidate.view.manifest.by_path).recognise(path, code.encode()).language or language_of(path)
    if not (language or by_name):
        hint = "Set `language` to have it managed as source all the same, or create it with edit."
        raise invalid(f"{name!r} is not named like a source file.", hint)
    if language and by_name and not is_named_for(path, language):
        raise invalid(f"{name!r} is in {by_name} by its name, not in {language}.", "Leave `language` out.")
    entry = create_file(candidate, path, mode, code.encode(), language or by_name)
    source = candidate.view.source(entry)
    refuse_syntax_errors(candidate.view, source)
    candidate.summaries.append(f"create {path}")
    return Effect("create-file", source.root.id, path, inserted=(source.root.id,))
