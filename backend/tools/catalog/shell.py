"""The shell tool."""

import time
from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.jobs.on_snapshot import start_on_snapshot
from pando.backend.jobs.output import size_of
from pando.backend.jobs.records import Job
from pando.backend.jobs.service import Jobs
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import (
    JOB_GRACE_SECONDS,
    JOB_OUTPUT_TAIL_BYTES,
    JOB_SECONDS,
    JOB_WAIT_SECONDS,
    MAX_JOB_OUTPUT_BYTES,
    MAX_JOB_SECONDS,
    MAX_JOB_WAIT_SECONDS,
    MAX_PATH_BYTES,
    MAX_RUNNING_JOBS,
    MIB,
    TERMINAL_QUIET_SECONDS,
)
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.jobs import JobRecord
from pando.backend.model.requests import Id, Request
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.grants import NETWORK, Need

JobId = Annotated[str, Meta(pattern=r"^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}\Z")]
Offset = Annotated[int, Meta(ge=0, le=2**53 - 1)]

_READ_BYTES = 8192
_LONGEST_STATUS_WAIT_MS = 30_000
_BESIDE_OUTPUT = ("jobId", "state", "exitCode", "snapshotId", "whyNotCounted", "warnings", "ports")
# The first field of each action is required. `run` with a job's ID has fields of its own.
_FIELDS = {
    "run": ("command", "timeoutMs", "waitMs", "snapshotId", "terminal", "input", "ask"),
    "start": ("command", "timeoutMs", "snapshotId", "terminal", "input", "ask"),
    "status": ("jobId", "waitMs"),
    "read": ("jobId", "stream", "offset", "maxBytes"),
    "cancel": ("jobId",),
}
_FIELDS_OF_WAITING_AGAIN = ("jobId", "waitMs", "input")

_GUIDE = f"""\
Runs a bash command in the sibling, a folder that shows the head as files, with the project's dependencies and the
user's toolchains. Use it to build and test; change managed code with the edit tools.

```json
{{"action": "run", "command": "ls src"}}
```

| Action | Fields | Does |
|---|---|---|
| `run` | `command`, `waitMs`, `timeoutMs` | Waits {JOB_WAIT_SECONDS} s by default. Returns `exitCode` and `text`. |
| `run` | `jobId`, `waitMs`, `input` | The same for a job that was still `running`, after typing `input` into it. |
| `start` | `command`, `timeoutMs` | Returns at once, with a `jobId`. The default timeout is {JOB_SECONDS} s. |
| `status` | `jobId`, `waitMs` | Waits up to `waitMs`, at most 30 s, for the job to end. |
| `read` | `jobId`, `stream`, `offset`, `maxBytes` | The exact `text` of `stdout`, `stderr` or `both`. |
| `cancel` | `jobId` | Ends all of the job's processes, by force after {JOB_GRACE_SECONDS} s. So does a timeout. |

```text
{{"action": "status", "jobId": "…", "waitMs": 30000}}
{{"action": "read", "jobId": "…", "stream": "stderr", "offset": 0}}
```

- `run` joins stderr to stdout, so `text` has both in order. It leaves out colours, redraws and the middle of a long
  output, and says where to `read` that. Its default timeout is {JOB_SECONDS} s after the wait. Cancelling the call
  that started the job cancels the job.
- `state` is `running`, `exited` (with `exitCode`), `cancelled`, `timed-out`, or `lost` after a crash of the host.
- The result is about `snapshotId` unless `whyNotCounted` says otherwise: there were drafts, the head, a file or the
  packages changed meanwhile, or it ran elsewhere. So edit or install first, then test in a new job. Heed `warnings`.
- With `snapshotId`, a command runs on that snapshot, in a folder that is deleted afterwards. No head moves.
- The checkout's ignored files, such as `.env`, are withheld unless they are dependencies or build output. To get one,
  a variable or the network, add `"ask": {{"files": [".env"], "variables": ["API_URL"], "network": true}}` to `run` or
  `start`. The job is `running` and starts once the person agrees. Never copy such a file's content into the project.
- Offsets count bytes. Go on from `nextOffset` until `exhausted`; an offset inside a character is refused. A stream
  keeps {MAX_JOB_OUTPUT_BYTES // MIB} MiB: its beginning and its last {JOB_OUTPUT_TAIL_BYTES // MIB} MiB.
- What a job leaves in the background ends with it. It outlives your connection. At most {MAX_RUNNING_JOBS} run at once.
- A job has no input, unless you start it with `terminal: true` or some `input`: for a prompt, a debugger or a REPL.
  `input` is typed as it is, so end a line with `\\n`; `\\u0003` is Ctrl+C and `\\u0004` ends the input. Only your own
  jobs take it. `run` then returns once the job has printed and been quiet for {TERMINAL_QUIET_SECONDS} s.
  Its text is what the terminal shows, all in `stdout`, and the part that is still on the screen may change.
- Writing never changes a snapshot. Ignored paths are derived output. Any other file that you write or delete is a
  draft; selecting another snapshot sets drafts aside until you come back.
- The command `help` lists the commands that Pando adds to bash, and what `.pando/` holds.
- `git status`, `diff` and `log` work, on a repository of the sibling's own.
- `watch` does not exist, nor do networking commands until the person allows the network. A `confined` job has no
  network until then either, and has its own home, caches and /tmp. It sees neither the checkout nor the person's
  files and variables. One that is not confined reaches all of those: keep to the project.
- Your jobs reach each other's ports. `ports` gives the person's link to each: `start` a dev server, and pass that on.
- A job is killed past its limit of memory or processes, and a warning says so.
- Installing packages adds an `indexing` snapshot, from which on the compiler sees them. The changed package.json and
  lock file are drafts.
"""


class Ask(Request, frozen=True):
    network: bool = False
    files: Annotated[tuple[Annotated[str, Meta(max_length=MAX_PATH_BYTES)], ...], Meta(max_length=20)] = ()
    variables: Annotated[tuple[Annotated[str, Meta(pattern=r"^[A-Za-z_]\w{0,199}\Z")], ...], Meta(max_length=20)] = ()

    @property
    def needs(self) -> list[Need]:
        named = [*(Need("file", path) for path in self.files), *(Need("variable", name) for name in self.variables)]
        return [NETWORK, *named] if self.network else named


class ShellRequest(Request, frozen=True):
    action: Literal["run", "start", "status", "read", "cancel"]
    command: Annotated[str, Meta(min_length=1, max_length=65_536)] | None = None
    timeout_ms: Annotated[int, Meta(ge=1000, le=MAX_JOB_SECONDS * 1000)] | None = None
    snapshot_id: Id | None = None
    ask: Ask | None = None
    job_id: JobId | None = None
    wait_ms: Annotated[int, Meta(ge=0, le=MAX_JOB_WAIT_SECONDS * 1000)] | None = None
    stream: Literal["stdout", "stderr", "both"] | None = None
    offset: Offset | None = None
    max_bytes: Annotated[int, Meta(ge=4, le=65_536)] | None = None
    terminal: bool | None = None
    input: Annotated[str, Meta(min_length=1, max_length=65_536)] | None = None

    is_idle = True

    @property
    def is_change(self) -> bool:
        return bool(self.command) and not self.snapshot_id

    def __post_init__(self) -> None:
        names = zip(self.__struct_fields__[1:], self.__struct_encode_fields__[1:], strict=True)
        given = [key for name, key in names if getattr(self, name) is not None]
        waits_again = self.action == "run" and self.job_id and not self.command
        allowed = _FIELDS_OF_WAITING_AGAIN if waits_again else _FIELDS[self.action]
        if allowed[0] not in given:
            raise ValueError(f"`{self.action}` needs `{allowed[0]}`")
        if stray := [key for key in given if key not in allowed]:
            raise ValueError(f"`{stray[0]}` does not apply to `{self.action}`")
        if self.input and self.terminal is False:
            raise ValueError("`input` needs a terminal")
        if self.action == "status" and (self.wait_ms or 0) > _LONGEST_STATUS_WAIT_MS:
            raise ValueError(f"`waitMs` of `status` is at most {_LONGEST_STATUS_WAIT_MS}; `run` waits longer")


def _start(call: Call, request: ShellRequest, timeout_ms: int) -> Job:
    workspace, joins_streams = call.workspace, request.action == "run"
    has_terminal = bool(request.terminal or request.input)
    what = (request.command or "", call.author, timeout_ms)
    asked = request.ask.needs if request.ask else []
    if request.snapshot_id:
        snapshot = workspace.snapshot(parse_id(request.snapshot_id))
        job = start_on_snapshot(
            workspace, snapshot.id, *what, joins_streams=joins_streams, terminal=has_terminal, asked=asked
        )
    else:
        job = workspace.service(Jobs).start(*what, joins_streams=joins_streams, terminal=has_terminal, asked=asked)
    jobs = workspace.main.service(Jobs)
    if request.input and (terminal := jobs.terminal_of(job)):
        try:
            terminal.send(request.input.encode())
        except Refusal:
            # A job may end without reading. One that still runs would wait for ever, and nobody has its ID.
            if jobs.cancel(job.id).state == "cancelled":
                raise
    return job


def _type(call: Call, jobs: Jobs, job: Job, text: str) -> None:
    if job.author != call.author:
        raise Refusal("not-allowed", f"This job is {job.author.name}'s.", "Only your own jobs take your input.")
    jobs.require_terminal(job).send(text.encode())


def _require_readable(call: Call, job: Job) -> None:
    if (job.saw_withheld or job.author.is_person) and not call.author.is_person and job.author != call.author:
        message = "That job had files or variables that are withheld from you, which its output may show."
        raise Refusal("not-allowed", message, "Run the command yourself.")


def _run(call: Call, request: ShellRequest) -> Json:
    jobs, job_id = call.workspace.main.service(Jobs), request.job_id or ""
    wait_ms = JOB_WAIT_SECONDS * 1000 if request.wait_ms is None else request.wait_ms
    began = time.monotonic()
    if request.command:
        timeout_ms = request.timeout_ms or wait_ms + JOB_SECONDS * 1000
        job_id = _start(call, request, timeout_ms).id
    elif request.input:
        _type(call, jobs, jobs.get(job_id), request.input)
    terminal = jobs.terminal_of(jobs.get(job_id))

    def should_stop() -> bool:
        is_quiet = bool(terminal and began < terminal.active_at < time.monotonic() - TERMINAL_QUIET_SECONDS)
        return is_quiet or call.cancelled.is_set()

    job = jobs.wait(job_id, wait_ms / 1000, should_stop)
    if request.command and call.cancelled.is_set():
        # The caller never learns the ID, and so could not end the job.
        job = jobs.cancel(job_id)
    _require_readable(call, job)
    record = to_wire(job.to_reply())
    reply = {key: record[key] for key in _BESIDE_OUTPUT if key in record} | {"text": jobs.excerpt(job)}
    if not job.confined:
        reply |= {"confined": False, "network": True}
    if job.state == "running":
        reply["nextRequest"] = {"action": "run", "jobId": job_id}
    return reply


@tool(
    "shell",
    "Build and test the head. Action run gives a bash command's exit code and output; start does not wait.",
    guide=_GUIDE,
)
def _shell(call: Call, request: ShellRequest) -> JobRecord | Json:
    if request.action == "run":
        return _run(call, request)
    jobs, job_id = call.workspace.main.service(Jobs), request.job_id or ""
    if request.command:
        return _start(call, request, request.timeout_ms or JOB_SECONDS * 1000).to_reply()
    if request.action == "cancel":
        if jobs.get(job_id).is_automatic and not call.author.is_person:
            raise Refusal("not-allowed", "That job is a check of the person's.", "It ends when its review is replaced.")
        job = jobs.cancel(job_id)
    else:
        job = jobs.wait(job_id, (request.wait_ms or 0) / 1000, call.cancelled.is_set)
    record = to_wire(job.to_reply())
    if request.action == "read":
        _require_readable(call, job)
        output = jobs.read(job, request.stream or "stdout", request.offset or 0, request.max_bytes or _READ_BYTES)
        return {key: record[key] for key in _BESIDE_OUTPUT if key in record} | output
    return record | {f"{stream}Bytes": size_of(jobs.output_file(job, stream)) for stream in ("stdout", "stderr")}
