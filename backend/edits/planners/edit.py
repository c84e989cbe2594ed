"""Planning changes that are given as text, by path: replacements, whole files and deletions.

    src/a.ts    "return total;"  ->  "const tax = 2;\\n  return total + tax;"

Steps apply in order to each file's text, and then all files are matched with their old trees at once. So code that one
step takes out and another puts in keeps its IDs, even in another file.

What the new text means is intended. Every name in it may stand for something else than before, while a name elsewhere
that would is refused by the check.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pando.backend.edits.apply.text_buffer import TextBuffer
from pando.backend.edits.apply.whole_files import apply_text_changes, note_intent
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.entry_names import require_contained_links, require_new_paths, require_writable
from pando.backend.edits.planners.nearest_text import nearest_places
from pando.backend.edits.planners.try_placements import refuse_syntax_errors, structuring_of
from pando.backend.model.limits import MAX_VALUE_BYTES, MIB, PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place, Refusal, invalid
from pando.backend.model.text import clip, first_and_more, line_excerpt, printable
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View

_FILE_MODE = 0o644


@dataclass(frozen=True)
class TextStep:
    """Without `old`, `new` is the whole file. Without either, the file is deleted. `path` is from the project's top."""

    path: str
    old: str | None = None
    new: str | None = None
    replace_all: bool = False


class StepsFailed(Refusal):
    """It is the first failure. `failed` are the indexes of all steps that could not be applied to the text."""

    def __init__(self, first: Refusal, failed: list[int]) -> None:
        super().__init__(first.code, first.message, first.hint, places=first.places, details=first.details)
        self.failed = failed


def plan_edit(candidate: Candidate, steps: Sequence[TextStep]) -> None:
    before = candidate.view
    files = _Files(before)
    failures = {}
    for index, step in enumerate(steps):
        try:
            files.apply(step)
        except Refusal as refusal:
            failures[index] = refusal
    if failures:
        raise StepsFailed(next(iter(failures.values())), list(failures))
    drafts = files.drafts()
    added = [draft.path for draft in drafts if not draft.deleted and draft.path not in before.manifest.by_path]
    require_new_paths(before, added, without={draft.path for draft in drafts if draft.deleted})
    apply_text_changes(candidate, drafts)
    after = candidate.view
    if any(draft.deleted for draft in drafts):
        require_contained_links(before, after)
    node_changes = note_intent(candidate, before)
    candidate.moved.update(node_changes.reparented())
    for path, buffer in files.buffers.items():
        if old := before.manifest.by_path.get(path):
            candidate.edited_as_text[old.document_id] = path in files.overwritten
        if buffer and (entry := after.manifest.by_path[path]).language:
            _note_written(candidate, before, entry, buffer)
    named = first_and_more([draft.path for draft in drafts])
    verb = "create" if len(added) == len(drafts) else "delete" if all(each.deleted for each in drafts) else "edit"
    candidate.summaries.append(f"{verb} {named}")


def _note_written(candidate: Candidate, before: View, entry: Entry, buffer: TextBuffer) -> None:
    view = candidate.view
    source = view.source(entry)
    table = source.table
    for start, end in buffer.written_in_content():
        first, last = table.token_starts.searchsorted([start, end])
        candidate.repointed.update(table.ids[table.tokens[first:last]].tolist())
    if candidate.checked and structuring_of(view, source).opts_out_of_checks(source):
        old = before.manifest.entries.get(entry.document_id)
        refuse_syntax_errors(view, source, before.source(old) if old and old.language else None)


class _Files:
    """By path, the text of each file that a step has touched, or None for one that is deleted."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.buffers: dict[str, TextBuffer | None] = {}
        self.overwritten: set[str] = set()

    def apply(self, step: TextStep) -> None:
        path = self._resolved(step.path, follows_link=step.new is not None)
        if step.new is None:
            self._delete(path)
        elif step.old is None:
            buffer = self._open(path) or TextBuffer(path, b"", is_source=False)
            buffer.overwrite(step.new)
            self.buffers[path] = buffer
            self.overwritten.add(path)
        else:
            self._replace(path, step.old, step.new, step.replace_all)

    def drafts(self) -> list[Draft]:
        drafts = []
        for path, buffer in self.buffers.items():
            entry = self._view.manifest.by_path.get(path)
            if buffer:
                mode = entry.mode if entry and entry.kind == "file" else _FILE_MODE
                drafts.append(Draft(path, "file", mode, buffer.content()))
                _require_small(path, len(drafts[-1].content))
            elif entry:
                drafts.append(Draft(path))
        return drafts

    def _resolved(self, given: str, *, follows_link: bool) -> str:
        folder, _, name = given.rpartition("/")
        is_kept = not follows_link and name not in ("", ".", "..")
        path = self._view.manifest.resolve(folder if is_kept else given, self._view.content)
        if given.startswith("/") or path is None or not (path or is_kept):
            message = f"file_path {clip(given, 200)!r} does not lead to a file inside the project."
            raise invalid(message, "Give a path from the project's folder, such as src/main.ts.")
        path = f"{path}/{name}".removeprefix("/") if is_kept else path
        require_writable(path)
        return path

    def _open(self, path: str) -> TextBuffer | None:
        entry = self._view.manifest.by_path.get(path)
        if path in self.buffers or entry is None:
            return self.buffers.get(path)
        if entry.kind != "file":
            raise invalid(f"{printable(path)} is a folder.", "Name a file.")
        _require_small(path, entry.size)
        return TextBuffer(path, self._view.content(entry), is_source=bool(entry.language))

    def _replace(self, path: str, old: str, new: str, replace_all: bool) -> None:
        buffer = self._open(path)
        if buffer is None:
            raise _missing(path)
        if buffer.is_binary:
            message = f"{printable(path)} is a binary file."
            raise Refusal("invalid-encoding", message, "Replace its bytes with replace-opaque-values.")
        spans = buffer.find(old)
        if not spans:
            places = nearest_places(path, buffer.text.decode(), old)
            hint = "Copy the text exactly, without line numbers." + (" `places` has the nearest." if places else "")
            raise Refusal("not-found", f"old_string is not in {printable(path)}.", hint, places=places)
        if len(spans) > 1 and not replace_all:
            places = [_place_of(buffer, start) for start, _ in spans[:PAGE_SIZE]]
            hint = "Quote more of the text around the one that you mean, or set replace_all."
            raise Refusal("ambiguous", f"old_string is in {printable(path)} {len(spans)} times.", hint, places=places)
        _require_small(path, len(buffer.text) + len(spans) * (len(new) - len(old)))
        buffer.replace(spans, new)
        self.buffers[path] = buffer

    def _delete(self, path: str) -> None:
        by_path = self._view.manifest.by_path
        if not self.buffers.get(path, path in by_path):
            raise _missing(path)
        inside = (each for each in (*by_path, *self.buffers) if each.startswith(f"{path}/"))
        if any(self.buffers.get(each, True) for each in inside):
            raise Refusal("not-empty", f"{printable(path)} is not empty.", "Delete what it holds first, in one batch.")
        self.buffers[path] = None
        self.overwritten.add(path)


def _place_of(buffer: TextBuffer, offset: int) -> Place:
    line_start = max(buffer.text.rfind(end, 0, offset) for end in (b"\n", b"\r")) + 1
    return Place(buffer.path, buffer.line_at(offset), line_excerpt(buffer.text, line_start, offset))


def _missing(path: str) -> Refusal:
    hint = "To create it, send `content`. Ignored files and dependencies are changed with shell."
    return Refusal("not-found", f"{printable(clip(path, 200))} is not in the project.", hint)


def _require_small(path: str, size: int) -> None:
    if size > MAX_VALUE_BYTES:
        message = f"{printable(path)} would be larger than {MAX_VALUE_BYTES // MIB} MiB."
        raise Refusal("limit-exceeded", message, "Change it with shell.")
