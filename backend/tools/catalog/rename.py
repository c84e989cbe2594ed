"""The rename-symbol-and-refs tool."""

from typing import Annotated

from msgspec import Meta

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.rename import plan_rename
from pando.backend.model.requests import Id
from pando.backend.tools.mutation import atomic_mutation
from pando.backend.tools.targets import NAMING_GUIDE, SymbolRequest

GUIDE = f"""
Renames a symbol and everything that must be spelled like it, in one snapshot. Every node and symbol keeps its ID.

```json
{{"file_path": "src/user.ts", "name": "getUser", "newName": "fetchProfile"}}
```

{NAMING_GUIDE}
`symbolId` can stand in their place.

These follow: references, imports and re-exports, overloads, overrides and implementing members, the keys of literals
of that type, JSX tags and attributes, names in doc comments, and strings that are typed as the key. Shorthand is
expanded (`{{ port }}` becomes `{{ port: listenPort }}`), and comes back when both sides are equal. Renaming an
import by its own `symbolId` (kind `alias`) changes one file: `import {{ a as b }}`. `newName` is an identifier; a
member may be a reserved word, and `#` is optional for a private one.

In Python, keyword arguments, `__all__`, string annotations, `mock.patch` paths, stubs and pytest fixtures follow too.
A member is not renamed while its name is read from a value of unknown type: annotate the values in `places` first.

The receipt adds `oldName`, `newName` and `occurrenceCount`. Use `dryRun` to see the diff first.

Refusals list their `places`:

- `may-change-behaviour`: the name is also data, as in a string, JSON, a read from `any` or a framework's convention.
  Each of its `risks` has a `code` and `places`. Mend those places first, or send `accept: [code]`.
- `binding-changed`: a name would be captured, hidden, merged or overridden. Choose another name.
- `matched-by-shape`: a value with an untied member of the old or new name flows to or from this type. Tie
  the two types with `implements` or `extends`, and both are renamed.
- `runtime-name`: the runtime looks the member up by name, as with `toString`, `toJSON` or `then`.
- `external-symbol`: a library or an ambient declaration fixes the name.
- `incomplete-coverage`: a file whose references cannot be followed imports the symbol, or a missing child has
  left a possible use untyped.
- `new-diagnostics`, `invalid-name`, `not-renamable`.

`compilerCheck: false` skips all but the last two, and the snapshot is `unchecked`.
"""


class RenameRequest(SymbolRequest, frozen=True):
    new_name: Annotated[str, Meta(min_length=1, max_length=512)]
    symbol_id: Id | None = None

    def __post_init__(self) -> None:
        self.require_one_target("symbolId", bool(self.symbol_id))


@atomic_mutation(
    "rename-symbol-and-refs",
    "Rename a symbol (file_path with name or line) and its references. Refused if code would change meaning.",
    "semantic",
    guide=GUIDE,
)
def _plan(candidate: Candidate, request: RenameRequest) -> None:
    plan_rename(candidate, request.symbol_in(candidate, request.symbol_id), request.new_name)
