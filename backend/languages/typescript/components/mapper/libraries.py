"""Finding Node and the pinned libraries of Vue and Svelte, and fetching those on first use."""

import fcntl
import hashlib
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from pando.backend.model.refusal import Refusal

SCRIPT = Path(__file__).with_name("mapper.cjs")
# The lock file has the hash of every package, which npm holds them to.
_DESCRIPTIONS = [SCRIPT.with_name(name) for name in ("package.json", "package-lock.json")]
_INSTALL = ("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=1")
_FETCH_SECONDS = 180
_OLDEST_NODE = 18


@dataclass(frozen=True)
class Libraries:
    """`folder` holds their `node_modules`."""

    node: str
    folder: Path


def find_libraries() -> Libraries:
    """Refuses, with the reason and the cure, if there are none to be had."""
    node = _node()
    digest = hashlib.sha256(_DESCRIPTIONS[1].read_bytes()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("pando").resolve() / f"components-{digest}"
    if not folder.exists():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with open(folder.parent / "components.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not folder.exists():
                    _fetch(folder)
        except OSError as error:
            raise _unfetched(folder, f"they could not be saved in {folder.parent}: {error.strerror}") from error
    return Libraries(node, folder)


def _node() -> str:
    node, cure = shutil.which("node"), f"Install Node.js {_OLDEST_NODE} or later, and run `pando stop`."
    if node is None:
        raise Refusal("compiler-unavailable", "Components are not checked, since there is no node command.", cure)
    try:
        done = subprocess.run([node, "--version"], cwd="/", input="", capture_output=True, text=True, timeout=30)
        is_usable = int(done.stdout.removeprefix("v").partition(".")[0]) >= _OLDEST_NODE
    except (OSError, ValueError, subprocess.TimeoutExpired):
        is_usable = False
    if not is_usable:
        raise Refusal(
            "compiler-unavailable", "Components are not checked, since node is too old or does not run.", cure
        )
    return node


def _fetch(folder: Path) -> None:
    if not shutil.which("npm"):
        raise _unfetched(folder, "npm, which fetches them, is not installed")
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (fetched := Path(scratch, "libraries")).mkdir()
        for path in _DESCRIPTIONS:
            shutil.copy(path, fetched)
        try:
            done = subprocess.run(
                _INSTALL, cwd=fetched, input="", capture_output=True, text=True, timeout=_FETCH_SECONDS
            )
        except subprocess.TimeoutExpired as error:
            raise _unfetched(folder, f"npm did not fetch them within {_FETCH_SECONDS} s") from error
        if done.returncode:
            raise _unfetched(folder, f"npm could not fetch them ({done.stderr.strip().partition(chr(10))[0][:200]})")
        fetched.rename(folder)


def _unfetched(folder: Path, reason: str) -> Refusal:
    return Refusal(
        "compiler-unavailable",
        f"Components are not checked, since the libraries for Vue and Svelte are missing: {reason}.",
        f"Run `pando doctor` with npm and a network, or copy {folder} from another machine. Then run `pando stop`.",
    )
