"""Running Pando as a user does."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PANDO = str(Path(sys.executable).with_name("pando"))


def pando(project, *arguments, status=0, **options):
    done = subprocess.run([PANDO, "-C", project, *arguments], capture_output=True, text=True, timeout=180, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def call(project, tool, arguments, *flags, status=0):
    return json.loads(pando(project, "call", tool, json.dumps(arguments), *flags, status=status).stdout)


def mcp_client(project, *flags, **options):
    """An async context manager: the reference client, on a `pando serve` of its own."""
    from mcp import Client, StdioServerParameters

    return Client(
        StdioServerParameters(command=PANDO, args=["serve", str(project), *flags], env=dict(os.environ)), **options
    )


@contextmanager
def http_server(folder, *flags):
    with subprocess.Popen([PANDO, "serve", folder, "--http", "0", *flags], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1], server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def eventually(condition, seconds=60):
    """Wait for something that another process or thread is doing. The limit only ends a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.02)
    return value
