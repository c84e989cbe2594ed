"""The change-callable-parameters-and-invocations tool."""

from typing import Annotated

from msgspec import Meta

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.parameters import plan_parameters
from pando.backend.languages.capabilities.parameters import NewParameter
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_PARAMETER_CHARACTERS, MAX_PARAMETERS
from pando.backend.model.requests import Id, Request
from pando.backend.tools.mutation import MutationRequest, atomic_mutation

GUIDE = """
Adds, removes and reorders a callable's parameters, and rewrites every invocation, in one snapshot. Kept parameters and
arguments keep their node IDs and comments.

- `callableSymbolId`: a function, method or constructor; a class; or a variable or property that holds a function.
- `signatureAnchorNodeId`: one of the symbol's `declarationNodeIds`. Overloads, and the interface members, overrides and
  implementers tied to it, get the same change by position and keep their own parameter names.
- `finalParameters`: the whole new list. Each entry is `{parameterNodeId}` for one of the anchor's parameters, or
  `{newParameter, invocationArgument?}`. A parameter left out is removed, with its arguments and its `@param` tag.
  A `this` parameter stays first and need not be listed, and so does Python's `self`; its `/` and `*` are entries too.

`invocationArgument` is one expression, written into every call and resolved there. Leave it out only if the new
parameter is optional, has a default or is a rest. A skipped optional argument before it becomes `undefined`.

```json
{"callableSymbolId": "<symbol greet>", "signatureAnchorNodeId": "<node FunctionDeclaration export function greet>",
 "finalParameters": [{"parameterNodeId": "<node Parameter greeting>"},
                     {"parameterNodeId": "<node Parameter user: User>"},
                     {"newParameter": "loud: boolean", "invocationArgument": "false"}]}
```

The receipt adds `signatureCount` and `invocationCount`. `warnings` list mentions that no type ties to the callable,
untyped code that is handed its object or module, and fields that go with a parameter.

Refusals list their `places`:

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
    parameter_node_id: Id | None = None
    new_parameter: Code | None = None
    invocation_argument: Code | None = None

    def __post_init__(self) -> None:
        if (self.parameter_node_id is None) == (self.new_parameter is None):
            raise ValueError("Give either `parameterNodeId` or `newParameter`")
        if self.parameter_node_id and self.invocation_argument:
            raise ValueError("`invocationArgument` goes only with `newParameter`")


class ParametersRequest(MutationRequest, frozen=True):
    callable_symbol_id: Id
    signature_anchor_node_id: Id
    final_parameters: Annotated[list[FinalParameter], Meta(max_length=MAX_PARAMETERS)]


def _wanted(given: FinalParameter) -> int | NewParameter:
    if given.parameter_node_id:
        return parse_id(given.parameter_node_id)
    return NewParameter(given.new_parameter or "", given.invocation_argument)


def _plan(candidate: Candidate, request: ParametersRequest) -> None:
    ids = (parse_id(request.callable_symbol_id), parse_id(request.signature_anchor_node_id))
    plan_parameters(candidate, *ids, [_wanted(each) for each in request.final_parameters])


TOOLS = [
    atomic_mutation(
        "change-callable-parameters-and-invocations",
        "Add, remove or reorder a callable's parameters and rewrite all its calls.",
        ParametersRequest,
        "semantic",
        _plan,
        guide=GUIDE,
    )
]
