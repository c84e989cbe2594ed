"""The host's side of the mount: starting it, telling it what changed, and clearing what a crash left."""

import contextlib
import ctypes
import fcntl
import functools
import json
import os
import resource
import select
import shutil
import struct
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Collection
from pathlib import Path

from pando.backend.program.sibling_marks import mount_points
from pando.backend.shell.mount.operations import ENCODING, SOME_ARE_OPEN

_LIBRARY = os.environ.get("FUSE_LIBRARY_PATH", "libfuse.so.2")
_ANSWER_SECONDS = 20
_CURRENT_FOLDER = -100


class MountFailure(Exception):
    """Its text says why, as the end of a sentence."""


def missing_for_fuse() -> str | None:
    if sys.platform != "linux":
        return "Pando mounts only on Linux"
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        return "/dev/fuse cannot be opened"
    if not shutil.which("fusermount"):
        return "fusermount is not installed"
    try:
        ctypes.CDLL(_LIBRARY)
    except OSError:
        return "libfuse 2 is not installed"
    return None


def why_mounting_fails(scratch: Path) -> str | None:
    """Found by mounting an empty folder in `scratch`."""
    if reason := missing_for_fuse():
        return reason
    (point := scratch / "trial").mkdir(exist_ok=True)
    trial = Mount(point, scratch, f"pando-{uuid.uuid4().hex[:12]}", lambda: None)
    try:
        trial.start(point)
    except MountFailure as failure:
        return str(failure)
    trial.stop()
    return None


class Mount:
    """`state` is a private folder. `name` tells this workspace's mounts from others in the mount table."""

    def __init__(self, files: Path, state: Path, name: str, on_exit: Callable[[], None]) -> None:
        self._files = files
        self._state = state
        self._name = name
        self._on_exit = on_exit
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()
        self._point = files
        with open(state / "changes", "ab") as counter:
            counter.truncate(8)

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.returncode is None

    def count_changes(self) -> bytes:
        """It differs after anything has been changed through the mount."""
        return (self._state / "changes").read_bytes()

    def start(self, point: Path) -> None:
        arguments = [self._files, point, self._state, self._name]
        log = self._state / "mount.log"
        with self._lock:
            with open(log, "wb") as errors:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "pando.backend.shell.mount", *map(str, arguments)],
                    env=os.environ | {"FUSE_LIBRARY_PATH": _LIBRARY},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    cwd="/",
                    start_new_session=True,
                )
            self._process, self._point = process, point
            _allow_many_open_files(process.pid)
            if not self._answer():
                self.stop()
                said = log.read_text(errors="replace").strip().splitlines() or ["no reason was given"]
                raise MountFailure(f"mounting failed ({said[-1][:200]})")
            if not _node_at(point):
                self.stop()
                raise MountFailure("this system forbids name_to_handle_at, which keeps the kernel's cache right")
        threading.Thread(target=self._watch, args=[process], name="mount", daemon=True).start()

    def stop(self) -> None:
        """Unmount, also what an earlier host's process has left or is just leaving."""
        with self._lock:
            if process := self._process:
                assert process.stdin and process.stdout
                self._process = None
                with contextlib.suppress(OSError):
                    process.stdin.close()
                try:
                    process.wait(5)
                except subprocess.TimeoutExpired:
                    process.kill()
                process.stdout.close()
            self._await_predecessor()
            for point in mount_points(self._name):
                subprocess.run([shutil.which("fusermount3") or "fusermount", "-uzq", "--", point], check=False)

    def forget(self, paths: Collection[str]) -> None:
        """Return once the kernel holds nothing old for these paths. A mount that cannot promise that is ended."""
        with self._lock:
            if not paths or not self._process or not self.running:
                return
            answer = self._send(paths, with_nodes=False)
            if answer == SOME_ARE_OPEN:
                answer = self._send(paths, with_nodes=True)
            if not answer:
                self.stop()

    def _send(self, paths: Collection[str], *, with_nodes: bool) -> bytes:
        """A file that nobody has open leaves the cache with its name, which spares looking up its node."""
        assert self._process and self._process.stdin
        node_at = functools.cache(lambda path: _node_at(self._point / path))
        changes = [
            (f"/{os.fsencode(path).decode(ENCODING)}", folder, node_at(path) if with_nodes else 0)
            for path in sorted(paths)
            if (folder := node_at(path.rpartition("/")[0]))
        ]
        with contextlib.suppress(OSError):
            self._process.stdin.write(json.dumps(changes).encode() + b"\n")
            self._process.stdin.flush()
        return self._answer()

    def _answer(self) -> bytes:
        """Empty if the process has died or hangs."""
        assert self._process and self._process.stdout
        waiting = select.poll()
        waiting.register(self._process.stdout, select.POLLIN)
        return os.read(self._process.stdout.fileno(), 1) if waiting.poll(_ANSWER_SECONDS * 1000) else b""

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        self._on_exit()

    def _await_predecessor(self) -> None:
        deadline = time.monotonic() + 5
        # The workspace's folder may have been deleted under its host, which must still unmount.
        with contextlib.suppress(FileNotFoundError), open(self._state / "changes", "rb") as counter:
            while time.monotonic() < deadline:
                with contextlib.suppress(BlockingIOError):
                    return fcntl.flock(counter, fcntl.LOCK_EX | fcntl.LOCK_NB)
                time.sleep(0.01)
        return None


def _allow_many_open_files(process_id: int) -> None:
    """The mount holds one descriptor for each file that any program has open in the sibling."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.prlimit(process_id, resource.RLIMIT_NOFILE, (most, most))


@functools.cache
def _c_library() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _node_at(path: Path) -> int:
    """The kernel's number for a mounted file, or 0. The library hides it, but a file handle begins with it."""
    handle = ctypes.create_string_buffer(struct.pack("I", 128), 136)
    if _c_library().name_to_handle_at(_CURRENT_FOLDER, os.fsencode(path), handle, ctypes.byref(ctypes.c_int()), 0):
        return 0
    high, low = struct.unpack_from("II", handle, 8)
    return int(high << 32 | low)
