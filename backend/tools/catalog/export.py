"""Writing a snapshot to a folder. It writes outside the workspace, so it is the person's alone."""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import invalid
from pando.backend.model.replies.history import Exported
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.model.text import printable
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.export import export


class ExportRequest(Request, frozen=True):
    """`folder` is absolute and percent-encoded, since a path need not be text."""

    folder: str
    snapshot_id: Id | None = None
    skip_damaged: bool = False


@tool("export", "Write a snapshot's files into a new folder.", audience="person")
def _export(call: Call, request: ExportRequest) -> Exported:
    folder = os.fsdecode(unquote_to_bytes(request.folder))
    if not folder.startswith("/") or "\0" in folder:
        raise invalid("folder is not an absolute path.", "Give the whole path.")
    view = call.workspace.view(optional_id(request.snapshot_id))
    skipped = export(view, Path(folder), skip_damaged=request.skip_damaged)
    written = sum(entry.kind != "directory" for entry in view.manifest) - len(skipped)
    return Exported(str(view.snapshot_id), written, len(skipped), [printable(path) for path in skipped[:PAGE_SIZE]])
