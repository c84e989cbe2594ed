"""The tools behind the Jobs screen's output panes, and behind `$`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict, replace

from pando.backend.jobs.command_folders import folders_used
from pando.backend.jobs.command_history import remember_command, typed_commands
from pando.backend.jobs.mentioned_places import mentioned_places
from pando.backend.jobs.output import opened_output
from pando.backend.jobs.records import Job
from pando.backend.jobs.service import Jobs
from pando.backend.jobs.terminal.service import COLOURED, Terminals
from pando.backend.jobs.transcript import Transcript
from pando.backend.model.limits import MAX_FIND_CHARACTERS, MAX_UNREAD_INPUT_BYTES, PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.code import Definition
from pando.backend.model.replies.jobs import JobMatch, JobPlaces, JobWindow, TypedCommand, TypedCommands
from pando.backend.model.requests import Request
from pando.backend.model.text import printable
from pando.backend.tools.catalog.shell import JobId, Offset
from pando.backend.tools.tool import Call, tool

_Cells = Annotated[int, Meta(ge=1, le=2000)]


class WindowRequest(Request, frozen=True):
    """Without an offset, the last rows."""

    job_id: JobId
    offset: Offset | None = None

    is_idle = True


class FindRequest(Request, frozen=True):
    """An offset of -1 stands before the first row."""

    job_id: JobId
    text: Annotated[str, Meta(min_length=1, max_length=MAX_FIND_CHARACTERS)]
    offset: Annotated[int, Meta(ge=-1, le=2**53 - 1)]
    backward: bool = False


class PlacesRequest(Request, frozen=True):
    """`text` is a line of the job's output."""

    job_id: JobId
    text: Annotated[str, Meta(max_length=65_536)]


class InputRequest(Request, frozen=True):
    """A key is a character or a name, after any modifiers: `é`, `enter`, `ctrl+c`. The paste comes after the keys."""

    job_id: JobId
    keys: Annotated[tuple[Annotated[str, Meta(min_length=1, max_length=64)], ...], Meta(max_length=1000)] = ()
    paste: Annotated[str, Meta(max_length=MAX_UNREAD_INPUT_BYTES)] = ""

    is_idle = True


class ResizeRequest(Request, frozen=True):
    """The size is also that with which your next terminals begin."""

    columns: _Cells
    rows: _Cells
    job_id: JobId | None = None


class RememberRequest(Request, frozen=True):
    command: Annotated[str, Meta(min_length=1, max_length=65_536)]
    terminal: bool


@contextlib.contextmanager
def _transcript(jobs: Jobs, job: Job) -> Iterator[Transcript]:
    terminal = jobs.terminal_of(job)
    with opened_output(jobs.output_file(job, COLOURED if job.terminal else "both")) as file:
        with terminal.held() if terminal else contextlib.nullcontext():
            transcript = Transcript(file, terminal.screen() if terminal else None)
        yield transcript


@tool("pane-job", "Read the coloured rows around a place in a job's output.", audience="person", read_only=True)
def _window(call: Call, request: WindowRequest) -> JobWindow:
    jobs = call.workspace.service(Jobs)
    # The record is read first, so that one which has ended comes with all of its output.
    job = jobs.get(request.job_id)
    with _transcript(jobs, job) as transcript:
        window = transcript.window(request.offset)
    screen = transcript.screen if window.at_end else None
    return JobWindow(job=replace(job.to_reply(), command=job.command), screen=screen, **asdict(window))


@tool("pane-job-find", "Find the next row of a job's output with some text.", audience="person", read_only=True)
def _find(call: Call, request: FindRequest) -> JobMatch:
    jobs = call.workspace.service(Jobs)
    with _transcript(jobs, jobs.get(request.job_id)) as transcript:
        return JobMatch(transcript.find(request.text, request.offset, backward=request.backward))


@tool("pane-job-places", "Find the code that a line of output names.", audience="person", read_only=True)
def _places(call: Call, request: PlacesRequest) -> JobPlaces:
    """At the head of the job's fork, where they can be edited, unless the file has changed since the job saw it."""
    workspace, job = call.workspace, call.workspace.service(Jobs).get(request.job_id)
    head = job.snapshot_id
    # The fork may have been dropped.
    with contextlib.suppress(Refusal):
        head = workspace.on_fork(job.fork).head if job.fork else head
    seen = head if job.head_moved else job.snapshot_id
    entries, now = (workspace.view(each).manifest.by_path for each in (seen, head))
    top = Path(job.folder or workspace.locations.sibling)
    files = [path for path, entry in entries.items() if entry.kind == "file"]
    found = mentioned_places(request.text, files, [top, workspace.locations.checkout], folders_used(job.command, top))
    places = [
        Definition(str(entries[path].document_id), line=line, column=max(column - 1, 0), path=printable(path))
        for path, line, column in found[:PAGE_SIZE]
    ]
    is_unchanged = all(now.get(each.path) == entries[each.path] for each in found)
    return JobPlaces(str(head if is_unchanged else seen), places)


@tool("pane-job-input", "Type into a job's terminal.", audience="person")
def _input(call: Call, request: InputRequest) -> Reply:
    jobs = call.workspace.service(Jobs)
    terminal = jobs.require_terminal(jobs.get(request.job_id))
    terminal.press(list(request.keys))
    if request.paste:
        terminal.paste(request.paste)
    return Reply()


@tool("pane-job-resize", "Give a job's terminal the size of its pane.", audience="person")
def _resize(call: Call, request: ResizeRequest) -> Reply:
    jobs, size = call.workspace.service(Jobs), (request.columns, request.rows)
    if request.job_id and (terminal := jobs.terminal_of(jobs.get(request.job_id))):
        terminal.resize(size)
    call.workspace.service(Terminals).pane_size = size
    return Reply()


@tool("pane-commands", "List the commands that you have typed.", audience="person", read_only=True)
def _commands(call: Call, request: Request) -> TypedCommands:
    return TypedCommands(typed_commands(call.workspace.store.database))


@tool("pane-remember-command", "Add to the commands that you have typed.", audience="person")
def _remember(call: Call, request: RememberRequest) -> Reply:
    remember_command(call.workspace.store.database, TypedCommand(request.command, request.terminal))
    return Reply()
