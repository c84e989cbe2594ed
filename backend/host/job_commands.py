"""Gives a job the commands of `tools/command_table.py`.

Each is the command of the same name on Pando's command line, pointed at a socket of the job's own. A connection there
carries one `{tool, arguments}` and gets the result. Who calls is not the caller's to say, and only their tools are
served, so even the code that the person's own job runs can decide nothing.
"""

import contextlib
import select
import shlex
import socket
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from pando.backend.agents.todo import TodoLists
from pando.backend.browse.scopes import scope_pages
from pando.backend.host.wire import encode, messages
from pando.backend.jobs.records import Job
from pando.backend.jobs.runs.service import Runs
from pando.backend.jobs.service import Jobs
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.sibling.dot_pando import DOCS, DotPando
from pando.backend.tools.catalog.guide import guides
from pando.backend.tools.command_table import JOB_COMMANDS, JOB_TOOLS
from pando.backend.tools.registry import call_tool
from pando.backend.tools.shell_help import shell_help
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.workspace import Workspace

_MOST_AT_ONCE = 8


def offer_commands(workspace: Workspace) -> None:
    workspace.service(Jobs).launcher.startups.append(partial(_startup, workspace))
    workspace.service(Runs)
    # A full disk must not keep the workspace shut.
    with contextlib.suppress(Refusal):
        workspace.service(TodoLists).render()
        for topic, text in (guides() | {"commands": f"```text\n{shell_help(None).text}\n```"}).items():
            workspace.service(DotPando).write(f"{DOCS}/{topic}.md", f"{text}\n")
        for name, text in scope_pages().items():
            workspace.service(DotPando).write(f"{DOCS}/scopes/{name}.md", f"{text}\n")


@contextlib.contextmanager
def _startup(workspace: Workspace, job: Job, folder: Path) -> Iterator[str]:
    # What a job prints may never be read, so notices wait for the agent's own next call.
    call = Call(workspace.service(Jobs).fork_of(job), Connection(job.author, takes_notices=False), is_pinned=True)
    wake, woken = socket.socketpair()
    with wake, woken, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen(64)
        server = threading.Thread(target=_serve, args=[call, listener, woken], name="job-commands", daemon=True)
        server.start()
        try:
            yield _source(folder)
        finally:
            call.cancelled.set()
            wake.send(b"!")
            server.join()


def _source(folder: Path) -> str:
    """Programs of the same names come last on the PATH, for `xargs` and scripts, and so hide no real command."""
    pando, programs = f"{shlex.quote(sys.executable)} -E -P -m pando.app", folder / "bin"
    programs.mkdir()
    scripts = {each.name: f"PANDO_HOME= exec {pando} {each.name}" for each in JOB_COMMANDS if each.is_program}
    for name, script in (scripts | {"pando": f"exec {pando}"}).items():
        (programs / name).write_text(f'#!/bin/sh\n{script} "$@"\n')
        (programs / name).chmod(0o700)
    bodies = {each.name: each.body or f'__pando {each.name} "$@"' for each in JOB_COMMANDS}
    bodies |= {"pando": f'{pando} "$@"', "__pando": 'PANDO_HOME= pando "$@"'}
    return (
        f"export PANDO_JOB_SOCKET={shlex.quote(str(folder / 'socket'))} PANDO_JOB_ROOT=$PWD\n"
        f"PATH=$PATH:{shlex.quote(str(programs))}\n"
    ) + "".join(f"{name}() {{\n{body}\n}}\n" for name, body in bodies.items())


def _serve(call: Call, listener: socket.socket, woken: socket.socket) -> None:
    room = threading.Semaphore(_MOST_AT_ONCE)
    while woken not in select.select([listener, woken], [], [])[0]:
        if room.acquire(timeout=0.1):
            threading.Thread(target=_answer, args=[call, listener.accept()[0], room], name="call", daemon=True).start()


def _answer(call: Call, link: socket.socket, room: threading.Semaphore) -> None:
    try:
        with link, link.makefile("rb") as stream, contextlib.suppress(OSError):
            message = next(messages(stream), {})
            if message.get("tool") == "pano" and call.author.is_person:
                # On the board a job speaks for its workspace, and never with the person's voice.
                call = replace(call, connection=Connection(Author("job"), takes_notices=False))
            if message.get("tool") in JOB_TOOLS:
                result = call_tool(call, message["tool"], message.get("arguments"))
            else:
                result = Refusal("not-found", "A job has no such tool.", f"It has {', '.join(JOB_TOOLS)}.").to_result()
            link.sendall(encode(result))
    finally:
        room.release()
