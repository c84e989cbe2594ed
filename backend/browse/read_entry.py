"""A file's bytes, a link's target or a folder's children, a page at a time. Nothing here needs a compiler."""

import base64
import bisect
from typing import Literal

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.text import printable
from pando.backend.workspace.view import View

Encoding = Literal["auto", "utf8", "base64"]


def describe_entry(view: View, entry: Entry) -> Json:
    wire: Json = {
        "documentId": str(entry.document_id),
        "documentVersionId": str(entry.version_id),
        "name": printable(entry.name),
        "path": printable(entry.path),
        "kind": entry.kind,
        "language": entry.language,
        "byteLength": entry.size,
        "mode": f"{entry.mode:04o}",
    }
    if entry.language and (root := view.workspace.store.documents.root_node_id(entry.version_id)):
        wire["rootNodeId"] = str(root)
    if entry.opaque_reason:
        wire["opaqueReason"] = entry.opaque_reason
    return wire


def read_children(view: View, folder: str, after_document_id: int | None, limit: int) -> Json:
    """In the order of their names."""
    children = view.manifest.children.get(folder, ())
    first = 0
    if after_document_id is not None:
        after = view.entry(after_document_id, "afterDocumentId")
        if after.folder != folder:
            message = f"afterDocumentId {after_document_id} is {after.path}, which is not in this directory."
            raise invalid(message, "Send the nextRequest of the page before, unchanged.")
        first = bisect.bisect_right(children, after.path, key=lambda entry: entry.path)
    page = [describe_entry(view, entry) for entry in children[first : first + limit]]
    return {"children": page, "childCount": len(children), "exhausted": first + limit >= len(children)}


def read_bytes(view: View, entry: Entry, offset: int, length: int, encoding: Encoding) -> Json:
    content = view.content(entry)
    if offset > len(content):
        message = f"offset is past the end of {entry.path}, which has {len(content)} bytes."
        raise invalid(message, f"Give an offset from 0 to {len(content)}.")
    part = content[offset : offset + length]
    page: Json = {"offset": offset, **_encoded(part, offset, encoding), "exhausted": offset + length >= len(content)}
    if entry.link_group:
        twins = [each.path for each in view.manifest.link_groups[entry.link_group][: PAGE_SIZE + 1] if each != entry]
        page["hardLinks"] = [printable(path) for path in twins[:PAGE_SIZE]]
    return page


def _encoded(part: bytes, offset: int, encoding: Encoding) -> Json:
    if encoding != "base64":
        try:
            return {"text": part.decode()}
        except UnicodeDecodeError as error:
            if encoding == "utf8":
                stop = f"maxBytes {error.start} to stop before it, or " if error.start else ""
                raise Refusal(
                    "invalid-encoding",
                    f'encoding is "utf8", but the character at byte {offset + error.start} is split or invalid.',
                    f'Use {stop}encoding "base64", or another range.',
                ) from error
    return {"contentBase64": base64.b64encode(part).decode()}
