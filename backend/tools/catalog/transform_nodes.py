"""The transform-nodes tool."""

from functools import partial
from typing import Annotated

from msgspec import Meta

from pando.backend.edits.batches import Step, plan_all
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.transform import plan_permutation, plan_token, plan_trivia
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_BATCH_EDITS, MAX_PERMUTED_VALUES, PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.requests import Id, Request
from pando.backend.tools.batch_replies import batch_reply
from pando.backend.tools.mutation import MutationRequest
from pando.backend.tools.tool import Call, tool

GUIDE = f"""
Changes a token, the trivia before a node, or the order of a list. Every node keeps its ID. To add or remove nodes,
or to change a node's kind, use `insert`.

```json
{{"actions": [
  {{"action": "replace-token", "nodeId": "<node StringLiteral \\"starting>", "token": "\\"ready\\""}},
  {{"action": "replace-leading-trivia", "nodeId": "<node IfStatement if (user)>",
   "trivia": "\\n\\n  // May be missing.\\n  "}},
  {{"action": "permute-child-sequence", "nodeId": "<list members User>",
   "childNodeIds": ["<node PropertySignature name>", "<node PropertySignature id>"]}}
]}}
```

- `replace-token`: `token` is exactly one token of the same kind, quotes included. `true` and `false`, like `+` and
  `-`, are different kinds. Only this one name changes: to rename a symbol, use `rename-symbol-and-refs`.
- `replace-leading-trivia`: replaces all between the previous token and the node, so a comment at the end of the line
  above goes too. `trivia` is white space and comments, put as given in the file's line ending: include the line break
  and the indentation, or get the warning `unindented`. A BOM and a shebang stay. Trivia that would change the parse
  is refused.
- `permute-child-sequence`: `nodeId` is a `sequenceId` (browse-code, `include: ["editing"]`) or the list's owner.
  `childNodeIds` names each value once, without separators. Comments travel with their values; blank lines stay.
  Arguments do not follow their parameters: that is `change-callable-parameters-and-invocations`.

Up to {MAX_BATCH_EDITS} actions run in order, as the `edits` of `insert` do: each makes a snapshot, one that
only compiles with later ones shares theirs, and a failure stops nothing else. `status` is `partial` if some were
refused. The reply has the first {PAGE_SIZE} `outcomes`. `history` pages `outcomes` and `effects` by `resultId`, and
`previousSnapshotId` is the head from before the batch.
"""


class _Action(Request, frozen=True, tag_field="action"):
    node_id: Id


class ReplaceToken(_Action, frozen=True, tag="replace-token"):
    token: str


class ReplaceTrivia(_Action, frozen=True, tag="replace-leading-trivia"):
    trivia: str


class Permute(_Action, frozen=True, tag="permute-child-sequence"):
    child_node_ids: Annotated[list[Id], Meta(min_length=1, max_length=MAX_PERMUTED_VALUES)]


class TransformRequest(MutationRequest, frozen=True):
    actions: Annotated[list[ReplaceToken | ReplaceTrivia | Permute], Meta(min_length=1, max_length=MAX_BATCH_EDITS)]


def _step(action: ReplaceToken | ReplaceTrivia | Permute) -> Step:
    node_id = parse_id(action.node_id)
    if isinstance(action, ReplaceToken):
        return partial(plan_token, node_id=node_id, text=action.token)
    if isinstance(action, ReplaceTrivia):
        return partial(plan_trivia, node_id=node_id, trivia=action.trivia)
    return partial(plan_permutation, node_id=node_id, child_ids=list(map(parse_id, action.child_node_ids)))


def _plan(candidate: Candidate, request: TransformRequest) -> None:
    plan_all(candidate, list(map(_step, request.actions)))


@tool(
    "transform-nodes",
    "Replace a token or a node's leading comments, or reorder a list. All IDs survive.",
    guide=GUIDE,
    plan=_plan,
)
def _transform(call: Call, request: TransformRequest) -> Json:
    return batch_reply(call, request, "transform-nodes", list(map(_step, request.actions)))
