"""The child process that runs Lua: one JSON request a line, one JSON reply a line.

Lua's own hooks cannot stop a coroutine, a finaliser or a pattern match, so a timer ends the whole process. That holds
after the parent has gone, too. No Python object is ever handed to a script.
"""

import json
import math
import os
import signal
import sys
from pathlib import Path
from typing import Any

from lupa import lua54

_DEEPEST = 100
_PRINTED_BYTES = 2000


def _no_attributes(*_: object) -> str:
    raise AttributeError("Scripts cannot reach Python")


class _Sandbox:
    def __init__(self, setup: dict[str, Any]) -> None:
        self._setup = setup
        self._lua = lua54.LuaRuntime(
            encoding=None,
            register_eval=False,
            register_builtins=False,
            unpack_returned_tuples=True,
            attribute_filter=_no_attributes,
            max_memory=setup["memory"],
        )
        self._denial: str | None = None
        self._room = self._printable = 0
        self._environments: list[tuple[str, Any]] = []
        kit = self._lua.execute(Path(__file__).with_name("sandbox.lua").read_bytes())
        self._load, self._run, self._null, self._marked, self._mark_of, self._functions = kit(
            self._deny, self._file, self._print, lambda: self._to_lua(setup["config"])
        )

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        self._denial, self._printable = None, 10 * _PRINTED_BYTES
        try:
            reply = self._load_script(**request["load"]) if "load" in request else self._call(**request["call"])
        except (lua54.LuaError, MemoryError, ValueError) as error:
            reply = {"error": str(error)[:500] or "not enough memory"}
        # A script cannot take a denial back by catching it.
        return reply if self._denial is None else {"denied": self._denial}

    def _load_script(self, name: str, source: str) -> dict[str, Any]:
        environment, problem = self._load(source.encode(errors="surrogateescape"), name.encode())
        if environment is None:
            raise ValueError(problem.decode(errors="replace"))
        self._environments.append((name, environment))
        return {"functions": [each.decode(errors="replace") for each in self._functions(environment).values()]}

    def _call(self, function: str, fields: dict[str, Any], replaces: str | None) -> dict[str, Any]:
        """Each script that has the function gets what the one before returned. `replaces` is the field returned."""
        changed = False
        for name, environment in self._environments:
            worked, value = self._run(environment, function.encode(), lambda given=fields: self._to_lua(given))
            if not worked:
                raise ValueError(value.decode(errors="replace"))
            if value is not None:
                self._room = self._setup["most_bytes"]
                try:
                    returned = self._from_lua(value, 0)
                    if not isinstance(returned, dict):
                        raise ValueError("something other than a table of named fields or nil")
                except ValueError as error:
                    raise ValueError(f"{name}: {function} returned {error}") from error
                fields, changed = fields | ({replaces: returned} if replaces else returned), True
        return {"value": (fields[replaces] if replaces else fields) if changed else None}

    def _to_lua(self, value: Any) -> Any:
        if isinstance(value, str):
            return value.encode(errors="replace")
        if isinstance(value, dict):
            return self._lua.table_from({self._to_lua(key): self._to_lua(item) for key, item in value.items()})
        if isinstance(value, list):
            return self._marked(self._lua.table_from([self._to_lua(item) for item in value]), b"array")
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            return self._marked(self._lua.table(), str(value).encode())
        return self._null if value is None else value

    def _from_lua(self, value: Any, depth: int) -> Any:
        # One table may be named many times over, so the copy needs a limit of its own.
        self._room -= 32 + (len(value) if isinstance(value, bytes) else 0)
        if self._room < 0 or depth > _DEEPEST:
            raise ValueError("a value that is too large, or that holds itself")
        if isinstance(value, bytes):
            return value.decode(errors="replace")
        if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if lua54.lua_type(value) != "table":
            raise ValueError("a function, a coroutine or a number that JSON cannot hold")
        mark, items = self._mark_of(value), dict(value.items())
        if mark not in (None, b"array"):
            return None if mark == b"null" else int(mark)
        if (items or mark) and all(type(key) is int for key in items):
            return [self._from_lua(items[key], depth + 1) for key in sorted(items)]
        if not all(isinstance(key, bytes) for key in items):
            raise ValueError("a table whose keys are neither all names nor all positions")
        return {self._from_lua(key, depth): self._from_lua(items[key], depth + 1) for key in sorted(items)}

    def _deny(self, message: bytes) -> None:
        self._denial = message[:1000].decode(errors="replace")

    def _file(self, path: bytes) -> tuple[bytes | None, bytes | None]:
        root, most = Path(self._setup["project"]), self._setup["most_file_bytes"]
        try:
            target = (root / os.fsdecode(path)).resolve()
            if not target.is_relative_to(root) or not target.is_file():
                return None, b"no such file inside the project"
            return (None, b"the file is too large") if target.stat().st_size > most else (target.read_bytes(), None)
        except (OSError, ValueError, RuntimeError):
            return None, b"the file cannot be read"

    def _print(self, text: bytes) -> None:
        if self._printable > 0:
            self._printable -= sys.stderr.buffer.write(b"lua: " + text[:_PRINTED_BYTES] + b"\n")
            sys.stderr.flush()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    setup = json.loads(sys.stdin.buffer.readline())
    sandbox = _Sandbox(setup)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        signal.setitimer(signal.ITIMER_REAL, setup["seconds"])
        reply = sandbox.answer(request)
        signal.setitimer(signal.ITIMER_REAL, 0)
        print(json.dumps(reply), flush=True)
    # Closing Lua would run the scripts' finalisers, with no timer.
    os._exit(0)


if __name__ == "__main__":
    main()
