"""The Pano's tools without a project or a host: for the supervisor, and for the person outside any project."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pando.backend.agents.delivery import Delivery, Mailbox
from pando.backend.context.lua.scripts import ScriptRunner
from pando.backend.context.settings import OWN_SERVER, FollowedSettings
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import Reply, to_wire
from pando.backend.model.requests import read_request
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip
from pando.backend.pano.members import SUPERVISOR_FOLDER
from pando.backend.pano.session import BoardSession
from pando.backend.tools.catalog import pano, task
from pando.backend.tools.middleware.lua_filters import filtered, filtered_notices
from pando.backend.tools.middleware.lua_hooks import with_user_prompt
from pando.backend.tools.pano_actions import Actions
from pando.backend.tools.tool import Connection
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import system_clock

_TOOLS = {tool.name: tool for tool in (pano.PANO, task.TASK)}


class AccountClient:
    """It is called as a host's client is."""

    def __init__(self, home: Path, author: Author, *, serves_links: bool = True) -> None:
        self._session = BoardSession(home, home / SUPERVISOR_FOLDER, system_clock, serves_links=serves_links)
        self._author, self._connection = author, Connection(author)
        self._mailbox = Mailbox()
        # With no project, only the person's own scripts apply, and their failures are only logged.
        nowhere = Locations(home / SUPERVISOR_FOLDER, home / SUPERVISOR_FOLDER)
        self._scripts = ScriptRunner(nowhere.checkout, FollowedSettings(nowhere), system_clock, lambda _: None)

    def close(self) -> None:
        self._scripts.close()
        self._session.close()

    def tools(self) -> list[Json]:
        return [tool.describe() for tool in _TOOLS.values()]

    def submit(self, tool: str, arguments: Any) -> Future[Json]:
        return self._start(tool, arguments, None)

    def submit_to_pass_on(self, tool: str, arguments: Any) -> tuple[Future[Json], Callable[[bool], None]]:
        delivery = Delivery()
        return self._start(tool, arguments, delivery), lambda read: delivery.confirm() if read else delivery.abandon()

    def _start(self, tool: str, arguments: Any, delivery: Delivery | None) -> Future[Json]:
        future: Future[Json] = Future()
        cancelled = threading.Event()
        future.add_done_callback(lambda _: cancelled.set())

        def run() -> None:
            self._mailbox.await_confirmation()
            result = self._call(tool, arguments, cancelled)
            if not self._author.is_person and not cancelled.is_set():
                result = self._with_notices(result, delivery)
            with suppress(InvalidStateError):
                future.set_result(result)

        threading.Thread(target=run, name="call", daemon=True).start()
        return future

    def _call(self, name: str, arguments: Any, cancelled: threading.Event) -> Json:
        try:
            tool = _TOOLS.get(name)
            if tool is None or not isinstance(tool.handler, Actions):
                raise Refusal("not-found", f"There is no tool {clip(name, 80)!r}.", "The tools are pano and task.")
            if self._author.is_person:
                arguments = with_user_prompt(self._scripts, self._connection, name, arguments)
            actions = tool.handler

            def answer(request: Any) -> Json:
                reply = actions.answer(self._session, self._author, cancelled, request)
                return to_wire(reply) if isinstance(reply, Reply) else reply

            read = partial(read_request, tool.request, tool=name)
            result = filtered(self._scripts, self._connection, OWN_SERVER, name, arguments, read, answer)
        except Refusal as refusal:
            result = refusal.to_result()
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", name)
            result = Refusal(
                "internal-error", f"{name} failed: {clip(repr(error), 300)}", "This is a fault in Pando."
            ).to_result()
        return result

    def _with_notices(self, result: Json, given: Delivery | None) -> Json:
        delivery = given or Delivery()
        notices = delivery.carry(self._mailbox, lambda: self._session.unread(self._author))
        if given is None:
            delivery.confirm()
        notices = filtered_notices(self._scripts, self._connection, notices)
        return result | {"notices": notices} if notices else result
