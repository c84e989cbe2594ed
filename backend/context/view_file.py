"""A file of the workspace with line numbers, or what a folder holds."""

import contextlib
from pathlib import PurePosixPath

from pando.backend.context.folder_listing import folder_listing
from pando.backend.context.numbered_lines import check_offset, fitting, numbered, with_remainder
from pando.backend.context.working_files import (
    as_plain_text,
    find_entry,
    from_the_top,
    is_draft,
    plain_text,
    working_view,
)
from pando.backend.model.content import split_lines
from pando.backend.model.limits import MAX_TEXT_REPLY_BYTES, MAX_VALUE_BYTES, MAX_VIEW_LINE_CHARACTERS, MIB
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip, printable
from pando.backend.sibling.dot_pando import DotPando
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.sibling_marks import DOT_PANDO
from pando.backend.workspace.workspace import Workspace


def view_file(workspace: Workspace, path: str, offset: int, limit: int) -> Json:
    relative = from_the_top(workspace, path)
    if relative.parts[:1] == (DOT_PANDO,):
        text = _dot_pando_text(workspace, relative)
        return {"text": _page(text, offset, limit), "path": printable(str(relative))}
    view = working_view(workspace)
    entry = find_entry(view, path, "file_path")
    if entry is None or entry.kind != "file":
        folder = entry.path if entry else ""
        rows = folder_listing(view.manifest, folder)
        check_offset(offset, rows)
        shown = fitting(rows[offset : offset + limit], MAX_TEXT_REPLY_BYTES)
        return {"text": with_remainder(shown, offset + len(shown), len(rows)), "path": printable(folder or ".")}
    _require_small(entry.path, entry.size, "Read a range of its bytes with read-entry.")
    if (plain := plain_text(view, entry)) is None:
        raise Refusal("invalid-encoding", f"{entry.path} is a binary file.", "Read its bytes with read-entry.")
    result = {"text": _page(plain, offset, limit), "path": printable(entry.path)}
    if is_draft(entry):
        return result | {"draft": True}
    return result | {"documentId": str(entry.document_id), "snapshotId": str(view.snapshot_id)}


def _dot_pando_text(workspace: Workspace, path: PurePosixPath) -> bytes:
    """No link is followed, since a job may have planted it."""
    tree, inside, shown = (
        Tree(workspace.service(DotPando).root),
        "/".join(path.parts[1:]),
        clip(printable(str(path)), 200),
    )
    found = Draft(inside)
    with contextlib.suppress(OSError, ValueError):
        if status := tree.status(inside):
            _require_small(shown, status.st_size, "Read a part of it with shell.")
            found = tree.read(inside)
    if found.kind != "file":
        raise Refusal("not-found", f"There is no file at {shown}.", f"List them with shell: find {DOT_PANDO}/ -type f")
    if (text := as_plain_text(found.content)) is None:
        raise Refusal("invalid-encoding", f"{shown} is a binary file.", "In shell, `extract` reads documents.")
    return text


def _require_small(path: str, size: int, hint: str) -> None:
    if size > MAX_VALUE_BYTES:
        raise Refusal("limit-exceeded", f"{path} is larger than {MAX_VALUE_BYTES // MIB} MiB.", hint)


def _page(text: bytes, offset: int, limit: int) -> str:
    lines = split_lines(text)
    check_offset(offset, lines)
    wanted = enumerate(lines[offset : offset + limit], offset)
    rows = fitting(
        (numbered(index, _shortened(line.decode().removesuffix("\n"))) for index, line in wanted), MAX_TEXT_REPLY_BYTES
    )
    return with_remainder(rows, offset + len(rows), len(lines))


def _shortened(line: str) -> str:
    excess = len(line) - MAX_VIEW_LINE_CHARACTERS
    return line if excess <= 0 else f"{line[:MAX_VIEW_LINE_CHARACTERS]}… ({excess} more characters)"
