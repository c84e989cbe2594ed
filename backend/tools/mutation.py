"""What every tool that changes the program has in common."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.stale_reads import ReadMarks
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.model.risks import check_codes
from pando.backend.model.snapshots import HistoryType
from pando.backend.tools.tool import Call, Tool, request_model


class MutationRequest(Request, frozen=True, kw_only=True):
    compiler_check: bool = True
    dry_run: bool = False
    expected_snapshot_id: Id | None = None
    accept: tuple[str, ...] = ()

    @property
    def is_change(self) -> bool:
        return not self.dry_run


class LastTrial:
    """The person's latest dry run, which the workstation draws in full."""

    candidate: Candidate | None = None

    def hold(self, candidate: Candidate) -> None:
        self.candidate = candidate


def edit_for(call: Call, request: MutationRequest, history_type: HistoryType, operation: str) -> Edit:
    check_codes(request.accept)
    options = (request.compiler_check, request.dry_run, optional_id(request.expected_snapshot_id))
    edit, state = (
        Edit(call.author, history_type, operation, *options, call.cancelled.is_set, accept=request.accept),
        call.connection.state,
    )
    # The person is shown what an edit would overwrite, and an agent is held to what it has read.
    if call.author.is_person:
        return replace(edit, on_trial=state(LastTrial).hold)
    return replace(edit, marks=state(ReadMarks))


def listed_elsewhere(call: Call, refusal: Refusal) -> Refusal:
    """For a reply that lists the places in a field of its own. The workstation reads only `places`."""
    if not call.author.is_person:
        refusal.places = refusal.places[:1]
    return refusal


def atomic_mutation(
    name: str, description: str, history_type: HistoryType, *, guide: str, destructive: bool = False
) -> Callable[[Callable[[Candidate, Any], None]], Tool]:
    """Makes of a `plan` a tool that makes one snapshot or none."""

    def tool_for(plan: Callable[[Candidate, Any], None]) -> Tool:
        def handle(call: Call, request: MutationRequest) -> Json:
            edit = edit_for(call, request, history_type, name)
            return run_edit(call.workspace, edit, lambda candidate: plan(candidate, request))

        return Tool(name, description, request_model(plan), handle, destructive=destructive, guide=guide, plan=plan)

    return tool_for
