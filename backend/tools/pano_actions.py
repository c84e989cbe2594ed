"""Tools of the Pano, which take an action and its payload. They need the board, and no project."""

import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.replies.base import Reply
from pando.backend.model.requests import Request, read_request
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip
from pando.backend.pano.board import Board
from pando.backend.pano.members import Writer
from pando.backend.pano.session import BoardSession, WorkspaceBoardSession
from pando.backend.tools.tool import Call
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class BoardCall:
    """`fork` is the caller's. The supervisor has none, nor has the person outside a project."""

    session: BoardSession
    board: Board
    author: Author
    cancelled: threading.Event
    fork: Workspace | None

    @property
    def writer(self) -> Writer:
        return self.session.writer(self.author)


class _Help(Request, frozen=True):
    topic: str | None = None


@dataclass(frozen=True)
class Actions:
    """A tool's handler. Its guide has a section for each action, which is what `help` prints."""

    name: str
    guide: str
    table: Mapping[str, tuple[type[Request], Callable[[BoardCall, Any], Reply | Json]]]

    def __call__(self, call: Call, request: Any) -> Reply | Json:
        session = call.workspace.service(WorkspaceBoardSession)
        return self.answer(session, call.author, call.cancelled, request, call.workspace)

    def answer(
        self,
        session: BoardSession,
        author: Author,
        cancelled: threading.Event,
        request: Any,
        fork: Workspace | None = None,
    ) -> Reply | Json:
        model, handler = (_Help, None) if request.action == "help" else self.table[request.action]
        try:
            payload: Any = read_request(model, request.payload or {}, self.name)
        except Refusal as refusal:
            hint = f'Call {self.name} with action "help" and payload {{"topic": "{request.action}"}} for its form.'
            raise Refusal(refusal.code, refusal.message, refusal.hint.partition("Call pando-guide")[0] + hint) from None
        if handler is None:
            return self._help(payload.topic)
        with session.using_board() as board:
            return handler(BoardCall(session, board, author, cancelled, fork), payload)

    def _help(self, topic: str | None) -> Json:
        opening, *parts = re.split(r"^## (\w+)\n", self.guide, flags=re.MULTILINE)
        sections = dict(zip(parts[::2], parts[1::2], strict=True))
        if topic is None:
            return {"actions": list(sections), "text": opening.strip()}
        if topic not in sections:
            hint = f"The actions are {', '.join(sections)}."
            raise invalid(f"There is no action {clip(topic, 80)!r}.", hint)
        return {"topic": topic, "text": sections[topic].strip()}
