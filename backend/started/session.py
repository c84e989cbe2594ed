"""An agent's process, and the protocol spoken with it. Importing the protocol's package takes a second.

One thread makes a `Session` and calls it, since bubblewrap dies with the thread that started it. Each call runs the
event loop until the agent has answered, so a silent or flooding agent holds up that thread alone.
"""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, cast

import acp
from acp import schema
from pydantic import ValidationError

from pando.backend.context.settings import OWN_SERVER
from pando.backend.jobs.confinement.job_processes import JobProcesses
from pando.backend.jobs.confinement.resource_limits import PREFER_KILLING, LimitWatch
from pando.backend.jobs.sandbox import job_settings
from pando.backend.model.limits import AGENT_INTERRUPT_SECONDS, AGENT_START_SECONDS, MAX_REQUEST_BYTES, MIB
from pando.backend.model.refusal import Json
from pando.backend.model.text import ESCAPE, clip
from pando.backend.model.version import VERSION
from pando.backend.started.endings import AgentFailed, AnsweredWithError, Halted, NotSignedIn
from pando.backend.started.launch import Launch
from pando.backend.started.permissions import Permissions
from pando.backend.started.transcript import Transcript

T = TypeVar("T")

_TICK_SECONDS = 0.05
_EXIT_SECONDS = 1.5
_KEPT_ERROR_BYTES = 4000
_AUTH_REQUIRED = acp.RequestError.auth_required().code
# Its input closes even if the host crashes.
_WATCHER = ["/bin/sh", "-c", 'read -r _; kill -s KILL -- "-$0"']
# The empty line shows that the sandbox is set up.
_LAUNCHER = ["/bin/sh", "-c", f'{PREFER_KILLING}; echo; exec "$@"', "sh"]


class _Lines:
    """The package's own transport takes a line of any length."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        self.complaint = ""

    async def send(self, message: Json) -> None:
        self._input.write(json.dumps(message).encode() + b"\n")
        await self._input.drain()

    async def receive(self) -> Json | None:
        while line := await self._line():
            # Programs print banners and warnings.
            with contextlib.suppress(ValueError, RecursionError):
                message = json.loads(line)
                if b"\\ud" in line.lower():
                    message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
                if isinstance(message, dict):
                    return message
        return None

    async def close(self) -> None:
        self._input.close()

    async def _line(self) -> bytes:
        try:
            return await self._output.readline()
        except ValueError:
            self.complaint = f"It sent a message of more than {MAX_REQUEST_BYTES // MIB} MiB."
            return b""


class _Client:
    """Pando offers neither files nor a terminal: agents use their own, in their sandbox."""

    def __init__(self, transcript: Transcript, permissions: Permissions) -> None:
        self._transcript, self._permissions = transcript, permissions
        self.is_replaying = False

    async def session_update(self, session_id: str, update: object, **_: Any) -> None:
        if not self.is_replaying:
            self._transcript.take(update)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: Any
    ) -> schema.RequestPermissionResponse:
        if chosen := await self._permissions.decide(tool_call, options):
            allowed = schema.AllowedOutcome(option_id=chosen, outcome="selected")
            return schema.RequestPermissionResponse(outcome=allowed)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))


class Session:
    """Calls raise `AgentFailed`, or `Halted` once `halting` is set. `on_tick` is called often while they run."""

    def __init__(
        self,
        launch: Launch,
        transcript: Transcript,
        permissions: Permissions,
        halting: threading.Event,
        on_tick: Callable[[], None],
    ) -> None:
        self._launch, self._permissions, self._halting, self._on_tick = launch, permissions, halting, on_tick
        self._client = _Client(transcript, permissions)
        self._loop = asyncio.Runner()
        self._errors = b""
        self._is_closed = False
        self.id = ""
        try:
            self._loop.run(self._spawn())
        except BaseException:
            self._loop.close()
            raise

    def begin(self, earlier_id: str) -> bool:
        """Whether the earlier session was resumed."""
        deadline = time.monotonic() + AGENT_START_SECONDS

        def give_up() -> None:
            if self._halting.is_set():
                raise Halted
            if time.monotonic() > deadline:
                raise self._failure(f"It did not answer within {AGENT_START_SECONDS} s of its start.")

        return self._finish(self._shake_hands(earlier_id), give_up)

    def prompt(self, blocks: list[str], interrupting: threading.Event) -> str:
        """Why the turn ended, in the protocol's words. An agent that ignores an interruption is `Halted`."""
        cancelled_at, cancelling = 0.0, list[asyncio.Task[None]]()

        def give_up() -> None:
            nonlocal cancelled_at
            if not cancelled_at and (interrupting.is_set() or self._halting.is_set()):
                cancelled_at = time.monotonic()
                cancelling.append(asyncio.create_task(self._cancel()))
            patience = _EXIT_SECONDS if self._halting.is_set() else AGENT_INTERRUPT_SECONDS
            if cancelled_at and time.monotonic() > cancelled_at + patience:
                raise Halted

        content: list[Any] = [schema.TextContentBlock(type="text", text=text) for text in blocks]
        self._permissions.is_open = True
        try:
            return self._finish(self._agent.prompt(session_id=self.id, prompt=content), give_up).stop_reason
        except AgentFailed as failure:
            # Some answer an interruption with an error.
            if cancelled_at:
                raise Halted from failure
            raise
        finally:
            self._permissions.close()

    def rest(self, seconds: float) -> None:
        """An agent may still speak between its turns."""
        self._finish(asyncio.sleep(seconds), lambda: None)

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            with self._loop:
                self._loop.run(self._end())

    async def _spawn(self) -> None:
        launch, pipe, settings = self._launch, subprocess.PIPE, job_settings()
        reading, writing = os.pipe()
        sandbox = [*launch.sandbox, "--info-fd", str(writing)] if launch.sandbox else []
        with open(reading, "rb") as report:
            try:
                self._process = await asyncio.create_subprocess_exec(
                    *(*sandbox, *_LAUNCHER, *launch.command),
                    stdin=pipe,
                    stdout=pipe,
                    stderr=pipe,
                    cwd=launch.folder,
                    env=launch.variables,
                    pass_fds=[writing] if sandbox else [],
                    start_new_session=True,
                    limit=MAX_REQUEST_BYTES,
                )
            finally:
                os.close(writing)
            leader = json.loads(report.read() or "{}").get("child-pid", self._process.pid)
        self._watcher = subprocess.Popen(
            [*_WATCHER, str(self._process.pid)], stdin=pipe, stderr=subprocess.DEVNULL, start_new_session=True
        )
        assert self._process.stdout
        is_set_up = await self._process.stdout.readline()
        self._limits = LimitWatch(JobProcesses(leader, bool(sandbox)), settings, "It") if is_set_up else None
        self._lines = _Lines(self._process)
        self._agent = acp.connect_to_agent(cast(acp.Client, self._client), self._lines)
        self._reading_errors = asyncio.create_task(self._read_errors())

    async def _read_errors(self) -> None:
        assert self._process.stderr
        while data := await self._process.stderr.read(1 << 16):
            self._errors = (self._errors + data)[-_KEPT_ERROR_BYTES:]

    async def _shake_hands(self, earlier_id: str) -> bool:
        pando = schema.Implementation(name=OWN_SERVER, version=VERSION)
        greeting = await self._agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=pando)
        if greeting.protocol_version != acp.PROTOCOL_VERSION:
            versions = f"{greeting.protocol_version} of the protocol, and Pando version {acp.PROTOCOL_VERSION}"
            raise self._failure(f"It speaks version {versions}.")
        command, *words = self._launch.server
        server = schema.McpServerStdio(name=OWN_SERVER, command=command, args=words, env=[])
        place: dict[str, Any] = {"cwd": str(self._launch.folder), "mcp_servers": [server], **self._launch.meta}
        if earlier_id and greeting.agent_capabilities and greeting.agent_capabilities.load_session:
            self._client.is_replaying = True
            try:
                await self._agent.load_session(session_id=earlier_id, **place)
                self.id = earlier_id
                return True
            except acp.RequestError as error:
                if error.code == _AUTH_REQUIRED:
                    raise
            finally:
                # Some send the last of the old conversation just after their answer.
                await asyncio.sleep(4 * _TICK_SECONDS)
                self._client.is_replaying = False
        self.id = (await self._agent.new_session(**place)).session_id
        return False

    async def _cancel(self) -> None:
        with contextlib.suppress(OSError):
            await self._agent.cancel(session_id=self.id)
        self._permissions.close()

    def _finish(self, work: Coroutine[Any, Any, T], give_up: Callable[[], None]) -> T:
        return self._loop.run(self._watch(work, give_up))

    async def _watch(self, work: Coroutine[Any, Any, T], give_up: Callable[[], None]) -> T:
        task = asyncio.create_task(work)
        try:
            while True:
                has_ended = self._process.returncode is not None
                if (await asyncio.wait([task], timeout=_TICK_SECONDS))[0]:
                    return task.result()
                if has_ended:
                    raise ConnectionError
                if self._limits and (excess := self._limits.passed()):
                    self._kill()
                    raise self._failure(excess[1])
                self._on_tick()
                give_up()
        except acp.RequestError as error:
            words = clip(f"{error} {json.dumps(error.data, ensure_ascii=False) if error.data else ''}".strip(), 600)
            if error.code == _AUTH_REQUIRED:
                raise NotSignedIn(words) from error
            raise self._failure(f"It answered with an error: {words}", AnsweredWithError) from error
        except ValidationError as error:
            raise self._failure(f"Its answer does not follow the protocol: {clip(str(error), 400)}") from error
        except OSError as error:
            await self._wait_for_exit()
            await asyncio.wait([self._reading_errors], timeout=_EXIT_SECONDS)
            code = self._process.returncode
            ending = "It closed its output." if code is None else f"It ended with status {code}."
            raise self._failure(self._lines.complaint or ending) from error
        finally:
            task.cancel()

    def _failure(self, message: str, kind: type[AgentFailed] = AgentFailed) -> AgentFailed:
        return kind(message, ESCAPE.sub(b"", self._errors).decode(errors="replace").strip())

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    async def _wait_for_exit(self) -> None:
        """`wait` would also wait for whatever holds its pipes."""
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._process.returncode is None and time.monotonic() < deadline:
            await asyncio.sleep(_TICK_SECONDS / 5)

    async def _end(self) -> None:
        """The end of its input lets it save its session, and end what it has started."""
        try:
            self._permissions.close()
            await self._agent.close()
            await self._wait_for_exit()
        finally:
            self._kill()
            self._watcher.communicate()
        await asyncio.wait([asyncio.create_task(self._process.wait())], timeout=_EXIT_SECONDS)
