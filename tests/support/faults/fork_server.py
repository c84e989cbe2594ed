"""Processes that start at once, and die at a chosen step of their work.

Most of a host's start is importing. So a server imports once, and forks each process that it is asked for, one at a
time. They are real processes on real files. A *step* is a change of a file or folder, the start of a program, or an
SQL statement that is no query. Consecutive changes of rows are one step, since a kill between them leaves the same.
"""

import contextlib
import gc
import importlib
import json
import mmap
import os
import pkgutil
import select
import signal
import sqlite3
import subprocess
import sys
import traceback

from support.paths import TESTS

KILLED = (-signal.SIGKILL, -signal.SIGALRM)
_EVENTS = {"os.mkdir", "os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "os.chmod", "os.truncate"}
_EVENTS |= {"os.setxattr", "subprocess.Popen"}
_TAKEN, _FATAL, _MICROSECONDS = range(3)


def _counters(descriptor):
    return memoryview(mmap.mmap(descriptor, 24)).cast("q")


class ForkServer:
    """`preloaded` names modules, and with `.*` all that are in a package."""

    def __init__(self, *preloaded):
        with open(os.memfd_create("steps"), "wb") as shared:
            shared.truncate(24)
            self._counters = _counters(shared.fileno())
            self._server = subprocess.Popen(
                [sys.executable, "-m", __name__, str(shared.fileno()), *preloaded],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=TESTS,
                env={name: value for name, value in os.environ.items() if name != "PANDO_HOME"},
                pass_fds=[shared.fileno()],
            )
        self.process_id = self._status = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._server.communicate()

    @property
    def steps(self):
        """Since the last `die_at`."""
        return self._counters[_TAKEN]

    def die_at(self, step, microseconds=0):
        """Just before that step from now, or that long after its beginning. With 0, steps are only counted."""
        self._counters[_FATAL] = 0
        self._counters[_TAKEN], self._counters[_MICROSECONDS] = 0, microseconds
        self._counters[_FATAL] = step

    def start(self, function, arguments, variables, log):
        """`function` is `module:name`, and finds its arguments in `sys.argv`."""
        assert self.process_id is None
        request = [function, list(map(str, arguments)), variables, str(log)]
        self._server.stdin.write(json.dumps(request).encode() + b"\n")
        self.process_id = int(self._server.stdout.readline())

    def is_running(self):
        if self.process_id and select.select([self._server.stdout], [], [], 0)[0]:
            self.wait()
        return self.process_id is not None

    def wait(self):
        """The exit status of the last process."""
        if self.process_id:
            self.process_id, self._status = None, int(self._server.stdout.readline())
        return self._status

    def kill(self):
        if self.is_running():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.process_id, signal.SIGKILL)
        return self.wait()


def _count_steps(counters):
    def step():
        counters[_TAKEN] += 1
        if 0 < counters[_FATAL] <= counters[_TAKEN]:
            if not counters[_MICROSECONDS]:
                os.kill(os.getpid(), signal.SIGKILL)
            # Nothing handles the alarm, so the kernel ends the process wherever it is, also within SQLite.
            counters[_FATAL] = 0
            signal.setitimer(signal.ITIMER_REAL, counters[_MICROSECONDS] / 1e6)

    def audit(event, arguments):
        if event in _EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            step()

    def connect(*arguments, connect=sqlite3.connect, **options):
        connection, was_of_rows = connect(*arguments, **options), False

        def trace(statement):
            nonlocal was_of_rows
            if not statement.startswith(("SELECT", "WITH", "--")):
                is_of_rows = statement.startswith(("INSERT", "REPLACE", "UPDATE", "DELETE"))
                if not (is_of_rows and was_of_rows):
                    step()
                was_of_rows = is_of_rows

        connection.set_trace_callback(trace)
        return connection

    sys.addaudithook(audit)
    sqlite3.connect = connect


def _run(counters, function, arguments, variables, log):
    """The exit status."""
    os.setsid()
    os.chdir("/")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv[1:] = arguments
    try:
        main = pkgutil.resolve_name(function)
        _count_steps(counters)
        main()
    except SystemExit as ending:
        return ending.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _preload(name):
    module = importlib.import_module(name.removesuffix(".*"))
    for inner in pkgutil.walk_packages(module.__path__, f"{module.__name__}.") if name.endswith(".*") else ():
        if not inner.name.endswith("__main__"):
            importlib.import_module(inner.name)


def _serve():
    counters = _counters(int(sys.argv[1]))
    for name in sys.argv[2:]:
        _preload(name)
    gc.freeze()
    for request in sys.stdin:
        if (child := os.fork()) == 0:
            status = 1
            try:
                status = _run(counters, *json.loads(request))
                sys.stdout.flush()
            finally:
                os._exit(status)
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


if __name__ == "__main__":
    _serve()
