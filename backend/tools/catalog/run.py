"""The tools behind the `run` command. What they need is imported on first use."""

import shlex
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.jobs.runs.service import Runs
from pando.backend.jobs.service import Jobs
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.jobs import EndpointCall, Reindexed, RunList, RunState
from pando.backend.model.requests import Request
from pando.backend.tools.run_requests import StartRequest, WorkRequest
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.rights import Rights


class RunsRequest(Request, frozen=True):
    action: Literal["list", "status", "cancel"]
    run_id: Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,17}\Z")] | None = None

    is_idle = True

    def __post_init__(self) -> None:
        if (self.action == "list") != (self.run_id is None):
            raise ValueError("`runId` goes with `status` and `cancel`, which need it")


def _require_right(call: Call) -> None:
    if not call.workspace.service(Rights).allows(call.author, "changes"):
        switch = f"pando allow changes on --agent {shlex.quote(call.author.name)}"
        message = f"Allow changes is off for {call.author.name}, and stored code has effects."
        raise Refusal("changes-not-allowed", message, f"It runs once the person has run `{switch}`.")


@tool("run-start", "Start a run.", audience="commands")
def _start(call: Call, request: StartRequest) -> RunState:
    from pando.backend.tools.run_kinds import command_for

    _require_right(call)
    runs = call.workspace.service(Runs)
    command = command_for(call.workspace, request)
    return runs.describe(runs.start(request.kind, request.target, command, call.author, request.timeout_seconds * 1000))


@tool("run-work", "Do the host's part of a run, when its job asks.", audience="commands")
def _work(call: Call, request: WorkRequest) -> Reindexed | EndpointCall:
    from pando.backend.tools.run_kinds import work

    _require_right(call)
    return work(call, request)


@tool("runs", "List runs, or look at or cancel one.", audience="commands")
def _runs(call: Call, request: RunsRequest) -> RunList | RunState:
    runs = call.workspace.main.service(Runs)
    if request.run_id is None:
        return RunList([runs.describe(run) for run in runs.of(call.author)])
    run = runs.get(int(request.run_id))
    if request.action == "cancel":
        if run not in runs.of(call.author):
            raise invalid(f"Run {run.number} is someone else's.", "`run list` gives your own.")
        call.workspace.main.service(Jobs).cancel(run.job_id)
    return runs.describe(run)
