"""The person's tool for staging files, and the tool behind the `extract` command."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from pando.backend.attachments.extract.child import require_small
from pando.backend.attachments.staged_files import Stage
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.staged import Extracted, StagedFile, StagedFiles
from pando.backend.model.requests import Request
from pando.backend.model.text import clip, printable
from pando.backend.tools.tool import Call, tool

_Name = Annotated[str, Meta(min_length=1, max_length=4096)]


class StageRequest(Request, frozen=True):
    """An empty request only lists. A relative `path` is in the checkout."""

    path: _Name | None = None
    name: _Name | None = None
    remove: _Name | None = None

    def __post_init__(self) -> None:
        if (self.path and self.remove) or (self.name and not self.path):
            raise ValueError("Give `path`, perhaps with `name`, or `remove`")


class ExtractRequest(Request, frozen=True):
    """`name` is a staged file's name or ID, or a document's ID, unless `content` comes with it in base64.

    The host opens no path that a job names, since it sees more than a job may.
    """

    name: _Name
    content: bytes | None = None
    as_text: bool = False


@tool("stage", "Hand a file to agents, take one back, or list them.", audience="person")
def _stage(call: Call, request: StageRequest) -> StagedFile | StagedFiles:
    stage = call.workspace.service(Stage)
    if request.path:
        source = call.workspace.locations.checkout / os.path.expanduser(request.path)
        return stage.add(source, request.name or printable(Path(request.path).name))
    return stage.remove(request.remove) if request.remove else StagedFiles(stage.files())


@tool("extract", "Read a document, and say where its text is kept.", audience="commands")
def _extract(call: Call, request: ExtractRequest) -> Extracted:
    stage, how = call.workspace.service(Stage), (request.as_text, call.cancelled.is_set)
    if request.content is not None:
        return stage.extract_other(request.name, request.content, *how)
    if staged := stage.find(request.name):
        return stage.extract_staged(staged, *how)
    head = call.workspace.view()
    entry = next((file for file in head.manifest if str(file.document_id) == request.name), None)
    if entry is None or entry.kind != "file":
        names = clip(", ".join(file.name for file in stage.files()), 600)
        hint = f"The staged files are {names}." if names else "The person stages a file with `pando stage FILE`."
        raise Refusal("not-found", f"{clip(request.name, 200)} is no file, and no file's ID.", hint)
    require_small(entry.path, entry.size)
    return stage.extract_other(printable(entry.path), head.content(entry), *how)
