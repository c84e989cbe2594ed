"""Loading the scripts, each in its last version that worked."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pando.backend.context.lua.processes import Pool, Process, Script, ScriptError
from pando.backend.context.settings import Settings
from pando.backend.model.limits import MAX_LUA_FILE_BYTES, MAX_REQUEST_BYTES, MIB
from pando.backend.model.text import printable


@dataclass(frozen=True)
class Loaded:
    """`broken` says what is wrong with each file as it is now. One that is not in `scripts` has never worked."""

    pool: Pool | None = None
    functions: frozenset[str] = frozenset()
    scripts: Mapping[Path, Script] = field(default_factory=dict)
    broken: Mapping[Path, str] = field(default_factory=dict)


def load(settings: Settings, project: Path, before: Loaded) -> Loaded:
    if not settings.scripts:
        return Loaded()
    setup = {
        "seconds": settings.lua.timeout_seconds,
        "memory": settings.lua.memory_mib * MIB,
        "most_bytes": MAX_REQUEST_BYTES,
        "most_file_bytes": MAX_LUA_FILE_BYTES,
        "project": str(project),
        "config": settings.without_secrets() | {"project": printable(project.name)},
    }
    # The versions of each file that are still to be tried, the newest first.
    versions = {path: [before.scripts[path]] if path in before.scripts else [] for path in settings.scripts}
    broken = {}
    for path in settings.scripts:
        try:
            versions[path] = list(dict.fromkeys([_read(path), *versions[path]]))
        except ScriptError as error:
            broken[path] = str(error)
    while True:
        scripts = {path: remaining[0] for path, remaining in versions.items() if remaining}
        process, functions = Process(setup), set[str]()
        for path, script in scripts.items():
            try:
                functions.update(process.load(script))
            except ScriptError as error:
                broken.setdefault(path, str(error))
                del versions[path][0]
                process.end()
                break
        else:
            return Loaded(Pool(setup, list(scripts.values()), process), frozenset(functions), scripts, broken)


def _read(path: Path) -> Script:
    name = printable(path.name)
    try:
        if not path.is_file() or path.stat().st_size > MAX_LUA_FILE_BYTES:
            raise ScriptError(f"{name}: there is no file of at most {MAX_LUA_FILE_BYTES // MIB} MiB at {path}")
        source = path.read_bytes().decode("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise ScriptError(f"{name}: it cannot be read: {os.strerror(error.errno or 0)}") from error
    if not source.strip():
        # An editor empties a file before it writes it, and for that moment nothing would be filtered.
        raise ScriptError(f"{name}: it is empty")
    return Script(name, source)
