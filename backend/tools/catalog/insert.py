"""The insert tool."""

from pando.backend.edits.batches import plan_all
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import run_edit
from pando.backend.edits.planners.move_node_report import relocation_report
from pando.backend.edits.planners.structural_receipt import as_preview
from pando.backend.model.refusal import Json, Refusal
from pando.backend.tools.batch_replies import batch_reply
from pando.backend.tools.insert_request import InsertRequest, steps_of
from pando.backend.tools.mutation import edit_for, listed_elsewhere
from pando.backend.tools.tool import Call, tool

GUIDE = """
Adds, replaces, removes, wraps and moves code, and creates source files. Send only new code, at any indentation:
separators, indentation, line ends and needed parentheses are supplied. Existing code keeps its IDs and comments.

## At a node
```json
{"file_path": "src/main.ts", "name": "run.user", "position": "before", "code": "const started = Date.now();"}
```
With `file_path`, the node is the declaration of `name`; the statement, member or other list value that begins on
`line`; or with neither the file, which is made if it is missing. If several fit, the refusal is `ambiguous` and lists
them. `nodeId` names any node instead.

| `position` | The node | `code` |
|---|---|---|
| `before`, `after` | a value of any list: statement, member, argument… | one or more values |
| `body-start`, `body-end` | a file's root, block, function, class, object, array, argument list… | one or more values |
| `replace` | a list value | any number of values; `""` removes it |
| `replace` | any other child: condition, expression, type, operator, body | exactly one value |
| `fill-child` | with `role` and `predecessorNodeId`, as in `missingChildren` | exactly one value |

At a variable, `code` may also be statements. One that is replaced and declared again keeps its symbol's ID.
A replaced node's comments stay, unless `code` brings its own. Code that does not parse, or would reach out of its
place, is refused even with `compilerCheck: false`. A member that you add or remove may begin or end an override:
`warnings` list the uses that now reach another member.

## Wrapping
`adopt` moves up to 200 existing nodes into the new code. `rootIndex` picks a root of `code`, and `childIndexPath`
counts children from there, punctuation included, down to an empty list or to a placeholder that one node replaces.
```json
{"nodeId": "<node IfStatement if (user)>", "position": "before", "code": "try {} finally {}",
 "adopt": [{"nodeIds": ["<node IfStatement if (user)>"], "destination": {"rootIndex": 0, "childIndexPath": [1, 1]}}]}
```
Paths: `try {} finally {}` has its lists at [1,1] and [3,1]. `if (true) {} else {}` has its condition at [2] and its
lists at [4,1] and [6,1]. The expression `f()` has its arguments at [2]. A wrong path's refusal lists the children.
In Python a block of just `pass` counts as empty: the blocks of `try` and `if` are at [2] and [3].
A node that is no list value can be adopted only where it, or a node around it, is replaced.

## Moving
```json
{"existingNodeId": "<node ExpressionStatement console.log(\\"starting>", "targetSequenceId": "<list statements run>",
 "targetIndex": 1}
```
The list (browse-code, `include: ["editing"]`) may be in another file. The index counts values once the node has left.
Imports are not adjusted: `move-symbol` does that. A move or adoption is refused as `binding-changed` if a name, `this`,
`super`, `arguments`, `await`, `yield`, `return`, `break` or `continue` would come to mean something else. A checked
move reports `moveDiagnosticDelta`, `moveBindingChanges` and `moveBlockingDiagnostics`, also when it is refused.

## A new file
```json
{"createNewFile": true, "file_path": "src/limits.ts", "code": "export const MAX = 3;\\n"}
```
The path must be free; `parentDirectoryId` (or `"root"`) with `name` can stand for it. `mode` defaults to `"0644"`. Give
`language` for an unusual extension. The file is `documents[0]` of the receipt.

## Batches
```json
{"edits": [
  {"file_path": "src/main.ts", "name": "run", "position": "body-start", "code": "prepare();"},
  {"file_path": "src/main.ts", "name": "run", "position": "after", "code": "function prepare() {}"}
]}
```
Up to 200 edits with 4 MiB of code run in order. Each makes its own snapshot, except that one which only passes the
check with later ones shares a snapshot with them (its outcome has `group`, their first index). A failure stops nothing
else, and `status` is then `partial`: see `refusedIndices` and `outcomes`, and pass `nextHistoryRequest` to `history`
for more. Select `previousSnapshotId` to undo the batch. For all or nothing, use `transaction`.
Every `line` counts in the files as they were before the batch.

## Receipts
`edits[].insertedNodeIds` (in a batch, `outcomes[]`) are the roots of the new code. `history` with `resultPage` reads
one snapshot's `createdNodeIds`, `changedNodeIds`, `removedSelectionRootNodeIds`, `movedNodeIds`, `affectedDocumentIds`
and `documents`.
"""


def _plan(candidate: Candidate, request: InsertRequest) -> None:
    plan_all(candidate, steps_of(request))


@tool(
    "insert",
    "Add, replace or remove code at a node, wrap or move existing nodes by ID, or create a source file.",
    destructive=True,
    guide=GUIDE,
    plan=_plan,
)
def _insert(call: Call, request: InsertRequest) -> Json:
    steps = steps_of(request)
    if request.edits:
        return batch_reply(call, request, "insert", steps)
    attempts: list[Candidate] = []

    def plan(candidate: Candidate) -> None:
        attempts.append(candidate)
        plan_all(candidate, steps)
        if request.existing_node_id and request.compiler_check:
            candidate.receipt |= relocation_report(candidate, None)

    try:
        receipt = run_edit(call.workspace, edit_for(call, request, "node", "insert"), plan)
    except Refusal as refusal:
        if request.existing_node_id and refusal.code in ("new-diagnostics", "binding-changed"):
            report = relocation_report(attempts[-1], refusal)
            return listed_elsewhere(call, refusal).to_result() | report
        raise
    return as_preview(receipt) if request.dry_run else receipt
