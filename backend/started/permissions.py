"""An agent's requests for permission, put to the person. Pando's own tools check each call, and need none."""

import asyncio
from collections.abc import Callable

from acp import schema

from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.requests import Choice
from pando.backend.model.text import clip
from pando.backend.started.conversations import Conversations
from pando.backend.started.transcript import Transcript
from pando.backend.workspace.person_requests import NO, Requests
from pando.backend.workspace.workspace import Workspace

PERMISSION = "permission"
_POLL_SECONDS = 0.1
_CHOICES = {"reject_once": NO, "allow_once": Choice("yes", "y", ""), "allow_always": Choice("always", "a", "")}
_MOST_OPTIONS = 9


class Permissions:
    """`on_wait` gets what the agent now waits for, or "" when that is nothing. Between turns nothing is asked."""

    def __init__(self, fork: Workspace, agent: str, transcript: Transcript, on_wait: Callable[[str], None]) -> None:
        self._fork, self._agent, self._transcript, self._on_wait = fork, agent, transcript, on_wait
        self._requests = fork.service(Requests)
        self._asked: dict[str, str] = {}
        self.is_open = False

    async def decide(self, update: schema.ToolCallUpdate, options: list[schema.PermissionOption]) -> str | None:
        """The ID of the chosen option."""
        call, offered = self._transcript.update_call(update), _offered(options)
        self._transcript.has_spoken = True
        if call.own_tool and "yes" in offered:
            return offered["yes"][1]
        if not self.is_open:
            return None
        try:
            request = self._requests.ask(
                *(self._agent, self._fork.fork, PERMISSION, f"{self._agent} asks for permission: {call.entry.text}"),
                [choice for choice, _ in offered.values()],
                subject={"entry": str(call.entry.number)},
                detail=call.shown if call.has_diff else "\n".join(filter(None, (call.arguments, call.shown))),
                ends_with_host=True,
            )
        except Refusal:
            return None
        call.entry.request_id = number = request.request_id
        self._fork.service(Conversations).note_change(self._agent, call.entry)
        self._asked[number] = request.text
        self._on_wait(request.text)
        try:
            while (request := self._requests.get(number)).state == "open":
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._withdraw(number)
        return offered[request.answer][1] if request.answer else None

    def close(self) -> None:
        """Until the next turn."""
        self.is_open = False
        for number in list(self._asked):
            self._withdraw(number)

    def _withdraw(self, number: str) -> None:
        if self._asked.pop(number, None) is not None:
            self._requests.withdraw(number)
            self._on_wait(next(iter(self._asked.values()), ""))


def _offered(options: list[schema.PermissionOption]) -> dict[str, tuple[Choice, str | None]]:
    """By name, each choice with its option's ID. There is always a `no`, and it comes first."""
    offered: dict[str, tuple[Choice, str | None]] = {NO.name: (NO, None)}
    for number, option in enumerate(options[:_MOST_OPTIONS], 1):
        usual = _CHOICES.get(option.kind)
        if not usual or offered.get(usual.name, (None, None))[1] is not None:
            usual = Choice(str(number), str(number), "")
        # The label is the agent's, so the word before it says what the answer is.
        verdict = "Allow" if option.kind.startswith("allow") else "Refuse"
        label = clip(" ".join(option.name.split()), 120)
        label = label if label.startswith(verdict) else f"{verdict}: {label}"
        offered[usual.name] = Choice(usual.name, usual.key, label), option.option_id
    return offered
