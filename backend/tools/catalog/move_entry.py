"""The move-entry tool."""

from msgspec import field

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.move_entry import plan_move_entry
from pando.backend.edits.planners.to_path import plan_entry_to_path
from pando.backend.model.ids import parse_id
from pando.backend.model.requests import EntryName, FolderId, Id
from pando.backend.tools.mutation import MutationRequest, atomic_mutation
from pando.backend.tools.targets import PathText, entry_at, project_path

GUIDE = """
Moves or renames a file, folder or link, in one snapshot. Every document, node and symbol keeps its ID.

```json
{"file_path": "src/user.ts", "target_path": "lib/people/index.ts"}
```

Missing folders are made. A `target_path` that is a folder, or ends in `/`, means into that folder. By ID, send
`documentId` for `file_path`, and for `target_path` a `parentDirectoryId` (or `"root"`) with a `name`.

**Updated**, each in the style in which it was written: imports, re-exports, `require`, `import()`, import types, JSDoc
imports, `declare module`, `/// <reference>`, `new URL(…, import.meta.url)`, `vi.mock` and `jest.mock`; imports and
relative URLs in Vue, Svelte, Astro, MDX, HTML and style sheets; paths in tsconfig and package.json; symbolic links.
Every specifier is resolved again afterwards, so one that the moved file would capture is respelled too.

**Refused**, with `places`:

| Code | Why |
|---|---|
| `unresolvable-specifier` | No specifier would reach the file, or a dependency would be lost or shadowed. |
| `module-format-changed` | A file would switch between CommonJS and ES module without a suffix that says so. |
| `entry-point`, `left-project` | An entry point would leave its package, or a file its `rootDir`. |
| `link-changed` | A link would lead elsewhere or out of the workspace. |
| `shape-changed` | Under the new suffix the same text is other code. |

With `compilerCheck: false` the first three rows become warnings.

What may still mean the old place, such as a computed specifier, `__dirname`, a script or a framework's route, refuses
as `may-change-behaviour` until you send `accept: [code]` for its `risks`. Docs and comments are listed in `warnings`.
The receipt adds `documentId`, `oldPath`, `path`, `movedEntryCount` and `updatedReferenceCount`.
"""


class MoveEntryRequest(MutationRequest, frozen=True):
    file_path: PathText | None = field(default=None, name="file_path")
    target_path: PathText | None = field(default=None, name="target_path")
    document_id: Id | None = None
    parent_directory_id: FolderId | None = None
    name: EntryName | None = None

    def __post_init__(self) -> None:
        if (self.file_path is None) == (self.document_id is None):
            raise ValueError("Give either `file_path` or `documentId`")
        if {self.parent_directory_id is None, self.name is None} != {self.target_path is not None}:
            raise ValueError("Give either `target_path`, or `parentDirectoryId` with `name`")


@atomic_mutation(
    "move-entry",
    "Move or rename a file or folder, keeping IDs and fixing every import of it and in it.",
    "semantic",
    guide=GUIDE,
)
def _plan(candidate: Candidate, request: MoveEntryRequest) -> None:
    view = candidate.view
    document_id = (
        entry_at(view, request.file_path).document_id if request.file_path else parse_id(request.document_id or "")
    )
    if request.parent_directory_id and request.name:
        plan_move_entry(candidate, document_id, request.parent_directory_id, request.name)
    else:
        plan_entry_to_path(candidate, document_id, project_path(view, request.target_path or "", "target_path"))
