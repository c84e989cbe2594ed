"""The change-callable-parameters-and-invocations tool."""

from typing import Annotated

from msgspec import Meta

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.parameters import plan_parameters
from pando.backend.languages.capabilities.parameters import NewParameter
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_PARAMETER_CHARACTERS, MAX_PARAMETERS
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.tools.mutation import atomic_mutation
from pando.backend.tools.targets import NAMING_GUIDE, NameText, SymbolRequest, source_at
from pando.backend.workspace.index.symbols import require_symbol

GUIDE = f"""
Adds, removes and reorders a callable's parameters, and rewrites every invocation, in one snapshot. Kept parameters and
arguments keep their node IDs and comments.

```json
{{"file_path": "src/user.ts", "name": "greet",
 "finalParameters": [{{"name": "greeting"}}, {{"name": "user"}},
                     {{"newParameter": "loud: boolean", "invocationArgument": "false"}}]}}
```

{NAMING_GUIDE}

- The callable is a function, method or constructor; a class; or a variable or property that holds a function.
- Overloads, and the interface members, overrides and implementers tied to it, get the same change by position and keep
  their own parameter names. Of overloads, the list is that of the one on `line`, or else the last that has the names.
- `finalParameters`: the whole new list. Each entry is `{{name}}` for a parameter that stays (a pattern goes by any name
  in it), or `{{newParameter, invocationArgument?}}`. One left out is removed, with its arguments and its `@param` tag.
  A `this` parameter stays first and need not be listed, and so does Python's `self`; its `/` and `*` are entries too.

`invocationArgument` is one expression, written into every call and resolved there. Leave it out only if the new
parameter is optional, has a default or is a rest. A skipped optional argument before it becomes `undefined`.

By ID, `signatureAnchorNodeId` is one of the symbol's `declarationNodeIds`, and may be left out if entries have `name`:

```json
{{"callableSymbolId": "<symbol greet>", "signatureAnchorNodeId": "<node FunctionDeclaration export function greet>",
 "finalParameters": [{{"parameterNodeId": "<node Parameter greeting>"}},
                     {{"parameterNodeId": "<node Parameter user: User>"}},
                     {{"newParameter": "loud: boolean", "invocationArgument": "false"}}]}}
```

The receipt adds `signatureCount` and `invocationCount`.

Refusals list their `places`:

- `may-change-behaviour`: untyped code, a library or a framework may call it with the old arguments. Each of its
  `risks` has a `code` and `places`. Mend those places first, or send `accept: [code]`.
- `unsafe-invocation`: a use that cannot follow. The callable passed as a value, `call`, `apply`, `bind`, `arguments`,
  a spread, a computed key, `Object.values`, a dictionary, a decorator, `any`, a member matched only by shape, or
  effects that would be reordered or dropped.
- `not-callable`: the anchor has no parameter list of its own.
- `new-diagnostics`, `binding-changed`: a removed parameter is still used, or a new one hides a name.
- `external-symbol`, `incomplete-coverage`: a library fixes the signature, or a file that cannot be edited imports it.

To pass it as a callback, first wrap that use in an arrow function. To change the body too, use one `transaction`.
With `compilerCheck: false`, uses that cannot follow are left as they are and listed in `warnings`.
"""

Code = Annotated[str, Meta(min_length=1, max_length=MAX_PARAMETER_CHARACTERS)]


class FinalParameter(Request, frozen=True):
    name: NameText | None = None
    parameter_node_id: Id | None = None
    new_parameter: Code | None = None
    invocation_argument: Code | None = None

    def __post_init__(self) -> None:
        if [self.name, self.parameter_node_id, self.new_parameter].count(None) != 2:
            raise ValueError("Give one of `name`, `parameterNodeId` and `newParameter`")
        if self.invocation_argument and not self.new_parameter:
            raise ValueError("`invocationArgument` goes only with `newParameter`")

    @property
    def wanted(self) -> int | str | NewParameter:
        if self.parameter_node_id:
            return parse_id(self.parameter_node_id)
        return self.name or NewParameter(self.new_parameter or "", self.invocation_argument)


class ParametersRequest(SymbolRequest, frozen=True):
    final_parameters: Annotated[list[FinalParameter], Meta(max_length=MAX_PARAMETERS)]
    callable_symbol_id: Id | None = None
    signature_anchor_node_id: Id | None = None

    def __post_init__(self) -> None:
        self.require_one_target("callableSymbolId", bool(self.callable_symbol_id))
        if not (self.file_path or self.signature_anchor_node_id or any(each.name for each in self.final_parameters)):
            raise ValueError("Missing field `signatureAnchorNodeId`")


@atomic_mutation(
    "change-callable-parameters-and-invocations",
    "Add, remove or reorder a callable's parameters and rewrite all its calls.",
    "semantic",
    guide=GUIDE,
)
def _plan(candidate: Candidate, request: ParametersRequest) -> None:
    view, anchor_id = candidate.view, optional_id(request.signature_anchor_node_id)
    symbol_id = request.symbol_in(candidate, request.callable_symbol_id, past_aliases=True)
    if anchor_id is None and request.file_path and request.line:
        here = (source_at(view, request.file_path).path, request.line)
        declarations = require_symbol(view, symbol_id).declarations
        anchor_id = next((each.node.id for each in declarations if (each.node.source.path, each.line) == here), None)
    plan_parameters(candidate, symbol_id, anchor_id, [each.wanted for each in request.final_parameters])
