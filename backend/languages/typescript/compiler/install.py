"""Finding the pinned native compiler, and fetching it on first use."""

import base64
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import platformdirs

from pando.backend.model.file_locks import locked
from pando.backend.model.refusal import Refusal

VERSION = "7.1.2"

_SHA512 = {
    "linux-x64": "LSv/JtN5OWFCbptROBUlqgGaYF1f7oF8jDCvrZiGIUQJZZEfCWI6QPVzV3L/o8at0PavPSzrjVhfUPdpJvg0cg==",
    "linux-arm64": "zq0kYEeJC23DfgGqh8muxOJEAhNxbWpsHpjz1iSex7sO7mX5tGZsLPmIGQO7IkJPQYNLxSQRX4FHpvH094uT1w==",
    "darwin-x64": "M6lYqP/RRk/R7qhC1/1w529Ta9j+xPmPC07VVqJffPRDcSeV6gapFu3z6kpjv8pt5D3ukjjonG7OZ+6laa4A9Q==",
    "darwin-arm64": "ROVgh8dtipoZEPF/9iT0KXjmSYYqEvJkE0lZ04hCOXuJM7aaZk/cqorkjTTxTg5flNNmgTkinIMKLso7xsqQAA==",
}
_MACHINES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}
_PLATFORM = f"{sys.platform}-{_MACHINES.get(platform.machine().lower(), platform.machine().lower())}"
_PACKAGE = f"@typescript/typescript-{_PLATFORM}@{VERSION}"
_FETCH_SECONDS = 180


def compiler_executable() -> Path:
    """The `tsc` program, with the library's declaration files beside it."""
    if supplied := os.environ.get("PANDO_TSC"):
        return _supplied(Path(supplied).expanduser().resolve())
    folder = platformdirs.user_cache_path("pando").resolve() / f"typescript-{VERSION}-{_PLATFORM}"
    if not (folder / "lib/tsc").exists():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with locked(folder.parent / "fetch.lock"):
                if not (folder / "lib/tsc").exists():
                    _fetch(folder)
        except OSError as error:
            raise _unavailable(f"it could not be saved in {folder.parent}: {error.strerror}") from error
    return folder / "lib/tsc"


def _supplied(path: Path) -> Path:
    executable = next((found for found in (path, path / "tsc", path / "lib/tsc") if found.is_file()), None)
    if executable is None or not (executable.parent / "lib.d.ts").exists():
        raise _unavailable(f"PANDO_TSC names {path}, which holds no tsc with its lib files")
    try:
        version = subprocess.run([executable, "--version"], capture_output=True, text=True, timeout=20).stdout.strip()
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _unavailable(f"{executable} does not run: {error}") from error
    if version != f"Version {VERSION}":
        raise _unavailable(f"PANDO_TSC names a compiler that reports {version[:80]!r}")
    return executable


def _fetch(folder: Path) -> None:
    if _PLATFORM not in _SHA512:
        raise _unavailable(f"Pando pins no build of it for {_PLATFORM}")
    if not shutil.which("npm"):
        raise _unavailable("npm, which fetches it, is not installed")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        command = ["npm", "pack", _PACKAGE, "--ignore-scripts", "--fetch-retries=1", "--fetch-retry-mintimeout=1000"]
        try:
            done = subprocess.run(
                command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_FETCH_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise _unavailable(f"npm did not fetch it within {_FETCH_SECONDS} s") from error
        archive = next(Path(scratch).glob("*.tgz"), None)
        if done.returncode or archive is None:
            raise _unavailable(f"npm could not fetch it ({done.stderr.strip().partition(chr(10))[0][:200]})")
        if hashlib.sha512(archive.read_bytes()).digest() != base64.b64decode(_SHA512[_PLATFORM]):
            raise _unavailable("the package that npm fetched does not have the pinned hash")
        with tarfile.open(archive) as package:
            # Only Python 3.11.4 and later have the filter. The archive is the pinned one either way.
            package.extraction_filter = getattr(tarfile, "data_filter", None)
            package.extractall(scratch)
        Path(scratch, "package/lib/tsc").chmod(0o755)
        shutil.rmtree(folder, ignore_errors=True)
        Path(scratch, "package").rename(folder)


def _unavailable(reason: str) -> Refusal:
    return Refusal(
        "compiler-unavailable",
        f"TypeScript {VERSION} is not available: {reason}.",
        f"On a machine with npm and a network run `npm pack {_PACKAGE}`, unpack the archive here, set PANDO_TSC to "
        "its `package` folder and run `pando stop`. Files and history can be read meanwhile.",
    )
