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

from pando.backend.sibling.fuse.notify_watchers import Change, added_at_top, replay
from pando.backend.sibling.fuse.operations import ENCODING, SOME_ARE_OPEN
from pando.backend.workspace.sibling_marks import mount_points

_LIBRARY = os.environ.get("FUSE_LIBRARY_PATH", "libfuse.so.2")
_C_LIBRARY = ctypes.CDLL(None)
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
                    [sys.executable, "-P", "-m", "pando.backend.sibling.fuse", *map(str, arguments)],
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

    def announce(self, changes: Collection[Change]) -> None:
        """Return once the kernel holds nothing old for these paths, and has told their watchers.

        A mount that cannot promise that is ended.
        """
        with self._lock:
            if not changes or not self.running:
                return
            # A watcher reads at once, so the old bytes go first.
            if not (self._forget([change.path for change in changes]) and self._replay(changes)):
                self.stop()

    def _replay(self, changes: Collection[Change]) -> bool:
        removed = {
            _as_served(each.path): (each.before.st_mode, each.before.st_size)
            for each in changes
            if each.before and each.removes
        }
        added = [_as_served(path) for path in added_at_top(changes)]
        if not self._ask("begin-replay", threading.get_native_id(), removed, added):
            return False
        failed = replay(self._point, changes)
        # Where a step failed, the kernel may have kept what the mount pretended. It has also just kept the size of
        # each new file, and one that was rescued is still being written under its old name.
        doubtful = {*failed, *added_at_top(changes)}
        return bool(self._ask("end-replay")) and (not doubtful or self._forget(doubtful))

    def _forget(self, paths: Collection[str]) -> bool:
        answer = self._send(paths, with_nodes=False)
        if answer == SOME_ARE_OPEN:
            answer = self._send(paths, with_nodes=True)
        return bool(answer)

    def _send(self, paths: Collection[str], *, with_nodes: bool) -> bytes:
        """A file that nobody has open leaves the cache with its name, which spares looking up its node."""
        node_at = functools.cache(lambda path: _node_at(self._point / path))
        changes = [
            (_as_served(path), folder, node_at(path) if with_nodes else 0)
            for path in sorted(paths)
            if (folder := node_at(path.rpartition("/")[0]))
        ]
        return self._ask("forget", changes)

    def _ask(self, *request: object) -> bytes:
        assert self._process and self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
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


def _as_served(path: str) -> str:
    return f"/{os.fsencode(path).decode(ENCODING)}"


def _allow_many_open_files(process_id: int) -> None:
    """The mount holds one descriptor for each file that any program has open in the sibling."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.prlimit(process_id, resource.RLIMIT_NOFILE, (most, most))


def _node_at(path: Path) -> int:
    """The kernel's number for a mounted file, or 0. The library hides it, but a file handle begins with it."""
    handle = ctypes.create_string_buffer(struct.pack("I", 128), 136)
    if _C_LIBRARY.name_to_handle_at(_CURRENT_FOLDER, os.fsencode(path), handle, ctypes.byref(ctypes.c_int()), 0):
        return 0
    high, low = struct.unpack_from("II", handle, 8)
    return int(high << 32 | low)
