"""The scripts in force. Use `workspace.service(Scripts)`; call nothing here inside a store transaction."""

import contextlib
import logging
import re
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pando.backend.context.lua.loader import Loaded, load
from pando.backend.context.lua.processes import ScriptError
from pando.backend.context.settings import FALLBACK_SERVER, FollowedSettings, LiveSettings, Settings, Stamp, stamp_of
from pando.backend.model.events import Listener
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.events import ScriptFailed, ScriptsReloaded
from pando.backend.model.replies.scripts import ScriptFailure
from pando.backend.model.text import printable
from pando.backend.workspace.workspace import Workspace

_HINT = "Only the person can mend the script. `pando scripts` shows them the error."


class ScriptRunner:
    """Each use checks the files, so no call runs an outdated filter. The watcher shows errors on saving."""

    def __init__(self, project: Path, settings: FollowedSettings, now: Callable[[], Any], publish: Listener) -> None:
        self._project, self._settings, self._now, self._publish = project, settings, now, publish
        self._lock = threading.Lock()
        self._known: tuple[Settings | None, list[Stamp], Loaded] = (None, [], Loaded())
        self._watchers: list[tuple[threading.Thread, threading.Event]] = []
        self._closed = False
        self.failures: deque[ScriptFailure] = deque(maxlen=PAGE_SIZE)

    def loaded(self) -> Loaded:
        settings = self._settings.current()
        if self._known[:2] != (settings, [stamp_of(path) for path in settings.scripts]):
            with self._lock:
                self._reload(self._settings.current())
        return self._known[2]

    def filter_named(self, server: str, direction: str) -> str | None:
        """The server's own filter, else the fallback, if there is one."""
        functions = self._usable().functions
        return next((name for each in (server, FALLBACK_SERVER) if (name := f"{each}-{direction}") in functions), None)

    def run(self, function: str, fields: Json, replaces: str | None = None) -> Json | None:
        """What the function returns: all the fields, or the one that it `replaces`. None if nothing changes."""
        loaded = self._usable()
        if loaded.pool is None or function not in loaded.functions:
            return None
        try:
            reply = loaded.pool.ask({"call": {"function": function, "fields": fields, "replaces": replaces}})
        except ScriptError as error:
            raise self.failure(function, str(error)) from error
        if "denied" in reply:
            raise Refusal("denied", reply["denied"], "This is a rule of the person's. Do not work around it.")
        value: Json | None = reply["value"]
        return value

    def failure(self, function: str, problem: str) -> Refusal:
        """Show a problem to the person. The refusal gives only its place, since the rest may quote a secret."""
        self.failures.append(ScriptFailure(self._now(), printable(f"{function} failed: {problem}")))
        self._show(self.failures[-1].message)
        places = (_place(each.name, problem) for each in self._known[2].scripts.values())
        how = next((f"failed at {place}" for place in places if place), "failed")
        how = "timed out" if problem.startswith("timed out after") else how
        return Refusal("filter-failed", f"The Lua function {function} {how}.", _HINT)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._watch(())
            if pool := self._known[2].pool:
                pool.close()
        for thread, _ in self._watchers:
            thread.join()

    def _usable(self) -> Loaded:
        loaded = self.loaded()
        for path, problem in loaded.broken.items():
            if path not in loaded.scripts:
                name = printable(path.name)
                message = f"A Lua script, which may hold filters, does not load: {_place(name, problem) or name}."
                raise Refusal("filter-failed", message, _HINT)
        return loaded

    def _reload(self, settings: Settings) -> None:
        (earlier, earlier_stamps, before), stamps = self._known, [stamp_of(path) for path in settings.scripts]
        if self._closed or (earlier, earlier_stamps) == (settings, stamps):
            return
        if settings.scripts != (earlier.scripts if earlier else ()):
            self._watch(settings.scripts)
        loaded = load(settings, self._project, before)
        self._known = (settings, stamps, loaded)
        if before.pool:
            before.pool.close()
        for path, problem in loaded.broken.items():
            if before.broken.get(path) != problem:
                self._show(describe_broken(loaded, path))
        if before.broken.keys() - loaded.broken.keys() or (before.pool and before.scripts != loaded.scripts):
            self._publish(ScriptsReloaded())

    def _show(self, message: str) -> None:
        logging.getLogger(__name__).warning("%s", message)
        self._publish(ScriptFailed(message))

    def _watch(self, paths: tuple[Path, ...]) -> None:
        for _, stop in self._watchers:
            stop.set()
        self._watchers = [(thread, stop) for thread, stop in self._watchers if thread.is_alive()]
        if folders := {path.resolve().parent for path in paths if path.parent.is_dir()}:
            stop = threading.Event()
            thread = threading.Thread(target=self._follow, args=(folders, stop), name="scripts", daemon=True)
            self._watchers.append((thread, stop))
            thread.start()

    def _follow(self, folders: set[Path], stop: threading.Event) -> None:
        import watchfiles

        # Folders are watched because editors replace a file. A timeout catches what was saved before watching began.
        with contextlib.suppress(OSError):
            for _ in watchfiles.watch(
                *folders, watch_filter=None, recursive=False, stop_event=stop, yield_on_timeout=True, rust_timeout=2000
            ):
                with contextlib.suppress(Refusal):
                    self.loaded()


class Scripts(ScriptRunner):
    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.service(LiveSettings)
        super().__init__(workspace.locations.checkout, settings, workspace.now, workspace.events.publish)


def _place(name: str, problem: str) -> str | None:
    found = re.match(rf"{re.escape(name)}:\d+", problem)
    return found[0] if found else None


def describe_broken(loaded: Loaded, path: Path) -> str:
    outcome = "Its last good version stays in force." if path in loaded.scripts else "Calls are refused until it loads."
    return printable(f"{loaded.broken[path]}. {outcome}")
