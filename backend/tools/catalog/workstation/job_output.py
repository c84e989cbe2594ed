"""The tools behind the Jobs screen's output panes."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace

from pando.backend.jobs.output import opened_output
from pando.backend.jobs.service import Jobs
from pando.backend.jobs.transcript import Transcript
from pando.backend.model.limits import MAX_FIND_CHARACTERS
from pando.backend.model.replies.jobs import JobMatch, JobWindow
from pando.backend.model.requests import Request
from pando.backend.tools.catalog.shell import JobId, Offset
from pando.backend.tools.tool import Call, Tool


class WindowRequest(Request, frozen=True):
    """Without an offset, the last rows."""

    job_id: JobId
    offset: Offset | None = None


class FindRequest(Request, frozen=True):
    """An offset of -1 stands before the first row."""

    job_id: JobId
    text: Annotated[str, Meta(min_length=1, max_length=MAX_FIND_CHARACTERS)]
    offset: Annotated[int, Meta(ge=-1, le=2**53 - 1)]
    backward: bool = False


def _window(call: Call, request: WindowRequest) -> JobWindow:
    jobs = call.workspace.service(Jobs)
    # The record is read first, so that one which has ended comes with all of its output.
    job = jobs.get(request.job_id)
    with opened_output(jobs.output_file(job, "both")) as file:
        window = Transcript(file).window(request.offset)
    return JobWindow(job=replace(job.to_reply(), command=job.command), **asdict(window))


def _find(call: Call, request: FindRequest) -> JobMatch:
    jobs = call.workspace.service(Jobs)
    with opened_output(jobs.output_file(jobs.get(request.job_id), "both")) as file:
        return JobMatch(Transcript(file).find(request.text, request.offset, backward=request.backward))


TOOLS = [
    Tool(
        "pane-job", "Read the coloured rows around a place in a job's output.", WindowRequest, _window, "person", True
    ),
    Tool("pane-job-find", "Find the next row of a job's output with some text.", FindRequest, _find, "person", True),
]
