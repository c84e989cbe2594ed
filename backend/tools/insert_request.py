"""The four forms of an insert request, and the steps that each stands for."""

from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.edits.batches import Step
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.fill_child import plan_fill_child
from pando.backend.edits.planners.insert import plan_insert, plan_relocation
from pando.backend.edits.planners.move_node import Adoption
from pando.backend.edits.planners.new_file import plan_new_file
from pando.backend.edits.planners.structural_receipt import Effect
from pando.backend.languages.registry import LANGUAGE_NAMES
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_ADOPTED_ROOTS, MAX_BATCH_EDITS, MAX_NEW_CODE_BYTES, MIB
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.requests import Count, EntryName, FolderId, Id, Mode, Request
from pando.backend.tools.mutation import MutationRequest

Position = Literal["before", "after", "body-start", "body-end", "replace", "fill-child"]
_SOME = Meta(min_length=1, max_length=MAX_ADOPTED_ROOTS)

# The fields that each form needs, and those that it may have besides.
_FORMS = (
    (("existingNodeId", "targetSequenceId", "targetIndex"), ()),
    (("parentDirectoryId", "name", "code"), ("mode", "language")),
    (("edits",), ("role", "predecessorNodeId")),
    (("nodeId", "position", "code"), ("role", "predecessorNodeId", "adopt")),
)
_FORM_FIELDS = {name for form in _FORMS for names in form for name in names}


class Destination(Request, frozen=True):
    root_index: Count
    child_index_path: Annotated[list[Count], _SOME]


class Adopt(Request, frozen=True):
    node_ids: Annotated[list[Id], _SOME, Meta(extra_json_schema={"uniqueItems": True})]
    destination: Destination

    def __post_init__(self) -> None:
        if len(set(self.node_ids)) < len(self.node_ids):
            raise ValueError("`nodeIds` names a node twice")

    @property
    def adoption(self) -> Adoption:
        destination = self.destination
        return Adoption(tuple(map(parse_id, self.node_ids)), destination.root_index, destination.child_index_path)


class InsertEdit(Request, frozen=True):
    node_id: Id
    position: Position
    code: str
    role: str | None = None
    predecessor_node_id: Id | None = None
    adopt: Annotated[list[Adopt], _SOME] | None = None


class InsertRequest(MutationRequest, frozen=True):
    node_id: Id | None = None
    position: Position | None = None
    code: str | None = None
    role: str | None = None
    predecessor_node_id: Id | None = None
    adopt: Annotated[list[Adopt], _SOME] | None = None
    edits: Annotated[list[InsertEdit], Meta(min_length=1, max_length=MAX_BATCH_EDITS)] | None = None
    create_new_file: bool = False
    parent_directory_id: FolderId | None = None
    name: EntryName | None = None
    mode: Mode | None = None
    language: Annotated[str, Meta(extra_json_schema={"enum": list(LANGUAGE_NAMES)})] | None = None
    existing_node_id: Id | None = None
    target_sequence_id: Id | None = None
    target_index: Count | None = None

    def __post_init__(self) -> None:
        names = zip(self.__struct_fields__, self.__struct_encode_fields__, strict=True)
        given = {wire for name, wire in names if wire in _FORM_FIELDS and getattr(self, name) is not None}
        needed, optional = next((form for form in _FORMS if given & set(form[0]) - {"code"}), _FORMS[-1])
        if missing := [name for name in needed if name not in given]:
            raise ValueError(f"Missing field `{missing[0]}`: this form of request needs {', '.join(needed)}")
        if self.existing_node_id and self.create_new_file:
            given.add("createNewFile")
        if extra := sorted(given - {*needed, *optional}):
            raise ValueError(f"`{extra[0]}` does not go with `{needed[0]}`")
        if self.language not in (None, *LANGUAGE_NAMES):
            raise ValueError(f"`language` is one of {', '.join(LANGUAGE_NAMES)}")


def steps_of(request: InsertRequest) -> list[Step]:
    """Refuses what is wrong with the request as a whole."""
    codes = [edit.code for edit in request.edits or ()] or [request.code or ""]
    if sum(len(code.encode()) for code in codes) > MAX_NEW_CODE_BYTES:
        message = f"A request takes at most {MAX_NEW_CODE_BYTES // MIB} MiB of new code."
        raise Refusal("limit-exceeded", message, "Send it in several requests.")
    if request.parent_directory_id and request.name:
        return [_new_file(request, request.parent_directory_id, request.name)]
    if request.create_new_file:
        raise invalid("`createNewFile` needs parentDirectoryId, name and code.", "Leave it out to edit a file.")
    if request.existing_node_id and request.target_sequence_id:
        node_id, sequence_id = parse_id(request.existing_node_id), parse_id(request.target_sequence_id)
        return [partial(plan_relocation, node_id=node_id, sequence_id=sequence_id, index=request.target_index or 0)]
    fill = (request.role, request.predecessor_node_id)
    if request.node_id and request.position:
        return [partial(_plan_edit, edit=InsertEdit(request.node_id, request.position, codes[0], *fill, request.adopt))]
    if fill != (None, None):
        raise invalid("`role` and `predecessorNodeId` do not apply to a whole batch.", "Put them in their edit.")
    return [partial(_plan_edit, edit=edit) for edit in request.edits or ()]


def _new_file(request: InsertRequest, folder: str, name: str) -> Step:
    if not request.create_new_file:
        message = "parentDirectoryId and name describe a new file, but `createNewFile` is not true."
        raise invalid(
            message, "Set it to create the file. To add to one that exists, use its rootNodeId with body-end."
        )
    mode = int(request.mode or "0644", 8)
    return lambda candidate: plan_new_file(candidate, folder, name, request.code or "", mode, request.language)


def _plan_edit(candidate: Candidate, edit: InsertEdit) -> Effect:
    adoptions = tuple(adopt.adoption for adopt in edit.adopt or ())
    node_id = parse_id(edit.node_id)
    if edit.position == "fill-child":
        if edit.role is None or edit.predecessor_node_id is None:
            raise invalid("fill-child needs `role` and `predecessorNodeId`.", "Copy them from missingChildren.")
        return plan_fill_child(candidate, node_id, edit.role, parse_id(edit.predecessor_node_id), edit.code, adoptions)
    if (edit.role, edit.predecessor_node_id) != (None, None):
        raise invalid("`role` and `predecessorNodeId` apply to fill-child only.", "Leave them out.")
    return plan_insert(candidate, candidate.view.node(node_id), edit.position, edit.code, adoptions)
