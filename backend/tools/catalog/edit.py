"""The edit tool."""

import secrets
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, field

from pando.backend.context.working_files import from_the_top
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import run_edit
from pando.backend.edits.planners.edit import StepsFailed, TextStep, plan_edit
from pando.backend.model.cache import ServiceCache
from pando.backend.model.limits import MAX_REFUSED_EDIT_BYTES, MAX_TEXT_EDITS
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.requests import Request
from pando.backend.tools.mutation import MutationRequest, edit_for
from pando.backend.tools.targets import PathText
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.view import WorkspaceReader

GUIDE = f"""
Changes any text file by its path, and checks the result. Code keeps its IDs.

```json
{{"file_path": "src/user.ts", "old_string": "export function getUser",
  "new_string": "/** By ID. */\\nexport function getUser"}}
```

| To | Send, with `file_path` |
|---|---|
| Replace text that is there once; everywhere | `old_string`, `new_string`; also `replace_all: true` |
| Create a file and its folders, or overwrite one | `content` |
| Delete a file, a link or an empty folder | `delete: true` |

`edits` takes up to {MAX_TEXT_EDITS} of those. They apply in order, are checked once, and make one snapshot or none.

```json
{{"edits": [{{"file_path": "src/tax/rate.ts", "content": "export const rate = 3;\\n"}},
           {{"file_path": "src/tax/index.ts", "content": "export * from \\"./rate\\";\\n"}}]}}
```

- Write line ends as `\\n`. The file keeps its own, and its encoding.
- `not-found` lists the nearest text under `places`, and `ambiguous` each match.
- A name in your text may mean what it likes. If one elsewhere would change its meaning, that is `binding-changed`:
  quote that code in an edit too, if you intend it.
- A refusal has a `retry` ID. Send `{{"retry": ID, "edits": [repairs]}}` to apply the refused edits and then these, or
  `{{"retry": ID, "compilerCheck": false}}` to skip the check, as for a test whose code is not written yet.
- Edits whose text was not found are listed as `failedEdits` and left out, so send their corrections.
"""

_FIELDS = ("file_path", "old_string", "new_string", "replace_all", "content", "delete")
_LEFT_TO_HISTORY = ("exactCompilerVersions", "transactionId")
_REPAIRS = {
    "new-diagnostics": "`edits` that repair the result",
    "syntax-error": "`edits` that repair the result",
    "binding-changed": "`edits` that choose another name, or that quote the places whose new meaning you intend",
}


class FileEdit(Request, frozen=True, rename=None):
    file_path: PathText | None = None
    old_string: str | None = None
    new_string: str | None = None
    replace_all: bool | None = None
    content: str | None = None
    delete: bool | None = None

    def __post_init__(self) -> None:
        replaces = self.old_string is not None or self.new_string is not None or bool(self.replace_all)
        if self.file_path is None:
            raise ValueError("Missing field `file_path`")
        if [replaces, self.content is not None, bool(self.delete)].count(True) != 1:
            raise ValueError("Give one of: `old_string` with `new_string`, `content`, or `delete`")
        if replaces and (not self.old_string or self.new_string is None):
            raise ValueError("A replacement needs `new_string`, and an `old_string` that is not empty")

    def step(self, workspace: WorkspaceReader) -> TextStep:
        path = str(from_the_top(workspace, self.file_path or ""))
        new = self.content if self.old_string is None else self.new_string
        return TextStep(path, self.old_string, new, bool(self.replace_all))


class EditRequest(MutationRequest, frozen=True):
    file_path: PathText | None = field(default=None, name="file_path")
    old_string: str | None = field(default=None, name="old_string")
    new_string: str | None = field(default=None, name="new_string")
    replace_all: bool | None = field(default=None, name="replace_all")
    content: str | None = None
    delete: bool | None = None
    edits: Annotated[list[FileEdit], Meta(max_length=MAX_TEXT_EDITS)] | None = None
    retry: Annotated[str, Meta(max_length=20)] | None = None

    def __post_init__(self) -> None:
        if not (self.file_edits() or self.retry):
            raise ValueError("Give `file_path`, `edits` or `retry`")

    def file_edits(self) -> list[FileEdit]:
        own = {name: value for name in _FIELDS if (value := getattr(self, name)) is not None}
        if own and self.edits:
            raise ValueError(f"`{next(iter(own))}` does not go with `edits`")
        return [FileEdit(**own)] if own else self.edits or []


@dataclass(frozen=True)
class _Refused:
    """It is not `whole` if some of its steps were left out."""

    steps: list[TextStep]
    whole: bool


class _RefusedEdits(ServiceCache[tuple[str, str], _Refused]):
    """By author and ID. An ID is random, so that one from before a restart names nothing."""

    CAPACITY = MAX_REFUSED_EDIT_BYTES

    def hold(self, author: str, refused: _Refused) -> str:
        name = secrets.token_hex(4)
        size = sum(len(step.old or "") + len(step.new or "") + 1000 for step in refused.steps)
        self.put((author, name), refused, size)
        return name


def _plan(candidate: Candidate, request: EditRequest) -> None:
    if request.retry:
        raise invalid("A step cannot have `retry`.", "Send its edits.")
    plan_edit(candidate, [each.step(candidate.view.workspace) for each in request.file_edits()])


@tool(
    "edit",
    "The usual way to change any file, compiler-checked. By path: replace old_string with new_string, "
    "write its whole content, or delete it. `edits` batches these, checked once. "
    "`retry` names a refused edit, to add repairs without resending it.",
    destructive=True,
    guide=GUIDE,
    plan=_plan,
)
def _edit(call: Call, request: EditRequest) -> Json:
    held = call.workspace.service(_RefusedEdits)
    given = [each.step(call.workspace) for each in request.file_edits()]
    earlier = held.get((call.author.name, request.retry)) if request.retry else _Refused([], whole=True)
    if earlier is None:
        raise Refusal("not-found", f"No refused edit {request.retry!r} is kept.", "Send the edit again.")
    if not (earlier.whole or given):
        raise invalid("Some of those edits failed, and were left out.", "Send their corrections with `retry`.")
    steps = [*earlier.steps, *given]
    edit = edit_for(call, request, "node", "edit")
    try:
        receipt = run_edit(call.workspace, edit, lambda candidate: plan_edit(candidate, steps))
    except StepsFailed as failure:
        own = [index - len(earlier.steps) for index in failure.failed]
        if own[0] < 0:
            failure.message = f"The refused edit no longer applies. {failure.message}"
            failure.hint = "Read the file, and send the edit again."
        elif applied := [step for index, step in enumerate(steps) if index not in failure.failed]:
            failure.details |= {"failedEdits": own, "retry": held.hold(call.author.name, _Refused(applied, False))}
            failure.hint += " With `retry`, send only the corrections of `failedEdits`."
        raise
    except Refusal as refusal:
        refusal.details["retry"] = held.hold(call.author.name, _Refused(steps, whole=True))
        if refusal.code in _REPAIRS:
            refusal.hint = f"Send `retry` with {_REPAIRS[refusal.code]}, or with compilerCheck false."
        raise
    return {name: value for name, value in receipt.items() if name not in _LEFT_TO_HISTORY}
