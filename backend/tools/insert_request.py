"""The forms of an insert request, and the steps that each stands for."""

from functools import partial
from typing import Annotated, Literal

from msgspec import Meta, field

from pando.backend.browse.locate import locate_node
from pando.backend.edits.batches import Step
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.insert import plan_fill_child, plan_insert, plan_relocation
from pando.backend.edits.planners.move_node import Adoption
from pando.backend.edits.planners.new_file import plan_new_file
from pando.backend.edits.planners.structural_receipt import Effect
from pando.backend.edits.planners.to_path import with_folders_made
from pando.backend.languages.registry import LANGUAGE_NAMES
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_ADOPTED_ROOTS, MAX_BATCH_EDITS, MAX_NEW_CODE_BYTES, MIB
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.requests import Count, EntryName, FolderId, Id, Mode, Request
from pando.backend.tools.mutation import MutationRequest
from pando.backend.tools.targets import Line, NameText, PathText, project_path, source_at
from pando.backend.workspace.declaration_extent import whole_of
from pando.backend.workspace.view import View

Position = Literal["before", "after", "body-start", "body-end", "replace", "fill-child"]
_SOME = Meta(min_length=1, max_length=MAX_ADOPTED_ROOTS)

# The fields that each form needs, and those that it may have besides.
_FORMS = (
    (("existingNodeId", "targetSequenceId", "targetIndex"), ()),
    (("file_path", "code"), ("name", "line", "position", "adopt")),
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
    position: Position
    code: str
    file_path: PathText | None = field(default=None, name="file_path")
    name: NameText | None = None
    line: Line | None = None
    node_id: Id | None = None
    role: str | None = None
    predecessor_node_id: Id | None = None
    adopt: Annotated[list[Adopt], _SOME] | None = None

    def __post_init__(self) -> None:
        if (self.file_path is None) == (self.node_id is None) or (self.node_id and (self.name or self.line)):
            raise ValueError("Give either `file_path`, with `name` or `line` for a part of the file, or `nodeId`")


class InsertRequest(MutationRequest, frozen=True):
    file_path: PathText | None = field(default=None, name="file_path")
    name: EntryName | None = None
    line: Line | None = None
    node_id: Id | None = None
    position: Position | None = None
    code: str | None = None
    role: str | None = None
    predecessor_node_id: Id | None = None
    adopt: Annotated[list[Adopt], _SOME] | None = None
    edits: Annotated[list[InsertEdit], Meta(min_length=1, max_length=MAX_BATCH_EDITS)] | None = None
    create_new_file: bool = False
    parent_directory_id: FolderId | None = None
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
        if self.file_path and self.create_new_file:
            optional = ("mode", "language")
        elif self.file_path and not self.position:
            raise ValueError("Missing field `position`")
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
    if request.parent_directory_id or (request.file_path and request.create_new_file):
        return [_new_file(request)]
    if request.create_new_file:
        raise invalid("`createNewFile` needs file_path and code.", "Leave it out to edit a file.")
    if request.existing_node_id and request.target_sequence_id:
        node_id, sequence_id = parse_id(request.existing_node_id), parse_id(request.target_sequence_id)
        return [partial(plan_relocation, node_id=node_id, sequence_id=sequence_id, index=request.target_index or 0)]
    fill = (request.role, request.predecessor_node_id)
    targets = _Targets()
    if request.position:
        target = (request.file_path, request.name, request.line, request.node_id)
        edit = InsertEdit(request.position, codes[0], *target, *fill, request.adopt)
        return [partial(_plan_edit, edit=edit, targets=targets)]
    if fill != (None, None):
        raise invalid("`role` and `predecessorNodeId` do not apply to a whole batch.", "Put them in their edit.")
    return [partial(_plan_edit, edit=edit, targets=targets) for edit in request.edits or ()]


class _Targets:
    """A batch's lines all count in the files as they were before it, since its edits may fail or change their order."""

    def __init__(self) -> None:
        self._start: View | None = None

    def begin(self, view: View) -> None:
        self._start = self._start or view

    def node_id(self, candidate: Candidate, edit: InsertEdit) -> int:
        if edit.node_id:
            return parse_id(edit.node_id)
        view = self._start if edit.line and self._start else candidate.view
        node = locate_node(view, source_at(view, edit.file_path or ""), edit.name, edit.line)
        if edit.line:
            candidate.named_by_line.add(node.source.document_id)
        return (whole_of(view.language(node.source), node) if edit.position in ("before", "after") else node).id


def _new_file(request: InsertRequest) -> Step:
    if not request.create_new_file:
        message = "parentDirectoryId and name describe a new file, but `createNewFile` is not true."
        raise invalid(
            message, "Set it to create the file. To add to one that exists, use its rootNodeId with body-end."
        )
    mode = int(request.mode or "0644", 8)

    def plan(candidate: Candidate) -> Effect:
        folder, name = request.parent_directory_id or "", request.name or ""
        if request.file_path:
            folder, name = with_folders_made(candidate, project_path(candidate.view, request.file_path, "file_path"))
        return plan_new_file(candidate, folder, name, request.code or "", mode, request.language)

    return plan


def _plan_edit(candidate: Candidate, edit: InsertEdit, targets: _Targets) -> Effect:
    targets.begin(candidate.view)
    if edit.file_path and edit.position.startswith("body-") and not (edit.name or edit.line or edit.adopt or edit.role):
        path = project_path(candidate.view, edit.file_path, "file_path")
        if path not in candidate.view.manifest.by_path:
            code = edit.code.removesuffix("\n") + "\n"
            return plan_new_file(candidate, *with_folders_made(candidate, path), code, 0o644, None)
    adoptions = tuple(adopt.adoption for adopt in edit.adopt or ())
    node_id = targets.node_id(candidate, edit)
    if edit.position == "fill-child":
        if edit.role is None or edit.predecessor_node_id is None:
            raise invalid("fill-child needs `role` and `predecessorNodeId`.", "Copy them from missingChildren.")
        return plan_fill_child(candidate, node_id, edit.role, parse_id(edit.predecessor_node_id), edit.code, adoptions)
    if (edit.role, edit.predecessor_node_id) != (None, None):
        raise invalid("`role` and `predecessorNodeId` apply to fill-child only.", "Leave them out.")
    return plan_insert(candidate, candidate.view.node(node_id), edit.position, edit.code, adoptions)
