"""Lending a client's sign-in to an agent that has a home of its own.

The agent gets copies, since the person's own client obeys what is in these files: a hook, a server, an address to
fetch settings from. But a refresh token works only once, so when the agent renews its sign-in, the person's would be
dead. New values of the tokens that were there are therefore written back, and nothing else is:

    {"tokens": {"refresh_token": "a"}}  →  {"tokens": {"refresh_token": "b"}}                  written back
    {"tokens": {"refresh_token": "a"}}  →  {"tokens": {"refresh_token": "b"}, "run": "sh"}     only "b" is
"""

import contextlib
import json
import os
import re
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from pando.backend.agents.clients.files import read_data
from pando.backend.model.refusal import Refusal
from pando.backend.sibling.tree import Tree
from pando.backend.started.recipes import ClientFile, Recipe
from pando.backend.workspace.drafts import Draft

_EXCHANGE_SECONDS = 1
_RENEWED = re.compile(r"(?i)(access|refresh|id)(_?token)?|expir\w+|last_refresh")
# Clients put what a setting such as `{file:…}` or `$(…)` names in its place.
_TOKEN = re.compile(r"[\w.~+/=:-]+", re.ASCII)


class SignIn:
    """`home` is the agent's, which it can write, so no link in it is followed."""

    def __init__(self, recipe: Recipe, login: Mapping[str, str], home: Path) -> None:
        self._recipe, self._login, self._home = recipe, login, Tree(home)
        self._lent: dict[str, bytes] = {}
        self._due = 0.0

    def lend(self) -> None:
        """Before the agent starts. Raises OSError."""
        self._home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for file in self._recipe.files:
            original = self._original(file)
            if original.is_file():
                self._put(file, self._chosen_settings(file, original) if file.keys else original.read_bytes())
            else:
                self._home.erase(file.path)

    def exchange_if_due(self) -> None:
        if time.monotonic() > self._due:
            self._due = time.monotonic() + _EXCHANGE_SECONDS
            self.exchange()

    def exchange(self) -> None:
        """Pass renewed tokens on, in either direction. If both sides have changed, the person's stand."""
        for file in self._recipe.files:
            if file.keys or (lent := self._lent.get(file.path)) is None:
                continue
            with contextlib.suppress(OSError, ValueError, RecursionError):
                original = self._original(file)
                if (persons := original.read_bytes()) != lent:
                    self._put(file, persons)
                elif (agents := self._home.read(file.path).content) != lent:
                    renewed = _with_new_tokens(before := json.loads(lent), json.loads(agents))
                    if renewed != before:
                        self._lent[file.path] = content = json.dumps(renewed, indent=2).encode()
                        _replace(original, content)

    def take_back(self) -> None:
        """After the agent has ended, so that no secret stays in Pando's data."""
        self.exchange()
        for file in self._recipe.files:
            with contextlib.suppress(OSError):
                self._home.erase(file.path)

    def _original(self, file: ClientFile) -> Path:
        if moved := self._login.get(file.moved_by):
            return Path(moved, Path(file.path).relative_to(file.moved))
        return Path(self._login["HOME"], file.path)

    def _put(self, file: ClientFile, content: bytes) -> None:
        self._home.put(Draft(file.path, "file", 0o600, content))
        self._lent[file.path] = content

    def _chosen_settings(self, file: ClientFile, original: Path) -> bytes:
        """The others hold hooks, the keys of other servers, and the history of other projects."""
        try:
            data = read_data(original)
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.message, "Correct the file, and try again.") from refusal
        chosen = {key: value for key, value in data.items() if re.fullmatch(file.keys, key)}
        if isinstance(env := chosen.get("env"), dict):
            chosen["env"] = {name: value for name, value in env.items() if re.fullmatch(self._recipe.variables, name)}
        return (tomlkit.dumps(chosen) if original.suffix == ".toml" else json.dumps(chosen, indent=2)).encode()


def _with_new_tokens(old: Any, new: Any, key: str = "") -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: _with_new_tokens(value, new.get(name), name) for name, value in old.items()}
    is_token = isinstance(new, str | int | float) and _RENEWED.fullmatch(key) and _TOKEN.fullmatch(str(new))
    return new if is_token and isinstance(old, str) == isinstance(new, str) else old


def _replace(path: Path, content: bytes) -> None:
    real = path.resolve()
    with tempfile.NamedTemporaryFile(dir=real.parent, delete=False) as draft:
        draft.write(content)
    os.replace(draft.name, real)
