"""The change loop as commands of a job's top-level shell.

Each is the command of the same name on Pando's command line, pointed at a socket of the job's own. A connection there
carries one `{tool, arguments}` and gets the result. Who calls is not the caller's to say, and only these tools are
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

from pando.backend.host.wire import encode, messages
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.program.workspace import Workspace
from pando.backend.shell.jobs.records import Job
from pando.backend.shell.jobs.service import Jobs
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection

_TOOLS = ("change", "pano")
_COMMANDS = ("status", "build", "keep", "commit", "revert")
_MOST_AT_ONCE = 8

_SOURCE = """\
export PANDO_JOB_SOCKET={socket} PANDO_JOB_ROOT=$PWD
pando() {{ {python} -E -P -m pando.app "$@"; }}
__pando() {{ PANDO_HOME= pando "$@"; }}
diff() {{
  local word
  for word; do
    case $word in
      --base | --json | --help | -h) __pando diff "$@"; return ;;
      --) break ;;
      -?*) command diff "$@"; return ;;
    esac
  done
  if [[ $# == 2 && ($1 == - || -e $1 && ! -d $1) && ($2 == - || -e $2 && ! -d $2) ]]; then
    command diff -u -- "$@"
  else
    __pando diff "$@"
  fi
}}
"""


def offer_commands(workspace: Workspace) -> None:
    workspace.service(Jobs).launcher.startups.append(partial(_startup, workspace))


@contextlib.contextmanager
def _startup(workspace: Workspace, job: Job, folder: Path) -> Iterator[str]:
    # What a job prints may never be read, so notices wait for the agent's own next call.
    call = Call(workspace, Connection(job.author, takes_notices=False))
    wake, woken = socket.socketpair()
    with wake, woken, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "socket"))
        listener.listen(64)
        server = threading.Thread(target=_serve, args=[call, listener, woken], name="job-commands", daemon=True)
        server.start()
        source = _SOURCE.format(socket=shlex.quote(str(folder / "socket")), python=shlex.quote(sys.executable))
        try:
            yield source + "".join(f'{name}() {{ __pando {name} "$@"; }}\n' for name in _COMMANDS)
        finally:
            call.cancelled.set()
            wake.send(b"!")
            server.join()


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
            if message.get("tool") in _TOOLS:
                result = call_tool(call, message["tool"], message.get("arguments"))
            else:
                result = Refusal("not-found", "A job has no such tool.", f"It has {', '.join(_TOOLS)}.").to_result()
            link.sendall(encode(result))
    finally:
        room.release()
