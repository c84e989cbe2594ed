"""Handing a file to agents, from any screen."""

import contextlib
import os
import shlex
from typing import Any
from urllib.parse import unquote

from textual.app import App

from pando.app.workstation.host_link import attempted, host_of, tell
from pando.backend.model.replies.staged import StagedFile
from pando.widgets.dialogs import Prompt


@attempted
async def ask_for_file(app: App[Any]) -> None:
    prompt = Prompt("Stage a file", "Type its path, or drop it here. Agents get a copy in .pando/stage.")
    if typed := (await app.push_screen_wait(prompt) or "").strip():
        file = await host_of(app).ask("stage", StagedFile, path=_path_meant(typed))
        tell(app, f"{'Replaced' if file.replaced else 'Staged'} {file.path}. Agents are told.")


def _path_meant(typed: str) -> str:
    """Terminals quote a dropped file for the shell, or give it as an address."""
    spellings = [unquote(typed.removeprefix("file://"))] if typed.startswith("file:///") else [typed]
    with contextlib.suppress(ValueError):
        spellings += words if len(words := shlex.split(typed)) == 1 else []
    return next((spelling for spelling in spellings if os.path.exists(os.path.expanduser(spelling))), spellings[0])
