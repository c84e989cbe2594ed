"""The replace-opaque-values tool."""

from typing import Annotated

from msgspec import Meta

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.write_entry import expected_entry, replace_values, written_item
from pando.backend.model.ids import parse_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import invalid
from pando.backend.model.requests import Id, Request
from pando.backend.tools.mutation import MutationRequest, atomic_mutation
from pando.backend.tools.values import from_base64

GUIDE = """
Gives up to 16 files that are not managed source new content, in one snapshot: all of them or none. Use it for changes
that only work together, such as a `tsconfig.json` and the file that it extends.

```json
{"replacements": [{"documentId": "<document notes.txt>", "expectedDocumentVersionId": "<version notes.txt>",
                   "contentBase64": "U2hpcHBlZC4K"}]}
```

- `contentBase64` is the whole file in canonical base64, up to 16 MiB. Get both IDs from `browse-code` or `read-entry`.
- A version that is not the current one is refused as `stale`.
- Each file keeps its ID and mode, and its hard links change with it. The receipt's `replacements` give the new
  `documentVersionId` of each.
- Configs and imported JSON are checked like code: a change that adds an error is refused as `new-diagnostics`.
- Source that has an `opaqueReason`, such as a wrong encoding, can be replaced, and is managed once it is valid UTF-8.
"""


class OpaqueValue(Request, frozen=True):
    document_id: Id
    expected_document_version_id: Id
    content_base64: str


class ReplaceOpaqueValuesRequest(MutationRequest, frozen=True):
    replacements: Annotated[list[OpaqueValue], Meta(min_length=1, max_length=16)]


@atomic_mutation(
    "replace-opaque-values",
    "Replace the bytes of up to 16 non-code files, all or none.",
    "opaque",
    guide=GUIDE,
    destructive=True,
)
def _plan(candidate: Candidate, request: ReplaceOpaqueValuesRequest) -> None:
    replacements: dict[Entry, bytes] = {}
    for position, value in enumerate(request.replacements):
        prefix = f"replacements[{position}]."
        ids = parse_id(value.document_id), parse_id(value.expected_document_version_id)
        entry = expected_entry(candidate.view, *ids, prefix)
        if entry in replacements:
            raise invalid(f"{prefix}documentId names {entry.path} again.", "Name each file once.")
        replacements[entry] = from_base64(value.content_base64, f"{prefix}contentBase64")
    entries = replace_values(candidate, replacements)
    candidate.summaries.append(f"replace {', '.join(entry.path for entry in entries)}")
    candidate.receipt["replacements"] = [written_item(entry) for entry in entries]
