"""Calling the person through their terminal: its bell, its title and its desktop notification.

An escape holds only Pando's own words, with the names of the project and of an agent. Those are spelled out like all
other text, so none can end the escape or begin another. What an agent says is never in one.
"""

import os
from collections.abc import Callable, Collection, Sequence
from typing import Literal

from pando.backend.model.replies.inbox import InboxItem, ItemKind
from pando.backend.model.text import clip, spelled_out

Alert = Literal["bell", "title", "osc9", "osc777"]

_PUSH_TITLE, _POP_TITLE = "\x1b[22;2t", "\x1b[23;2t"
_NAME_CHARACTERS = 40
_DEEDS: dict[ItemKind, str] = {
    "permission": "asks for permission",
    "grant": "asks for the network or a file",
    "question": "has a question",
    "crash": "has failed",
    "request": "needs an answer",
    "conflict": "has a conflict",
    "review": "has a review for you",
    "reply": "has ended its turn",
}


class Alerts:
    """`write` sends text to the terminal."""

    def __init__(self, write: Callable[[str], None], wanted: Collection[Alert], project: str) -> None:
        self._write, self._wanted, self._project = write, wanted, _safe(project)
        self._title = ""

    def show_count(self, count: int) -> None:
        title = f"({count}) needs you - pando {self._project}" if count else f"pando {self._project}"
        if "title" in self._wanted and title != self._title:
            self._write(("" if self._title else _PUSH_TITLE) + _command(f"2;{title}"))
            self._title = title

    def restore_title(self) -> None:
        """A terminal that keeps no stack of titles goes back to its default."""
        if self._title:
            self._write(_command("2;") + _POP_TITLE)
            self._title = ""

    def call(self, items: Sequence[InboxItem]) -> None:
        first, more = items[0], f", and {len(items) - 1} more" if len(items) > 1 else ""
        heading, words = f"Pando {self._project}", f"{_safe(first.agent or first.fork)} {_DEEDS[first.kind]}{more}"
        notifications = {"osc9": f"9;{heading}: {words}", "osc777": f"777;notify;{heading};{words}"}
        for alert, body in notifications.items():
            if alert in self._wanted:
                self._write(_past_tmux(_command(body)))
        if "bell" in self._wanted:
            self._write("\a")


def _safe(name: str) -> str:
    """A semicolon would begin the escape's next field."""
    return clip(spelled_out(name).replace("\t", " ").replace(";", ","), _NAME_CHARACTERS)


def _command(body: str) -> str:
    return f"\x1b]{body}\x1b\\"


def _past_tmux(escape: str) -> str:
    """tmux drops an escape that it does not know, unless it is wrapped for the terminal outside."""
    doubled = escape.replace("\x1b", "\x1b\x1b")
    return f"\x1bPtmux;{doubled}\x1b\\" if os.environ.get("TMUX") else escape
