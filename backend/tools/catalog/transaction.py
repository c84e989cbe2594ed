"""The transaction tool."""

import contextlib
from collections.abc import Iterator
from typing import Annotated, Any

from msgspec import Meta

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import run_edit
from pando.backend.edits.planners.structural_receipt import as_preview
from pando.backend.model.limits import MAX_TRANSACTION_STEPS, PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal, cancelled_before_commit, invalid
from pando.backend.model.requests import Request, read_request
from pando.backend.tools.mutation import MutationRequest, edit_for
from pando.backend.tools.registry import tools_for
from pando.backend.tools.tool import Call, Tool, tool

GUIDE = f"""
Runs up to {MAX_TRANSACTION_STEPS} mutations in order and checks once, at the end. It makes one snapshot or none. Use it
when the steps between do not compile, such as adding a required member together with the values that need it.

```json
{{"steps": [
  {{"tool": "rename-symbol-and-refs",
   "arguments": {{"file_path": "src/user.ts", "name": "getUser", "newName": "findUser"}}}},
  {{"tool": "rename-symbol-and-refs",
   "arguments": {{"file_path": "src/user.ts", "name": "greet", "newName": "getUser"}}}}
]}}
```

- A step is any tool that changes the program, with the request that it takes alone. A step's batch applies whole.
- `compilerCheck`, `dryRun`, `accept` and `expectedSnapshotId` belong to the transaction, not to a step.
- Each step sees the result of those before it: its paths, names and lines are of that. IDs that survive stay valid.
- A refusal has `step`, the zero-based index of the step that failed, unless it comes from the final check.
- The receipt has `stepCount`, and `steps` with what each of the first {PAGE_SIZE} reported.
"""


class Step(Request, frozen=True):
    tool: str
    arguments: dict[str, Any]


class TransactionRequest(MutationRequest, frozen=True):
    steps: Annotated[list[Step], Meta(min_length=1, max_length=MAX_TRANSACTION_STEPS)]


@tool("transaction", "Run several mutations as one snapshot, checked once at the end.", destructive=True, guide=GUIDE)
def _transaction(call: Call, request: TransactionRequest) -> Json:
    tools = {name: each for name, each in tools_for(call.author).items() if each.plan}
    steps = []
    for position, step in enumerate(request.steps):
        with _at_step(position):
            steps.append(_read_step(tools, step, request))

    def plan(candidate: Candidate) -> None:
        receipts = []
        for position, (step_tool, given) in enumerate(steps):
            if call.cancelled.is_set():
                raise cancelled_before_commit()
            candidate.receipt = {}
            with _at_step(position):
                assert step_tool.plan
                step_tool.plan(candidate, given)
            receipt = as_preview(candidate.receipt) if request.dry_run else candidate.receipt
            receipts.append({"tool": step_tool.name, **receipt})
        candidate.receipt = {"stepCount": len(steps), "steps": receipts[:PAGE_SIZE]}

    return run_edit(call.workspace, edit_for(call, request, "semantic", "transaction"), plan)


def _read_step(tools: dict[str, Tool], step: Step, whole: TransactionRequest) -> tuple[Tool, Request]:
    if step.tool not in tools:
        hint = f"A step is one of {', '.join(sorted(tools))}."
        raise invalid(f"{step.tool[:80]!r} cannot be a step.", hint)
    shared = {
        "compilerCheck": whole.compiler_check,
        "dryRun": whole.dry_run,
        "expectedSnapshotId": whole.expected_snapshot_id,
    }
    if "accept" in step.arguments:
        raise invalid("A step cannot have its own `accept`.", "Set it on the transaction.")
    for name, value in shared.items():
        if step.arguments.get(name, value) != value:
            raise invalid(f"A step cannot have its own `{name}`.", "Set it on the transaction.")
    return tools[step.tool], read_request(tools[step.tool].request, step.arguments, step.tool)


@contextlib.contextmanager
def _at_step(position: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.message, refusal.details["step"] = f"Step {position}: {refusal.message}", position
        if position and refusal.code == "not-found":
            refusal.hint += " An earlier step may have removed it."
        raise
