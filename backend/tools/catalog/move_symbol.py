"""The move-symbol tool."""

from msgspec import field

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.move_symbol import plan_move_symbol
from pando.backend.edits.planners.to_path import plan_symbol_to_path
from pando.backend.model.ids import parse_id
from pando.backend.model.requests import Id
from pando.backend.tools.mutation import atomic_mutation
from pando.backend.tools.targets import NAMING_GUIDE, PathText, SymbolRequest, project_path

GUIDE = f"""
Moves a top-level function, class, variable, type, enum or namespace to another source file, in one snapshot. Its
overloads, merged declarations and comments travel with it, and its nodes and symbols keep their IDs. A target that is
missing is made, with its folders.

```json
{{"file_path": "src/user.ts", "name": "greet", "target_path": "src/text/greet.ts"}}
```

{NAMING_GUIDE}
`symbolId` can stand in their place, and `targetDocumentId` in that of `target_path`.

- The target gains the imports that the code needs, and the old file loses those that only it needed. An import of a
  module with side effects stays behind as `import "…"`.
- What the code uses in its old file is exported. The old file imports it back if it still uses it.
- Imports, re-exports, `export *` barrels, import types and `namespace.name` follow it, in each file's own style.
- Where a use cannot be redirected (a namespace passed around, `import()`, `require`, an Astro file, a package's entry
  point), the old file re-exports it, with the warning `re-exported`.
- A default export stays the default if the target has none, and becomes a named export otherwise.

**Refused**, with `places`:

| Code | Why | Try |
|---|---|---|
| `not-movable` | It is not top-level, is declared in several files, or a file is a script or CommonJS. | |
| `name-clash` | The target, or a barrel, already has another meaning for a name. | Rename first. |
| `file-mismatch` | The code needs its file: TypeScript, JSX, a directive, `import.meta.url`. | Another target. |
| `shared-variable` | A variable would be assigned from another module. | Assign it through a function. |
| `unresolvable-specifier` | The target cannot import something that the code needs. | Another target. |
| `namespace-changed` | A module that is used as an object would gain a key. | Another target. |
| `load-order` | Side effects would be lost, gained or reordered, or an import cycle would read a value too early. | \
Move what it depends on first. |

The receipt adds `symbolId`, `oldPath` and `path`.
"""


class MoveSymbolRequest(SymbolRequest, frozen=True):
    target_path: PathText | None = field(default=None, name="target_path")
    symbol_id: Id | None = None
    target_document_id: Id | None = None

    def __post_init__(self) -> None:
        self.require_one_target("symbolId", bool(self.symbol_id))
        if (self.target_path is None) == (self.target_document_id is None):
            raise ValueError("Give either `target_path` or `targetDocumentId`")


@atomic_mutation(
    "move-symbol",
    "Move a top-level declaration to another file, keeping IDs and fixing every import and export.",
    "semantic",
    guide=GUIDE,
)
def _plan(candidate: Candidate, request: MoveSymbolRequest) -> None:
    symbol_id = request.symbol_in(candidate, request.symbol_id, past_aliases=True)
    if request.target_document_id:
        plan_move_symbol(candidate, symbol_id, parse_id(request.target_document_id))
    else:
        plan_symbol_to_path(
            candidate, symbol_id, project_path(candidate.view, request.target_path or "", "target_path")
        )
