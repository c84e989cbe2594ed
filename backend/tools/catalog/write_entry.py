"""The write-entry tool."""

from typing import Literal

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners import write_entry
from pando.backend.edits.planners.entry_names import destination
from pando.backend.model.ids import parse_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import invalid
from pando.backend.model.requests import EntryName, FolderId, Id, Mode
from pando.backend.tools.forms import require_form
from pando.backend.tools.mutation import MutationRequest, atomic_mutation
from pando.backend.tools.values import from_base64, from_text

GUIDE = """
Creates, replaces or deletes one entry, in one snapshot. It writes no source code: use `insert` with `createNewFile`.
A change to `tsconfig.json`, `package.json` or imported JSON is checked like code, and refused if it adds an error.
The receipt gives the entry's `documentId`, `path` and new `documentVersionId`.

**Create** (the default `action`) needs `parentDirectoryId`, `name` and `kind`. It never overwrites.

```json
{"parentDirectoryId": "root", "name": "todo.txt", "kind": "file", "text": "Write the changelog.\\n"}
```

| `kind` | Takes | `mode` |
|---|---|---|
| `file` | `text` or canonical `contentBase64`, up to 16 MiB; neither makes it empty | `0644`; no set-ID bits |
| `directory` | nothing | `0755` |
| `symlink` | `targetBase64`: a relative path of 1 to 1023 bytes | always `0777` |
| `hardlink` | `targetDocumentId`: a regular file that is not source | its target's |

`name` is one name of at most 255 bytes, never a path. Refused are `.`, `..`, `.git`, `.pando` and `node_modules`, and a
name that differs from a neighbour's only in case or Unicode form. A change after which any link would newly lead out
of the project, or in a circle, is refused as `link-escapes`.

**Replace** gives a regular file new `text` or `contentBase64`. It keeps its ID and mode, and its hard links change with
it. If `expectedDocumentVersionId` is not the current version, the refusal is `stale`.

```json
{"action": "replace", "documentId": "<document notes.txt>", "expectedDocumentVersionId": "<version notes.txt>",
 "text": "Ship on Monday.\\n"}
```

**Delete** removes a file, a link or an empty directory. A source file can go once nothing imports or uses it.

```json
{"action": "delete", "documentId": "<document notes.txt>", "expectedDocumentVersionId": "<version notes.txt>"}
```
"""

_CONTENT = ("text", "contentBase64")
_EXISTING = ("documentId", "expectedDocumentVersionId")


class WriteEntryRequest(MutationRequest, frozen=True):
    action: Literal["create", "replace", "delete"] = "create"
    parent_directory_id: FolderId | None = None
    name: EntryName | None = None
    kind: Literal["file", "directory", "symlink", "hardlink"] | None = None
    text: str | None = None
    content_base64: str | None = None
    target_base64: str | None = None
    target_document_id: Id | None = None
    mode: Mode | None = None
    document_id: Id | None = None
    expected_document_version_id: Id | None = None

    def __post_init__(self) -> None:
        required, optional = {
            "create": (("parentDirectoryId", "name", "kind"), (*_CONTENT, "targetBase64", "targetDocumentId", "mode")),
            "replace": (_EXISTING, _CONTENT),
            "delete": (_EXISTING, ()),
        }[self.action]
        require_form(self, f"`action` {self.action}", required, [*optional, "expectedSnapshotId"])
        if self.action == "replace" and (self.text is None) == (self.content_base64 is None):
            raise ValueError("`action` replace needs exactly one of `text` and `contentBase64`")


@atomic_mutation(
    "write-entry",
    "Create, replace or delete a non-code file, a directory or a link.",
    "entry",
    guide=GUIDE,
    destructive=True,
)
def _plan(candidate: Candidate, request: WriteEntryRequest) -> None:
    if request.document_id and request.expected_document_version_id:
        ids = parse_id(request.document_id), parse_id(request.expected_document_version_id)
        entry = write_entry.expected_entry(candidate.view, *ids)
        if request.action == "delete":
            write_entry.delete_entry(candidate, entry)
        else:
            if not entry.language and entry.kind == "file":
                write_entry.refuse_source_name(entry.path)
            (entry,) = write_entry.replace_values(candidate, {entry: _content(request)})
    else:
        entry = _create(candidate, request)
    candidate.summaries.append(f"{request.action} {entry.path}")
    candidate.receipt |= write_entry.written_item(entry)
    if request.action == "delete":
        del candidate.receipt["documentVersionId"]


def _create(candidate: Candidate, request: WriteEntryRequest) -> Entry:
    assert request.parent_directory_id and request.name
    _check_kind(request)
    path = destination(candidate.view, request.parent_directory_id, request.name)
    mode = int(request.mode, 8) if request.mode else None
    if request.target_document_id:
        return write_entry.create_hardlink(candidate, path, mode, parse_id(request.target_document_id))
    if request.target_base64 is not None:
        return write_entry.create_symlink(candidate, path, mode, from_base64(request.target_base64, "targetBase64"))
    if request.kind == "directory":
        return write_entry.create_directory(candidate, path, mode)
    return write_entry.create_file(candidate, path, mode, _content(request))


def _check_kind(request: WriteEntryRequest) -> None:
    """The schema lets any kind carry any of these fields, but each has a meaning for one kind alone."""
    hint = "A file takes text or contentBase64, a symlink targetBase64, a hardlink targetDocumentId."
    for field_name, value, kind in (
        ("text", request.text, "file"),
        ("contentBase64", request.content_base64, "file"),
        ("targetBase64", request.target_base64, "symlink"),
        ("targetDocumentId", request.target_document_id, "hardlink"),
    ):
        if value is not None and kind != request.kind:
            raise invalid(f"{field_name} does not apply to a {request.kind}.", hint)
        if value is None and kind == request.kind != "file":
            raise invalid(f"A {kind} needs {field_name}.", hint)
    if request.text is not None and request.content_base64 is not None:
        raise invalid("Both text and contentBase64 are given.", hint)


def _content(request: WriteEntryRequest) -> bytes:
    if request.content_base64 is not None:
        return from_base64(request.content_base64, "contentBase64")
    return from_text(request.text or "")
