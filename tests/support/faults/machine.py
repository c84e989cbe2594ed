"""What the suite does to, and asks of, the machine. It touches only what belongs to its own folders."""

import contextlib
import os
import select
import signal
import subprocess
from pathlib import Path

from pando.backend.workspace.sibling_marks import mount_points
from support.processes import eventually


def processes_of(root):
    """Those that were started with a data folder below `root`, or that work there, each with its command line."""
    found, mark = {}, os.fsencode(f"{root}/")
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_ours = b"PANDO_HOME=" + mark in (folder / "environ").read_bytes()
            if is_ours or os.fsencode(os.readlink(folder / "cwd")).startswith(mark):
                found[int(folder.name)] = (folder / "cmdline").read_bytes().replace(b"\0", b" ").decode()
    found.pop(os.getpid(), None)
    return found


def compilers_of(parent):
    return map(int, subprocess.run(["pgrep", "-P", str(parent), "tsc"], capture_output=True).stdout.split())


@contextlib.contextmanager
def compilers_stopped(parent):
    """They answer nothing until the block ends."""
    compilers = list(compilers_of(parent))
    assert compilers
    for process_id in compilers:
        os.kill(process_id, signal.SIGSTOP)
    try:
        yield compilers
    finally:
        for process_id in compilers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process_id, signal.SIGCONT)


def has_unread_input(process_id):
    with open(os.open(f"/proc/{process_id}/fd/0", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        return bool(select.select([pipe], [], [], 0)[0])


def assert_nothing_is_left(root):
    def left():
        return [*processes_of(root).values(), *(p for p in mount_points("pando-") if p.startswith(bytes(root) + b"/"))]

    with contextlib.suppress(AssertionError):
        eventually(lambda: not left())
    assert not left(), left()


def assert_no_traceback(locations):
    log = locations.log.read_text(errors="replace")
    assert "Traceback" not in log, log[-3000:]


class Disk:
    """A small disk in memory. `why_not` says why there is none."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        done = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "small", folder], capture_output=True)
        self.why_not = "a tmpfs cannot be mounted here" if done.returncode else None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if not self.why_not:
            subprocess.run(["umount", "-l", self.folder], check=True)

    @contextlib.contextmanager
    def full(self, room=0):
        filler = self.folder / "filler"
        with open(filler, "wb", buffering=0) as file:
            with contextlib.suppress(OSError):
                while True:
                    file.write(bytes(1 << 20))
            file.truncate(max(file.tell() - room, 0))
        try:
            yield
        finally:
            filler.unlink()

    @contextlib.contextmanager
    def read_only(self):
        eventually(lambda: subprocess.run(["mount", "-o", "remount,ro", self.folder]).returncode == 0)
        try:
            yield
        finally:
            subprocess.run(["mount", "-o", "remount,rw", self.folder], check=True)
