"""Remembering what was ignored, so that a head with other rules does not make drafts of it."""

import os
import time
from collections.abc import Collection

from pando.backend.sibling.tree import Tree
from pando.backend.store.forks import ForkSettings

IGNORED_SETTING = "sibling-once-ignored"


class OnceIgnored:
    """`until` has the time, in nanoseconds, up to which what was written at or below a path is derived output."""

    def __init__(self, settings: ForkSettings, tree: Tree) -> None:
        self._settings = settings
        self._tree = tree
        stored = settings.setting(IGNORED_SETTING) or {}
        self.until: dict[str, int] = {os.fsdecode(bytes.fromhex(path)): until for path, until in stored.items()}

    def add(self, paths: Collection[str]) -> None:
        if paths:
            self.until.update(dict.fromkeys(paths, time.time_ns()))
            self._settings.set_setting(
                IGNORED_SETTING, {os.fsencode(path).hex(): each for path, each in self.until.items()}
            )

    def forget_what_is_gone(self) -> None:
        for path in [path for path in self.until if not self._tree.status(path)]:
            del self.until[path]
