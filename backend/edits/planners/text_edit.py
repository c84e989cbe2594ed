"""Planning what the person asks for as a text from their editor."""

import hashlib
import re
from dataclasses import dataclass

from pando.backend.edits.apply.whole_files import apply_text_changes, note_intent
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.entry_names import require_writable
from pando.backend.edits.planners.insert import plan_insert
from pando.backend.edits.planners.site import site_of
from pando.backend.edits.planners.try_placements import refuse_syntax_errors
from pando.backend.edits.planners.write_entry import replace_values
from pando.backend.languages.registry import why_opaque
from pando.backend.model.limits import MAX_VALUE_BYTES, MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.syntax import Node
from pando.backend.workspace.declaration_extent import comment_finder, declaration_of
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View


@dataclass(frozen=True)
class EditedText:
    """A file, or a node with its comments and its indentation, as it goes to an editor."""

    entry: Entry
    content: bytes
    start: int
    end: int
    node: Node | None = None

    @staticmethod
    def of(view: View, document_id: int, node_id: int | None) -> "EditedText":
        if node_id is None:
            entry = view.entry(document_id)
            if entry.kind != "file":
                raise invalid(f"{entry.path} is a {entry.kind}, which has no text to edit.", "Choose a file.")
            if entry.size > MAX_VALUE_BYTES:
                message = f"{entry.path} is larger than {MAX_VALUE_BYTES // MIB} MiB."
                raise Refusal("limit-exceeded", message, "Edit it in the sibling folder.")
            return EditedText(entry, view.content(entry), 0, entry.size)
        node = view.node(node_id)
        source, start = node.source, comment_finder(view.language(node.source))(node)
        line_start = source.line_starts.item(source.line_of(start) - 1)
        start = start if source.text[line_start:start].strip() else line_start
        return EditedText(view.entry_of(source), source.text, start, node.end, node)

    @property
    def text(self) -> bytes:
        """Editors end the last line, so a node comes with a line end, which `replaced_with` takes off again."""
        return self.content[self.start : self.end] + (self._line_end if self.node else b"")

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text).hexdigest()

    @property
    def first_line(self) -> int:
        return self.node.source.line_of(self.start) if self.node else 1

    @property
    def _line_end(self) -> bytes:
        return b"\r\n" if self.content.count(b"\r\n") * 2 > self.content.count(b"\n") else b"\n"

    def replaced_with(self, text: bytes) -> bytes:
        if self.node:
            text = text.rstrip(b"\r\n")
            if self.content.count(b"\r\n") == self.content.count(b"\n"):
                text = re.sub(rb"\r?\n", self._line_end, text)
        return self.content[: self.start] + text + self.content[self.end :]


def plan_text(
    candidate: Candidate, document_id: int, node_id: int | None, text: bytes, read_digest: str | None
) -> None:
    """Nodes keep their IDs by tree matching. Text that is no longer as it was read is not overwritten."""
    before = candidate.view
    edited = EditedText.of(before, document_id, node_id)
    entry, node = edited.entry, edited.node
    declaration = node and declaration_of(before.language(node.source), node)
    name = declaration.name if declaration else node.preview if node else entry.path
    if read_digest not in (None, edited.digest):
        message = f"{name} was changed while you edited it."
        raise Refusal("changed-meanwhile", message, "Your text would undo that change.")
    require_writable(entry.path)
    if node and not text.strip():
        plan_insert(candidate, node, "replace", "")
        return
    content = edited.replaced_with(text)
    if not entry.language:
        replace_values(candidate, {entry: content})
    elif reason := why_opaque(content):
        raise invalid(f"{entry.path} could no longer be managed. {reason}", "Change the text.")
    else:
        apply_text_changes(candidate, [Draft(entry.path, "file", entry.mode, content)])
        _refuse_bad_syntax(candidate.view, before, entry)
        note_intent(candidate, before)
        candidate.edited_as_text[entry.document_id] = False
    candidate.summaries.append(f"{site_of(before, node)}: edit {name}" if node and not declaration else f"edit {name}")


def _refuse_bad_syntax(view: View, before: View, entry: Entry) -> None:
    try:
        refuse_syntax_errors(view, view.source(view.entry(entry.document_id)), before.source(entry))
    except Refusal as refusal:
        # A language without structural edits has only the check to judge its syntax.
        if refusal.code != "incomplete-coverage":
            raise
