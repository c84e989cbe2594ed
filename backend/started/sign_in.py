"""Lending a client's sign-in to an agent that has a home of its own.

The agent gets copies, and nothing is ever copied back. Most refresh tokens work only once, so an agent that renewed
the sign-in would sign the person out. It therefore gets none, and follows the renewals of the person's own client:

    {"tokens": {"access_token": "a", "refresh_token": "b"}}  →  {"tokens": {"access_token": "a", "refresh_token": ""}}

What is lent is listed beside the home first, so that the next host can take it back after a crash.
"""

import contextlib
import json
import os
import re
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

_FOLLOW_SECONDS = 1
_REFRESH_TOKEN = re.compile(r"(?i)refresh([_-]?token)?")
_EXPIRY_MILLISECONDS = re.compile(rb'"expires(?:At)?":\s*(\d{13})\b')
_LIST_SUFFIX = ".lent"


class SignIn:
    """`home` is the agent's, which it can write, so no link in it is followed."""

    def __init__(self, recipe: Recipe, login: Mapping[str, str], home: Path) -> None:
        self._recipe, self._login, self._home = recipe, login, Tree(home)
        self._list = home.with_suffix(_LIST_SUFFIX)
        self._lent: dict[ClientFile, bytes | None] = {}
        self._due = 0.0

    def lend(self) -> None:
        """Before the agent starts. Raises OSError."""
        self._home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._list.write_text("\0".join([*(file.path for file in self._recipe.files), *self._recipe.traces]), "utf-8")
        for file in self._recipe.files:
            self._copy(file)

    def follow_if_due(self) -> None:
        """Pass on that the person's client has renewed its sign-in, or has signed out."""
        if time.monotonic() > self._due:
            self._due = time.monotonic() + _FOLLOW_SECONDS
            for file in (file for file in self._lent if file.renews):
                # A file may be met half written.
                with contextlib.suppress(OSError, Refusal):
                    self._copy(file)

    def has_expired(self) -> bool:
        """As far as its files say."""
        contents = (content for file, content in self._lent.items() if file.renews and content)
        return any(int(at) < 1000 * time.time() for each in contents for at in _EXPIRY_MILLISECONDS.findall(each))

    def take_back(self) -> None:
        """After the agent has ended, so that no secret stays in Pando's data."""
        _take_back(self._list)

    def _copy(self, file: ClientFile) -> None:
        original = self._original(file)
        content = original.read_bytes() if original.is_file() else None
        if file in self._lent and self._lent[file] == content:
            return
        if content is None:
            self._home.erase(file.path)
        else:
            self._home.put(Draft(file.path, "file", 0o600, self._for_agent(file, original, content)))
        self._lent[file] = content

    def _original(self, file: ClientFile) -> Path:
        if moved := self._login.get(file.moved_by):
            return Path(moved, Path(file.path).relative_to(file.moved))
        return Path(self._login["HOME"], file.path)

    def _for_agent(self, file: ClientFile, original: Path, content: bytes) -> bytes:
        """The keys that are left out hold hooks, the secrets of other servers, and the history of other projects."""
        if original.suffix not in (".json", ".jsonc", ".toml"):
            return content
        try:
            data = read_data(original)
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.message, "Correct the file, and try again.") from refusal
        chosen = {
            key: value if re.fullmatch(file.lasting, key) else _without_refresh_tokens(value, key)
            for key, value in data.items()
            if re.fullmatch(file.keys, key)
        }
        if isinstance(env := chosen.get("env"), dict):
            chosen["env"] = {name: value for name, value in env.items() if re.fullmatch(self._recipe.variables, name)}
        return (tomlkit.dumps(chosen) if original.suffix == ".toml" else json.dumps(chosen, indent=2)).encode()


def take_back_leftovers(homes: Path) -> None:
    """For the host's start, when no agent runs."""
    for listed in homes.glob(f"*{_LIST_SUFFIX}"):
        _take_back(listed)


def _take_back(listed: Path) -> None:
    """If that fails the list stays, for the next host."""
    home = Tree(listed.with_suffix(""))
    with contextlib.suppress(OSError):
        for path in filter(None, os.fsdecode(listed.read_bytes()).split("\0")):
            home.erase(path)
        listed.unlink()


def _without_refresh_tokens(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {name: _without_refresh_tokens(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_without_refresh_tokens(item, key) for item in value]
    return "" if isinstance(value, str) and _REFRESH_TOKEN.fullmatch(key) else value
