"""The read-entry tool."""

from typing import Annotated

import msgspec
from msgspec import Meta

from pando.backend.browse.read_entry import Encoding, describe_entry, read_bytes, read_children
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import DEFAULT_READ_BYTES, MAX_ENTRY_READ_BYTES, PAGE_SIZE
from pando.backend.model.refusal import Json, invalid
from pando.backend.model.requests import Count, FolderId, Id, Request, optional_id
from pando.backend.tools.tool import Call, tool

GUIDE = """
Reads any entry of a snapshot by `documentId`, source or not. It needs no compiler. The reply describes the entry
(`path`, `kind`, `mode`, `byteLength`, `documentVersionId`), and has `opaqueReason` for source that cannot be edited by
node. Send `nextRequest` unchanged until `exhausted` is true: it pins the snapshot. `snapshotId` defaults to the head.

A **directory**, or `"root"`, gives `children` by name, at most `limit` (20) after `afterDocumentId`.

```json
{"documentId": "root", "limit": 10}
```

A **file** gives `maxBytes` bytes (16384; at most 1 MiB) from the byte `offset`, and its other `hardLinks`.
A **symlink** gives the bytes of its target in the same way, and is never followed.

```json
{"documentId": "<document notes.txt>", "offset": 5, "maxBytes": 100}
```

| `encoding` | Gives |
|---|---|
| `auto` | `text` if the range is whole, valid UTF-8; otherwise `contentBase64` |
| `utf8` | `text`, or the refusal `invalid-encoding` if a character is split or invalid |
| `base64` | `contentBase64` |
"""


class ReadEntryRequest(Request, frozen=True):
    document_id: FolderId
    snapshot_id: Id | None = None
    offset: Count = 0
    max_bytes: Annotated[int, Meta(ge=1, le=MAX_ENTRY_READ_BYTES)] = DEFAULT_READ_BYTES
    encoding: Encoding = "auto"
    limit: Annotated[int, Meta(ge=1, le=PAGE_SIZE)] | None = None
    after_document_id: Id | None = None


@tool(
    "read-entry",
    "Read a file's bytes, a directory's children or a symlink's target, by document ID.",
    read_only=True,
    guide=GUIDE,
)
def _read_entry(call: Call, request: ReadEntryRequest) -> Json:
    view = call.workspace.view(optional_id(request.snapshot_id))
    entry = None if request.document_id == "root" else view.entry(parse_id(request.document_id))
    given = msgspec.to_builtins(request)
    if entry and entry.kind != "directory":
        _refuse_any(given, ("limit", "afterDocumentId"), entry.kind, "Page its bytes with offset and maxBytes.")
        page = read_bytes(view, entry, request.offset, request.max_bytes, request.encoding)
        position: Json = {"offset": request.offset + request.max_bytes}
    else:
        _refuse_any(given, ("offset", "maxBytes", "encoding"), "directory", "Page it with limit and afterDocumentId.")
        after = optional_id(request.after_document_id)
        page = read_children(view, entry.path if entry else "", after, request.limit or PAGE_SIZE)
        position = {} if page["exhausted"] else {"afterDocumentId": page["children"][-1]["documentId"]}
    pinned = {"snapshotId": str(view.snapshot_id)}
    described = describe_entry(view, entry) if entry else {"documentId": "root", "path": "", "kind": "directory"}
    return pinned | described | page | ({} if page["exhausted"] else {"nextRequest": given | pinned | position})


def _refuse_any(given: Json, field_names: tuple[str, ...], kind: str, hint: str) -> None:
    if stray := next((name for name in field_names if name in given), None):
        raise invalid(f"{stray} does not apply: documentId {given['documentId']} is a {kind}.", hint)
