"""The move-entry tool."""

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.move_entry import plan_move_entry
from pando.backend.model.ids import parse_id
from pando.backend.model.requests import EntryName, FolderId, Id
from pando.backend.tools.mutation import MutationRequest, atomic_mutation

GUIDE = """
Moves or renames a file, folder or link, in one snapshot. Every document, node and symbol keeps its ID.
`parentDirectoryId` is a folder's document ID or `"root"`; `name` is one path segment that is not yet taken there.

```json
{"documentId": "<document src/user.ts>", "parentDirectoryId": "<document lib>", "name": "people.ts"}
```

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

Read `warnings`: they list what may still mean the old place, such as computed specifiers, `__dirname`, scripts and
docs. The receipt adds `documentId`, `oldPath`, `path`, `movedEntryCount` and `updatedReferenceCount`.
"""


class MoveEntryRequest(MutationRequest, frozen=True):
    document_id: Id
    parent_directory_id: FolderId
    name: EntryName


def _plan(candidate: Candidate, request: MoveEntryRequest) -> None:
    plan_move_entry(candidate, parse_id(request.document_id), request.parent_directory_id, request.name)


TOOLS = [
    atomic_mutation(
        "move-entry",
        "Move or rename a file or folder, keeping IDs and fixing every import of it and in it.",
        MoveEntryRequest,
        "semantic",
        _plan,
        guide=GUIDE,
    )
]
