"""What a tool is, and what it is called with."""

from __future__ import annotations

import inspect
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, cast

from pando.backend.agents.delivery import Delivery
from pando.backend.edits.candidate import Candidate
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import Reply
from pando.backend.model.requests import Request
from pando.backend.model.snapshots import Author
from pando.backend.tools.schemas import advertised_schema
from pando.backend.workspace.workspace import Workspace

T = TypeVar("T")
Audience = Literal["everyone", "commands", "person"]


@dataclass(eq=False)
class Connection:
    """One client, for as long as it stays connected.

    An agent's MCP connection `is_session`: it fires the session hooks, and it lasts long enough to read cached replies.
    `fork` is the one that it joins on purpose. If it `may_rename`, its name is only its client's, which another window
    may have too. `key` stays the same when a client connects again.
    """

    author: Author
    is_session: bool = field(default=False, kw_only=True)
    id: str = field(default_factory=lambda: secrets.token_hex(8), init=False)
    takes_notices: bool = True
    fork: str | None = field(default=None, kw_only=True)
    may_rename: bool = field(default=False, kw_only=True)
    key: str = field(default_factory=lambda: secrets.token_hex(8), kw_only=True)
    is_new_agent: bool = field(default=False, init=False)
    _state: dict[Callable[[], Any], Any] = field(default_factory=dict)

    @property
    def identity(self) -> Json:
        """What Lua is told about the caller."""
        return {"session_id": self.id, "agent_name": self.author.name, "is_person": self.author.is_person}

    def state(self, kind: Callable[[], T]) -> T:
        """This connection's one instance of a class, made on first use."""
        found: T = self._state[kind] if kind in self._state else self._state.setdefault(kind, kind())
        return found


@dataclass(frozen=True)
class Call:
    """Its `workspace` is its fork. Unless it `is_pinned` there, the registry chooses that for it."""

    workspace: Workspace
    connection: Connection
    cancelled: threading.Event = field(default_factory=threading.Event)
    # Given by a caller that has yet to send the reply. Without one, notices are delivered as the call returns.
    delivery: Delivery | None = field(default=None, kw_only=True)
    is_pinned: bool = False

    @property
    def author(self) -> Author:
        return self.connection.author


@dataclass(frozen=True)
class Tool:
    """`handler` takes the call and a `request`, and returns the result or raises a refusal.

    A tool for the person is never listed for or served to an agent. One for `commands` stands behind a command of the
    shell, so it is served to everyone and listed for nobody. `guide` is its contract, in markdown.
    One that `needs_servers` is listed only while the settings name outside servers. One with a `plan`, which
    applies a whole request to a candidate or raises, can be a step of a transaction.
    """

    name: str
    description: str
    request: type[Request]
    handler: Callable[[Call, Any], Reply | Json]
    audience: Audience = "everyone"
    read_only: bool = False
    destructive: bool = False
    guide: str = ""
    needs_servers: bool = False
    plan: Callable[[Candidate, Any], None] | None = None

    def describe(self) -> Json:
        """In the form of MCP's tool list."""
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": advertised_schema(self.request),
            "annotations": {"readOnlyHint": True} if self.read_only else {"destructiveHint": self.destructive},
        }


def tool(
    name: str, description: str, *, audience: Audience = "everyone", **options: Any
) -> Callable[[Callable[[Call, Any], Reply | Json]], Tool]:
    """Makes a `Tool` of its handler. The registry serves each one that a module of `catalog/` has."""
    return lambda handler: Tool(name, description, request_model(handler), handler, audience, **options)


def request_model(function: Callable[[Any, Any], object]) -> type[Request]:
    """The type of its second parameter."""
    _, request = inspect.signature(function, eval_str=True).parameters.values()
    return cast(type[Request], request.annotation)
