"""The delete-symbol-and-refs tool."""

from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import run_edit
from pando.backend.edits.planners.delete import Component, plan_deletion
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.requests import Id, Request, ResultId
from pando.backend.tools.mutation import edit_for, listed_elsewhere
from pando.backend.tools.targets import NAMING_GUIDE, SymbolRequest
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.missing_children import missing_children
from pando.backend.workspace.retained_results import continuation_at, result_page, retain
from pando.backend.workspace.view import View

NAME = "delete-symbol-and-refs"

GUIDE = f"""
Deletes symbols with their overloads and merged declarations, the imports and re-exports that pass them on, the members
that override, implement or fill them, and their uses. Imports that only the deleted code used go too.

```json
{{"file_path": "src/user.ts", "name": "legacyLookup"}}
```

{NAMING_GUIDE}
`symbolIds` can stand in their place, and names several symbols at once.

| A use that is | Becomes |
|---|---|
| a whole statement, a decorator, a JSX child, an `implements` entry, a member of a union | nothing |
| an argument for a deleted parameter | nothing, in every call |
| any other value or type | a missing child |
| a doc comment's link; its `@param` or `@see` | plain text; nothing |

Other code's effects stay: `const a = send();` becomes `send();`, and the last import of a module that acts on loading
becomes `import "./module";`. An effect that cannot stay blocks the deletion.

## Components

Symbols that are tied, or that use one another, form a component, which applies whole or not at all. Duplicate IDs count
once. `status` is `partial` if some components are refused and `refused` if all are. As a step of `transaction`, all
must apply. A blocker is `{{code, path, line, message, symbolId}}`, with a line of `previousSnapshotId` and the first
symbol of its component:

| Code | Meaning |
|---|---|
| `side-effect` | Another's call, getter, decorator, static block or callback would be lost. |
| `shifts-others` | Later parameters, or a rest element, would get other values. |
| `uncovers-declaration` | An inherited member, or an `export *`, would take its place. |
| `shared-reference` | A use is also that of another member. Name both. |
| `required-here`, `not-deletable` | A loop's variable, say; a file's module. |
| `external-symbol`, `incomplete-coverage` | It is also declared, or is imported, where Pando cannot edit. |
| `new-diagnostics`, `binding-changed` | The check failed there. |

`compilerCheck: false` skips the check and lifts `incomplete-coverage`. The other blockers still hold.

## Missing children

```json
{{"symbolIds": ["<symbol getUser>"], "dryRun": true, "page": {{"limit": 5}}}}
```

While any exists, receipts say `semanticStatus: "unavailable"` and list `missingChildren`, and `build` and `commit`
refuse. Repair each with `insert`: `position: "fill-child"`, its `nodeId`, `role` and `predecessorNodeId`, and `code`.
Or replace a node around it. The last repair is checked against the last snapshot that had no missing child.

## Pages

`appliedComponents`, `refusedComponents`, `missingChildren` and `blockers` each hold up to `page.limit` items (20 by
default); `page.field` asks for items of that one only. `pages` has each one's `total`, `exhausted`, and if there is
more a `continuation` and a `nextRequest`. That request changes nothing, and returns `items`:

```text
{{"page": {{"resultId": "result_…", "field": "blockers", "continuation": "…"}}}}
```
"""

Field = Literal["appliedComponents", "refusedComponents", "missingChildren", "blockers"]


class Page(Request, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=PAGE_SIZE)] = PAGE_SIZE
    continuation: Annotated[str, Meta(min_length=1, max_length=4096)] | None = None
    result_id: ResultId | None = None
    field: Field | None = None


class DeleteRequest(SymbolRequest, frozen=True):
    symbol_ids: Annotated[list[Id], Meta(min_length=1)] | None = None
    page: Page | None = None

    def __post_init__(self) -> None:
        page = self.page or Page()
        if self.names_symbols:
            self.require_one_target("symbolIds", bool(self.symbol_ids))
            if page.continuation:
                raise ValueError("`page.continuation` reads an earlier result, so it cannot come with symbols")
        elif not (page.result_id and page.field and page.continuation):
            raise ValueError(
                "Send `file_path` and `name`, `symbolIds`, or `page` with `resultId`, `field` and `continuation`"
            )

    @property
    def names_symbols(self) -> bool:
        return bool(self.symbol_ids or self.file_path or self.name or self.line)

    def symbols_in(self, candidate: Candidate) -> list[int]:
        return list(map(parse_id, self.symbol_ids)) if self.symbol_ids else [self.symbol_in(candidate, None)]


def _plan(candidate: Candidate, request: DeleteRequest) -> None:
    if request.page:
        raise invalid("A step's result has no pages.", "Leave `page` out.")
    components = plan_deletion(candidate, request.symbols_in(candidate), whole=True)
    candidate.receipt |= {"appliedComponents": [each.to_wire() for each in components[:PAGE_SIZE]]}


@tool(
    NAME,
    "Delete symbols and all that refers to them. Read the receipt's blockers and missingChildren.",
    destructive=True,
    guide=GUIDE,
    plan=_plan,
)
def _delete(call: Call, request: DeleteRequest) -> Json:
    page = request.page or Page()
    if not request.names_symbols:
        return _continue(call, request, page)
    if page.result_id:
        message = "`page.resultId` names an earlier result, and a deletion would make a new one."
        raise Refusal("not-applicable", message, "Send one of them. Nothing was deleted.")
    refused: Json = {}

    def plan(candidate: Candidate) -> None:
        components = plan_deletion(candidate, request.symbols_in(candidate), whole=False)
        streams = _streams(candidate.view, components, page)
        refusals = [each.refusal for each in components if each.refusal]
        if len(refusals) == len(components):
            head = str(candidate.base.snapshot_id)
            refused.update(streams, snapshotId=head, previousSnapshotId=head, changedFileCount=0, changedPaths=[])
            raise refusals[0]
        candidate.receipt |= streams | ({"status": "partial"} if refusals and not request.dry_run else {})

    try:
        return run_edit(call.workspace, edit_for(call, request, "semantic", NAME), plan)
    except Refusal as refusal:
        return (listed_elsewhere(call, refusal) if refused.get("blockers") else refusal).to_result() | refused


def _streams(view: View, components: list[Component], page: Page) -> Json:
    streams = {
        "appliedComponents": [each.to_wire() for each in components if not each.refusal],
        "refusedComponents": [each.to_wire() for each in components if each.refusal],
        "missingChildren": [each.to_wire() for each in missing_children(view)],
        "blockers": [
            blocker.to_wire() | {"symbolId": str(each.symbol_ids[0])}
            for each in components
            for blocker in each.blockers
        ],
    }
    result_id = retain(view.workspace, NAME, streams)
    result: Json = {"resultId": result_id, "pages": {}}
    for field, items in streams.items():
        result[field] = shown = items[: page.limit if page.field in (None, field) else 0]
        result["pages"][field] = state = {"total": len(items), "exhausted": len(shown) == len(items)}
        if len(shown) < len(items):
            continuation = continuation_at(view.workspace, result_id, field, len(shown))
            result["pages"][field] = state | _more(result_id, field, continuation, page.limit)
    return result


def _more(result_id: str, field: str, continuation: str, limit: int) -> Json:
    page = {"resultId": result_id, "field": field, "continuation": continuation, "limit": limit}
    return {"continuation": continuation, "nextRequest": {"page": page}}


def _continue(call: Call, request: DeleteRequest, page: Page) -> Json:
    if request.expected_snapshot_id or request.accept:
        message = "A page of an earlier result does not depend on the head, and changes nothing."
        raise Refusal("not-applicable", message, "Leave `expectedSnapshotId` and `accept` out.")
    assert page.result_id and page.field
    found = result_page(call.workspace, NAME, page.result_id, page.field, page.continuation, page.limit)
    return found if found["exhausted"] else found | _more(page.result_id, page.field, found["continuation"], page.limit)
