"""The one registry of tools, which serves MCP, the command line and the workstation alike."""

import contextlib
import difflib
import errno
import importlib
import logging
import pkgutil
from functools import cache
from typing import Any

from pando.backend.agents.delivery import Delivery, Mailboxes
from pando.backend.agents.presence import Presence
from pando.backend.checkout.divergence import DivergenceNotices
from pando.backend.context.lua.scripts import Scripts
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.events import NoticesRead
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip
from pando.backend.model.unread import Unread
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.started.news import notices_for_a_reply
from pando.backend.started.roster import Roster
from pando.backend.tools import catalog
from pando.backend.tools.middleware.chain import pass_through
from pando.backend.tools.middleware.fork_choice import fork_notice, latest_fork, placed
from pando.backend.tools.middleware.lua_filters import filtered_notices
from pando.backend.tools.middleware.lua_hooks import arrive
from pando.backend.tools.schemas import without_client_fields
from pando.backend.tools.tool import Call, Tool
from pando.backend.workspace.drafts import Drafts

_FILTER_TROUBLE = ("filter-failed", "invalid-settings")


@cache
def all_tools() -> dict[str, Tool]:
    modules = [
        importlib.import_module(each.name) for each in pkgutil.walk_packages(catalog.__path__, f"{catalog.__name__}.")
    ]
    return {tool.name: tool for module in modules for tool in vars(module).values() if isinstance(tool, Tool)}


def tools_for(author: Author) -> dict[str, Tool]:
    return {name: tool for name, tool in all_tools().items() if author.is_person or tool.audience != "person"}


def describe_tools(author: Author, *, has_servers: bool = False) -> list[Json]:
    listed = (tool for tool in tools_for(author).values() if tool.audience != "commands")
    return [tool.describe() for tool in listed if has_servers or not tool.needs_servers]


def find_tool(author: Author, name: str) -> Tool:
    tools = tools_for(author)
    if name not in tools:
        close = difflib.get_close_matches(name[:100], tools, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The tools are {', '.join(sorted(tools))}."
        raise Refusal("not-found", f"There is no tool {clip(name, 80)!r}.", hint)
    return tools[name]


def call_tool(call: Call, name: str, arguments: Any) -> Json:
    """The tool's result or its refusal, with whatever the caller has yet to be told. It never raises."""
    try:
        call = placed(call)
    except Refusal as refusal:
        return refusal.to_result()
    except Exception as error:
        return _explained(call, name, error).to_result()
    if call.author.is_person:
        return _answer(call, name, arguments)
    presence, agent, began = call.workspace.service(Presence), call.author.name, call.workspace.clock()
    # Or `task wait` would take the notices that are on their way for news.
    call.workspace.service(Mailboxes).of(agent).await_confirmation()
    with presence.waiting(agent, name, arguments):
        reply = _for_agent(call, _answer(call, name, arguments))
    presence.note_call(agent, name, arguments, reply, began, latest_fork(call))
    return reply


def _answer(call: Call, name: str, arguments: Any) -> Json:
    author = call.author
    try:
        if not author.is_person:
            arrive(call)
        tool = find_tool(author, name)
        result = pass_through(call, tool, without_client_fields(arguments))
        if tool.read_only and not author.is_person:
            result = _mentioning_drafts(call, result)
    except Refusal as refusal:
        result = refusal.to_result()
    except Exception as error:
        result = _explained(call, name, error).to_result()
    return result


def _explained(call: Call, name: str, error: Exception) -> Refusal:
    """Deep code and a disk without room can stop any tool at any point. All else is a fault."""
    if isinstance(error, RecursionError):
        hint = "Flatten the code, or change it with shell and keep that."
        return Refusal("limit-exceeded", f"The code is nested too deeply for {name}.", hint)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
        hint = "Check that the disk has room and can be written; `pando gc` may free some."
        return Refusal("store-unavailable", f"{name} could not write: {clip(str(error), 300)}.", hint)
    logging.getLogger(__name__).exception("%s failed", name)
    hint = f"This is a fault in Pando. The details are in {call.workspace.locations.log}."
    return Refusal("internal-error", f"{name} failed: {clip(repr(error), 300)}", hint)


def _mentioning_drafts(call: Call, result: Json) -> Json:
    """A read of the head does not show drafts, so it says when there are some."""
    of_head = result.get("snapshotId") == str(call.workspace.head)
    notices = call.workspace.service(Drafts).notices() if of_head else []
    return _with_notices(call, result, notices)


def _for_agent(call: Call, result: Json) -> Json:
    workspace, agent = call.workspace, call.author.name
    # Nobody reads the reply to a cancelled call, and notices wait while they could not be filtered.
    is_unfilterable = result.get("status") == "refused" and result.get("refusal", {}).get("code") in _FILTER_TROUBLE
    is_read = call.connection.takes_notices and not call.cancelled.is_set() and not is_unfilterable
    with contextlib.suppress(Refusal):
        workspace.service(DivergenceNotices).tell(agent)
    if not is_read:
        return result
    delivery, mailbox = call.delivery or Delivery(), workspace.service(Mailboxes).of(agent)
    notices = delivery.carry(mailbox, lambda: _unread(call), lambda: workspace.events.publish(NoticesRead(agent)))
    if call.delivery is None:
        delivery.confirm()
    return _with_notices(call, result, notices)


def _unread(call: Call) -> list[Unread]:
    stored = []
    with contextlib.suppress(Refusal):
        if call.workspace.service(Roster).runs(call.author.name):
            return notices_for_a_reply(call.workspace, call.author.name)
        stored = [call.workspace.store.agents.unread(call.author.name)]
    return [fork_notice(call), *stored, *call.workspace.service(WorkspaceBoardSession).unread(call.author)]


def _with_notices(call: Call, result: Json, notices: list[Json]) -> Json:
    notices = filtered_notices(call.workspace.service(Scripts), call.connection, notices)
    return {**result, "notices": [*result.get("notices", ()), *notices]} if notices else result
