"""A file of the workspace, with line numbers."""

from pando.backend.context.numbering import check_offset, fitting, numbered, with_remainder
from pando.backend.context.working_files import find_entry, is_draft, plain_text, working_view
from pando.backend.model.limits import MAX_TEXT_REPLY_BYTES, MAX_VALUE_BYTES, MAX_VIEW_LINE_CHARACTERS, MIB
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip, printable
from pando.backend.program.workspace import Workspace


def view_file(workspace: Workspace, path: str, offset: int, limit: int) -> Json:
    view = working_view(workspace)
    entry = find_entry(view, path, "file_path")
    if entry is None or entry.kind != "file":
        raise Refusal("invalid-request", f"file_path {clip(path, 200)!r} is a folder.", "List it with read-entry.")
    if entry.size > MAX_VALUE_BYTES:
        message = f"{entry.path} is larger than {MAX_VALUE_BYTES // MIB} MiB."
        raise Refusal("limit-exceeded", message, "Read a range of its bytes with read-entry.")
    text = plain_text(view, entry)
    if text is None:
        raise Refusal("invalid-encoding", f"{entry.path} is a binary file.", "Read its bytes with read-entry.")
    lines = text.splitlines()
    check_offset(offset, lines)
    wanted = enumerate(lines[offset : offset + limit], offset)
    rows = fitting((numbered(index, _shortened(line.decode())) for index, line in wanted), MAX_TEXT_REPLY_BYTES)
    result = {"text": with_remainder(rows, offset + len(rows), len(lines)), "path": printable(entry.path)}
    if is_draft(entry):
        return result | {"draft": True}
    return result | {"documentId": str(entry.document_id), "snapshotId": str(view.snapshot_id)}


def _shortened(line: str) -> str:
    excess = len(line) - MAX_VIEW_LINE_CHARACTERS
    return line if excess <= 0 else f"{line[:MAX_VIEW_LINE_CHARACTERS]}… ({excess} more characters)"
