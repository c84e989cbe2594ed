"""Telling the person of an agent that has gone silent in a turn.

A hang and a long command look the same from outside, so Pando only asks, and takes the request back at the next word.
"""

from __future__ import annotations

import contextlib
import time
from typing import TYPE_CHECKING

from pando.backend.agents.presence import Presence
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.requests import Choice
from pando.backend.model.text import clip, counted
from pando.backend.started.conversations import Conversations
from pando.backend.started.roster import Roster
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pando.backend.started.transcript import Transcript

SILENT = "agent-silent"
WAIT = Choice("wait", "w", "Keep waiting")
NUDGE = Choice("again", "a", "Interrupt it, and tell it to go on")
STOP = Choice("stop", "s", "Stop it")


class SilenceWatch:
    """For one turn. After each answer to keep waiting, it waits twice as long before it asks again."""

    def __init__(self, fork: Workspace, agent: str, transcript: Transcript, seconds: int) -> None:
        self._fork, self._agent, self._transcript, self._seconds = fork, agent, transcript, seconds
        self._requests = fork.service(Requests)
        self._updates, self._request_id = transcript.updates, ""
        self._patience: int = seconds
        self._begin()

    def look(self) -> str:
        """The person's answer, once. It is to be called often."""
        if self._request_id and (answer := self._requests.get(self._request_id).answer):
            self._request_id, self._patience = "", 2 * self._patience
            self._due = time.monotonic() + self._patience
            return answer
        if self._transcript.updates != self._updates or self._waits_for_others():
            self._updates = self._transcript.updates
            self.close()
            self._begin()
        elif self._seconds and not self._request_id and time.monotonic() > self._due:
            with contextlib.suppress(Refusal):
                self._ask()
        return ""

    def close(self) -> None:
        if self._request_id:
            self._requests.withdraw(self._request_id)
            self._request_id = ""

    def _begin(self) -> None:
        self._since, self._patience = time.monotonic(), self._seconds
        self._due = self._since + self._patience

    def _waits_for_others(self) -> bool:
        """For a permission, or in a call of Pando's that only waits."""
        is_asking = self._fork.service(Roster).get(self._agent).state == "waiting"
        return is_asking or self._fork.service(Presence).is_waiting(self._agent)

    def _ask(self) -> None:
        seconds, running = int(time.monotonic() - self._since), self._transcript.open_calls()
        how_long = counted(seconds // 60, "minute") if seconds >= 60 else counted(seconds, "second")
        during = f", while it runs: {clip(running[-1], 200)}" if running else "."
        text = f"{self._agent} has been silent for {how_long}{during}"
        asked = (self._agent, self._fork.fork, SILENT, text, [WAIT, NUDGE, STOP])
        self._request_id = self._requests.ask(*asked, detail="\n".join(running), ends_with_host=True).request_id
        self._fork.service(Conversations).add(self._agent, "note", text, request_id=self._request_id)
