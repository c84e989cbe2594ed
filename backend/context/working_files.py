"""The head with the sibling's drafts laid over it."""

from pathlib import Path, PurePosixPath

from pando.backend.model.content import decode_text, is_binary
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.manifest import Entry, Manifest
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.sibling_marks import read_sibling_name
from pando.backend.workspace.view import View, WorkspaceReader
from pando.backend.workspace.workspace import Workspace

_BOM = b"\xef\xbb\xbf"


def working_view(workspace: Workspace) -> View:
    """Only for reading text: a draft is an unmanaged entry whose IDs are negative, the newest draft's highest."""
    service = workspace.service(Drafts)
    drafts, head = service.read(), workspace.view()
    if not drafts:
        return head
    times = service.layer.written_at([draft.path for draft in drafts]) if service.layer else {}
    entries, contents = dict(head.manifest.by_path), {}
    for number, draft in enumerate(sorted(drafts, key=lambda draft: -times.get(draft.path, 0)), 1):
        entries.pop(draft.path, None)
        if draft.kind:
            ids = DocumentId(-number), VersionId(-number)
            entries[draft.path] = Entry(*ids, draft.path, draft.kind, draft.mode, len(draft.content))
            contents[ids[1]] = draft.content
    manifest = Manifest({entry.document_id: entry for entry in entries.values()})
    return View(workspace, head.snapshot_id, manifest, head.generation, committed=False, unstored=contents)


def is_draft(entry: Entry) -> bool:
    return entry.version_id < 0


def from_the_top(workspace: WorkspaceReader, path: str) -> PurePosixPath:
    """It stays absolute only if it is in neither the checkout nor a fork's folder."""
    checkout, given = workspace.locations.checkout, PurePosixPath(path)
    folders = (given, *given.parents) if given.is_absolute() else ()
    roots = [each for each in folders if checkout in (each, *(read_sibling_name(Path(each)) or ()))]
    return given.relative_to(roots[0]) if roots else given


def find_entry(view: View, path: str, field_name: str) -> Entry | None:
    """What a path leads to, through any links; None for the project's own folder."""
    relative = from_the_top(view.workspace, path)
    resolved = None if relative.is_absolute() else view.manifest.resolve(str(relative), view.content)
    if resolved is None:
        message = f"{field_name} {clip(path, 200)!r} does not lead to anything inside the workspace."
        raise Refusal("invalid-request", message, "Give a path from the project's folder, such as src/main.ts.")
    if resolved and resolved not in view.manifest.by_path:
        hint = "View a folder to list its files. Ignored files and dependencies are read with shell."
        raise Refusal("not-found", f"{field_name} {clip(path, 200)!r} is not in the workspace.", hint)
    return view.manifest.by_path.get(resolved)


def plain_text(view: View, entry: Entry) -> bytes | None:
    return as_plain_text(view.content(entry), is_source=bool(entry.language))


def as_plain_text(content: bytes, *, is_source: bool = False) -> bytes | None:
    """As UTF-8 without a BOM, with LF ending each line. None if it is binary, which source never is."""
    if not is_source:
        if is_binary(content):
            return None
        content = content if content.isascii() else decode_text(content).encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return content.removeprefix(_BOM)
