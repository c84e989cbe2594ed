"""A repository that no job can reach, in which the host runs git on the sibling's behalf."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_SAFE = ("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "core.splitIndex=false")
# Copying a large history between disks takes minutes.
_SECONDS = 900


@dataclass(frozen=True)
class ScratchRepository:
    """`folder` is its `.git`. A command that fails raises `subprocess.SubprocessError`."""

    folder: Path

    def run(self, *arguments: str, given: bytes = b"", **variables: str) -> bytes:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        return subprocess.run(
            ["git", *_SAFE, "-C", self.folder.parent, *arguments],
            input=given,
            env=environment | {"GIT_DEFAULT_REF_FORMAT": "files"} | variables,
            capture_output=True,
            check=True,
            timeout=_SECONDS,
        ).stdout

    def succeeds(self, *arguments: str) -> bool:
        with contextlib.suppress(subprocess.CalledProcessError):
            self.run(*arguments)
            return True
        return False


@contextlib.contextmanager
def scratch_repository(parent: Path, theirs: Path, object_format: str) -> Iterator[ScratchRepository]:
    """It borrows the objects of the repository `theirs`."""
    with tempfile.TemporaryDirectory(prefix="git-scratch-", dir=parent) as folder:
        scratch = ScratchRepository(Path(folder, ".git"))
        scratch.run("init", "-q", "--template=", f"--object-format={object_format}")
        (scratch.folder / "objects/info/alternates").write_bytes(os.fsencode(theirs / "objects") + b"\n")
        (scratch.folder / "shallow").write_bytes(content_of(theirs / "shallow"))
        yield scratch


def content_of(file: Path) -> bytes:
    """Empty if it cannot be read."""
    with contextlib.suppress(OSError):
        return file.read_bytes()
    return b""
