"""What the person's own job sees: the whole machine, read-only but for their caches.

A writable cache may hold the checkout or the compiler that the host runs, so those are read-only again inside it.
Since /tmp is replaced, an interpreter or a checkout that lies there must be mounted back in.
"""

import contextlib
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import platformdirs

from pando.backend.jobs.confinement.caches import persons_caches
from pando.backend.jobs.confinement.dependencies import interpreter_folders
from pando.backend.jobs.confinement.mounts import Layout, within
from pando.backend.jobs.confinement.system import TEMPORARY
from pando.backend.languages.interface import Surroundings


def add_usual_view(
    layout: Layout,
    login: Mapping[str, str],
    surroundings: Surroundings,
    protected: Sequence[Path],
    store: Path,
    *,
    network: bool,
) -> None:
    """`store` is pnpm's."""
    home, compilers = Path(login["HOME"]), platformdirs.user_cache_path("pando")
    caches = [Path(login.get("XDG_CACHE_HOME") or home / ".cache")]
    caches += [Path(login[name]) for name in ("UV_CACHE_DIR", "npm_config_cache", "NPM_CONFIG_CACHE") if name in login]
    for_installs = [home / ".npm", store]
    # A job can neither make a folder in one that is read-only, nor be kept from making one in a cache.
    for folder in filter(Path.is_absolute, (*caches, compilers, *(for_installs if network else ()))):
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    caches += [*for_installs, *(cache.original for cache in persons_caches(login, store))]
    protected = _real([*protected, compilers, sys.prefix, *(each.origin for each in surroundings.environments)])
    needed: list[str | Path] = [home, __file__, sys.base_prefix, *login["PATH"].split(":"), *surroundings.outside]
    paths = _real([*protected, *needed, *interpreter_folders(surroundings)])
    # Whole folders of /tmp, so that their neighbours come along.
    layout.show(["/", *{each for path in paths for each in (path, *path.parents) if str(each.parent) in TEMPORARY}])
    layout.show((path for path in _real(caches) if not within(path, protected)), writable=True)
    layout.show(protected)


def _real(paths: Iterable[str | Path]) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in paths if os.path.isabs(path) and os.path.exists(path)]
