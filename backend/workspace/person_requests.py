"""Stored requests to the person, who alone can answer them. Use `workspace.service(Requests)`.

    asked = requests.ask("ash", "ash", "network", "ash asks for the network.", [NO, Choice("always", "a", "Allow it")])
    requests.wait(asked.request_id, 50, is_cancelled).answer     # "no", "always", or "" while it is open

The person may answer long after the asker has stopped waiting, and under another host. So what an answer does belongs
in `EFFECTS` of `tools/catalog/requests.py`, and not after the `wait`.
"""

import threading
import time
from collections.abc import Callable, Mapping, Sequence

import msgspec

from pando.backend.model.limits import (
    MAX_KEPT_REQUESTS,
    MAX_OPEN_REQUESTS,
    MAX_REQUEST_DETAIL_CHARACTERS,
    MAX_REQUEST_TEXT_CHARACTERS,
)
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.events import RequestChanged
from pando.backend.model.replies.requests import Choice, PersonRequest
from pando.backend.model.text import clip, printable
from pando.backend.workspace.workspace import Workspace

# The asker of what Pando itself wants to know.
PANDO = "Pando"
NO = Choice("no", "n", "No")

_CANCEL_POLL_SECONDS = 0.1


class Requests:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database
        self._changed = threading.Condition()
        self._answering = threading.Lock()
        for request in self._select("state = 'open' AND ends_with_host"):
            self.withdraw(request.request_id)

    def ask(
        self,
        asker: str,
        fork: str,
        kind: str,
        text: str,
        choices: Sequence[Choice],
        *,
        subject: Mapping[str, str] | None = None,
        detail: str = "",
        ends_with_host: bool = False,
    ) -> PersonRequest:
        """While one with the same asker, fork, kind and subject is open, that one is returned.

        One that `ends_with_host` is for an asker that dies with the host: the next host withdraws it.
        """
        subject = {name: printable(value) for name, value in (subject or {}).items()}
        text = clip(printable(text), MAX_REQUEST_TEXT_CHARACTERS)
        detail = clip(printable(detail), MAX_REQUEST_DETAIL_CHARACTERS)
        with self._database.transaction():
            waiting = [request for request in self.open() if request.asker == asker]
            for request in waiting:
                if (request.fork, request.kind, request.subject) == (fork, kind, subject):
                    return request
            if len(waiting) >= MAX_OPEN_REQUESTS:
                message = f"{asker} has {MAX_OPEN_REQUESTS} requests that the person has not answered."
                raise Refusal("limit-exceeded", message, "Wait for the answers.")
            number = self._database.write("INSERT INTO requests VALUES (NULL, 'open', ?, '')", ends_with_host)
            now = self._workspace.now()
            request = PersonRequest(str(number), asker, fork, kind, text, list(choices), now, "open", subject, detail)
            self._store(request)
            self._database.write("DELETE FROM requests WHERE state != 'open' AND id <= ?", number - MAX_KEPT_REQUESTS)
        self._announce(request)
        return request

    def get(self, request_id: str) -> PersonRequest:
        if found := self._select("id = ?", request_id):
            return found[0]
        raise Refusal("not-found", f"There is no request {clip(request_id, 40)}.", "`pando requests` lists them.")

    def settled(self, request_id: str) -> PersonRequest:
        """As `get`, but after any answer that is being carried out. For one who has noticed its effect."""
        with self._answering:
            return self.get(request_id)

    def open(self) -> list[PersonRequest]:
        """Oldest first."""
        return self._select("state = 'open'")

    def all(self) -> list[PersonRequest]:
        """Oldest first."""
        return self._select("TRUE")

    def wait(self, request_id: str, seconds: float, is_cancelled: Callable[[], bool] = bool) -> PersonRequest:
        """The request as it is once it is no longer open, or the time is up."""
        deadline = time.monotonic() + seconds
        while (request := self.get(request_id)).state == "open" and not is_cancelled():
            if (left := deadline - time.monotonic()) <= 0:
                break
            with self._changed:
                self._changed.wait(min(left, _CANCEL_POLL_SECONDS))
        return request

    def answer(
        self, request_id: str, answer: str, effect: Callable[[PersonRequest], None], text: str = ""
    ) -> PersonRequest:
        """`effect` carries the answer out before any waiter wakes. If it refuses, the request stays open."""
        with self._answering:
            request = self.get(request_id)
            if request.state != "open":
                message = f"Request {request_id} was {request.state} already."
                raise Refusal("request-closed", message, "`pando requests` lists the open ones.")
            names = [choice.name for choice in request.choices]
            if answer not in names:
                raise invalid(
                    f"{clip(answer, 40)!r} is no answer to request {request_id}.", f"Say {' or '.join(names)}."
                )
            request.state, request.answer, request.answer_text = "answered", answer, text.strip()
            if request.chosen.takes_text and not request.answer_text:
                raise invalid(f"The answer {answer!r} needs a text.", "Give your words with it.")
            if request.answer_text and not request.chosen.takes_text:
                raise invalid(f"The answer {answer!r} takes no text.", "Leave the text out.")
            effect(request)
            self._store(request)
        self._announce(request)
        return request

    def withdraw(self, request_id: str) -> None:
        """Nothing happens to one that is no longer open."""
        with self._database.transaction():
            found = self._select("id = ? AND state = 'open'", request_id)
            for request in found:
                request.state = "withdrawn"
                self._store(request)
        for request in found:
            self._announce(request)

    def _select(self, condition: str, *parameters: object) -> list[PersonRequest]:
        records = self._database.column(f"SELECT record FROM requests WHERE {condition} ORDER BY id", *parameters)
        return [msgspec.json.decode(record, type=PersonRequest) for record in records]

    def _store(self, request: PersonRequest) -> None:
        statement = "UPDATE requests SET state = ?, record = ? WHERE id = ?"
        self._database.write(statement, request.state, msgspec.json.encode(request), request.request_id)

    def _announce(self, request: PersonRequest) -> None:
        with self._changed:
            self._changed.notify_all()
        self._workspace.all_events.publish(RequestChanged(request.request_id, request.state, fork=request.fork))
