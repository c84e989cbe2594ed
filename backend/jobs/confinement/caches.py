"""Package caches that a job can install from, without changing the person's.

Each is an overlay of three layers: the person's cache, what the workspace's jobs have downloaded, and what this job
writes. Two running overlays cannot share the top layer, so each job has its own. Without the network it is thrown away,
and otherwise it is moved into the workspace's layer when the job ends.

Before version 0.11 bubblewrap has no overlays. A job then gets the workspace's cache. While that is empty and there is
no network to fill it, it gets the person's, read-only, if the tool can work with that.
"""

import contextlib
import os
import stat
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from pando.backend.workspace.folder_copies import erase, walk_unlocking


class _Known(NamedTuple):
    """Its `parts` are in `folder` of the home, unless a `variable` moves that. Its settings and tokens are not."""

    folder: str
    variable: str = ""
    parts: tuple[str, ...] = ("",)
    works_read_only: bool = True


_KNOWN = (
    _Known(".npm", "npm_config_cache", ("_cacache", "_npx")),
    _Known(".cache/pnpm"),
    _Known(".cache/yarn", "YARN_CACHE_FOLDER"),
    _Known(".yarn/berry", "YARN_GLOBAL_FOLDER", ("cache", "metadata")),
    _Known(".bun/install/cache", "BUN_INSTALL_CACHE_DIR"),
    _Known(".cache/node/corepack", "COREPACK_HOME"),
    _Known(".cache/node-gyp"),
    _Known(".cache/ms-playwright", "PLAYWRIGHT_BROWSERS_PATH"),
    _Known(".cache/puppeteer", "PUPPETEER_CACHE_DIR"),
    _Known(".cache/Cypress", "CYPRESS_CACHE_FOLDER"),
    _Known(".cache/pip", "PIP_CACHE_DIR"),
    _Known(".cache/uv", "UV_CACHE_DIR", works_read_only=False),
    _Known(".local/share/uv/python", "UV_PYTHON_INSTALL_DIR"),
    _Known(".cache/pypoetry", "POETRY_CACHE_DIR", ("artifacts", "cache"), works_read_only=False),
    _Known(".cargo", "CARGO_HOME", ("registry", "git")),
    _Known("go", "GOPATH", ("pkg/mod",)),
    _Known(".m2", parts=("repository", "wrapper")),
    _Known(".gradle", "GRADLE_USER_HOME", ("caches/modules-2", "wrapper"), works_read_only=False),
    _Known(".nuget/packages", "NUGET_PACKAGES"),
    _Known(".pub-cache", "PUB_CACHE", ("hosted", "hosted-hashes")),
)
_BASES = {".cache/": "XDG_CACHE_HOME", ".local/share/": "XDG_DATA_HOME"}
# In a private home the caches are at their usual places.
CACHE_VARIABLES = frozenset({"GOCACHE", "GOMODCACHE", *(each.variable.upper() for each in _KNOWN if each.variable)})


class Cache(NamedTuple):
    """The person has it at `original`, and a job at `place`."""

    name: str
    original: Path
    place: Path
    works_read_only: bool = True


def persons_caches(variables: Mapping[str, str], pnpm_store: Path) -> list[Cache]:
    """Those that exist. pnpm refuses a node_modules that was made from a store at another path, so that stays put."""
    home, found = Path(variables["HOME"]), [Cache("pnpm-store", pnpm_store, pnpm_store)]
    for known in _KNOWN:
        folder = home / known.folder
        for base, variable in _BASES.items():
            if known.folder.startswith(base) and variables.get(variable):
                folder = Path(variables[variable], known.folder.removeprefix(base))
        folder = Path(variables.get(known.variable) or variables.get(known.variable.upper()) or folder)
        for part in known.parts:
            usual = Path(known.folder, part)
            found.append(Cache("-".join(usual.parts).lstrip("."), folder / part, home / usual, known.works_read_only))
    return [cache for cache in found if cache.original.is_absolute() and os.path.isdir(cache.original)]


class CacheLayers:
    """The workspace's layers, in `folder`. Each job brings a `scratch` folder on the same disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()

    def overlay(self, cache: Cache, scratch: Path | None) -> list[str]:
        """The words for bubblewrap. Without `scratch`, what the job writes is lost."""
        layers = ["--overlay-src", os.path.realpath(cache.original), "--overlay-src", str(self._kept(cache))]
        if scratch is None:
            return [*layers, "--tmp-overlay"]
        written, work = scratch / "written" / cache.name, scratch / "work" / cache.name
        for folder in (written, work):
            folder.mkdir(parents=True)
        return [*layers, "--overlay", str(written), str(work)]

    def without_overlay(self, cache: Cache, *, network: bool) -> list[str]:
        kept = self._kept(cache)
        if network or not cache.works_read_only or any(kept.iterdir()):
            return ["--bind", str(kept)]
        return ["--ro-bind", os.path.realpath(cache.original)]

    def keep_downloads(self, caches: Iterable[Cache], scratch: Path) -> None:
        for cache in caches:
            written = scratch / "written" / cache.name
            for _ in walk_unlocking(written):
                pass
            with self._lock, contextlib.suppress(OSError):
                _move_into(written, self._kept(cache))

    def _kept(self, cache: Cache) -> Path:
        folder = self._folder / cache.name
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def _move_into(source: Path, target: Path) -> None:
    """It follows no link. An overlay marks a deleted file with a device, which goes on hiding the person's."""
    for entry in source.iterdir():
        place = target / entry.name
        is_folder_there = place.is_dir() and not place.is_symlink()
        if stat.S_ISDIR(entry.lstat().st_mode):
            if is_folder_there:
                _move_into(entry, place)
                continue
            place.unlink(missing_ok=True)
        elif is_folder_there:
            erase(place)
        entry.replace(place)
