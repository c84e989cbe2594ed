"""The person's view of jobs and of the sibling. The person starts and cancels jobs with `shell`, as agents do."""

from typing import Annotated

from msgspec import Meta

from pando.backend.jobs.on_snapshot import start_on_snapshot
from pando.backend.jobs.service import Jobs
from pando.backend.model.limits import MIB, PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.jobs import JobMarks, JobPage, JobRecord, SiblingState
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.model.text import printable
from pando.backend.sibling.service import Sibling
from pando.backend.tools.catalog.shell import JobId, Offset
from pando.backend.tools.tool import Call, tool


class ListRequest(Request, frozen=True):
    """Newest first. For the next page, pass the last job as `before`."""

    snapshot_id: Id | None = None
    before: JobId | None = None
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


class JobRequest(Request, frozen=True):
    job_id: JobId


class OutputRequest(Request, frozen=True):
    """Both streams, in the order in which they were written."""

    job_id: JobId
    offset: Offset = 0
    max_bytes: Annotated[int, Meta(ge=4, le=MIB)] = 65_536

    is_idle = True


@tool("list-jobs", "List jobs, whoever started them.", audience="person", read_only=True)
def _list(call: Call, request: ListRequest) -> JobPage:
    jobs, snapshot_id = call.workspace.service(Jobs), optional_id(request.snapshot_id)
    if snapshot_id:
        call.workspace.snapshot(snapshot_id)
    if request.before:
        jobs.get(request.before)
    found = jobs.table.newest(request.limit + 1, snapshot_id, request.before)
    latest = [jobs.get(job.id) if job.state == "running" else job for job in found[: request.limit]]
    return JobPage([job.to_reply() for job in latest], len(found) <= request.limit, len(jobs.all_running_ids))


@tool("job-marks", "Say which snapshots passed or failed their jobs.", audience="person", read_only=True)
def _marks(call: Call, request: Request) -> JobMarks:
    return JobMarks(call.workspace.service(Jobs).table.marks())


@tool("job-output", "Read a job's two streams as one.", audience="person", read_only=True)
def _output(call: Call, request: OutputRequest) -> Json:
    jobs = call.workspace.service(Jobs)
    job = jobs.get(request.job_id)
    return to_wire(job.to_reply()) | jobs.read(job, "both", request.offset, request.max_bytes)


@tool("rerun-job", "Run a job's command again, where it ran.", audience="person")
def _rerun(call: Call, request: JobRequest) -> JobRecord:
    jobs = call.workspace.service(Jobs)
    earlier = jobs.get(request.job_id)
    what = (earlier.command, call.author, earlier.timeout_ms)
    if not earlier.fork:
        return start_on_snapshot(
            call.workspace, earlier.snapshot_id, *what, joins_streams=False, terminal=earlier.terminal
        ).to_reply()
    return call.workspace.on_fork(earlier.fork).service(Jobs).start(*what, terminal=earlier.terminal).to_reply()


@tool("sibling", "Say where the sibling is, and in what state.", audience="person", read_only=True)
def _sibling(call: Call, request: Request) -> SiblingState:
    sibling = call.workspace.service(Sibling)
    location, drifted = sibling.extras.ready()
    drafts = sibling.paths()
    return SiblingState(
        path=printable(str(location.path)),
        mode="fuse" if location.mount else "folder",
        draft_count=len(drafts),
        drafts=[printable(path) for path in drafts[:PAGE_SIZE]],
        differing_lock_files=[printable(path) for path in drifted[:PAGE_SIZE]],
        why_elsewhere=printable(location.why_elsewhere or ""),
        why_unmounted=printable(location.why_unmounted or ""),
    )
