"""The tools behind the `run` command. What they need is imported on first use."""

import shlex
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.jobs.runs.service import Runs
from pando.backend.jobs.service import Jobs
from pando.backend.model.limits import MAX_JOB_SECONDS, RUN_SECONDS
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.jobs import EndpointCall, Reindexed, RunList, RunState
from pando.backend.model.requests import Request
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.rights import Rights

_Word = Annotated[str, Meta(max_length=65_536)]


class WorkRequest(Request, frozen=True):
    """`folder` is where in the project the command was given. `app` and `headers` go with a route."""

    kind: Literal["script", "task", "migration", "endpoint", "reindex"]
    target: Annotated[str, Meta(max_length=4096)] = ""
    folder: Annotated[str, Meta(max_length=4096)] = ""
    app: Annotated[str, Meta(max_length=4096)] = ""
    headers: Annotated[tuple[Annotated[str, Meta(max_length=8192)], ...], Meta(max_length=50)] = ()

    def __post_init__(self) -> None:
        if (self.app or self.headers) and self.kind != "endpoint":
            raise ValueError("Only an endpoint takes an app or headers")


class StartRequest(WorkRequest, frozen=True):
    arguments: Annotated[tuple[_Word, ...], Meta(max_length=1000)] = ()
    body: str | None = None
    timeout_seconds: Annotated[int, Meta(ge=1, le=MAX_JOB_SECONDS)] = RUN_SECONDS

    @property
    def is_change(self) -> bool:
        return True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.body is not None and self.kind != "endpoint":
            raise ValueError("Only an endpoint takes a body")
        if self.arguments and self.kind in ("endpoint", "reindex"):
            raise ValueError("Only a script, a task or a migration takes arguments")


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
    from pando.backend.tools.run_kinds import RouteOptions, command_for

    _require_right(call)
    runs = call.workspace.service(Runs)
    what = (request.kind, request.target, request.folder, request.arguments, request.body)
    command = command_for(call.workspace, *what, RouteOptions(request.app, request.headers))
    return runs.describe(runs.start(request.kind, request.target, command, call.author, request.timeout_seconds * 1000))


@tool("run-work", "Do the host's part of a run, when its job asks.", audience="commands")
def _work(call: Call, request: WorkRequest) -> Reindexed | EndpointCall:
    from pando.backend.tools.run_kinds import RouteOptions, work

    _require_right(call)
    return work(call, request.kind, request.target, request.folder, RouteOptions(request.app, request.headers))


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
