"""Passing a call through the person's Lua filters."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from pando.backend.context.lua.scripts import ScriptRunner
from pando.backend.context.settings import OWN_SERVER
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.snapshots import Author
from pando.backend.tools.middleware.whole_texts import WholeTexts
from pando.backend.tools.tool import Call, Connection

R = TypeVar("R")


def filtered(
    scripts: ScriptRunner,
    caller: Connection,
    server: str,
    tool: str,
    given: Any,
    read: Callable[[Any], R],
    run: Callable[[R], Json],
    call: Call | None = None,
) -> Json:
    """`read` validates parameters, before the input filter and after it. The output filter sees refusals too.

    For a `call` in a workspace, it also sees the whole texts that the reply is cut from.
    """
    request = read(given)
    parameters = _through_input(scripts, caller, server, tool, given)
    if parameters is not given:
        try:
            request = read(parameters)
        except Refusal as refusal:
            scripts.failure(f"The input filter of {tool}", refusal.message)
            message = f"The parameters are not valid after the input filter. {refusal.message}"
            raise Refusal(refusal.code, message, "Only the person can mend the filter.") from refusal
    # It is looked up first, so that a script which does not load stops the call before the tool runs.
    output_filter = scripts.filter_named(server, "output")
    if output_filter is None:
        return run(request)
    began = time.perf_counter()
    try:
        result = run(request)
    except Refusal as refusal:
        result = refusal.to_result()
    fields = _fields(caller, server, tool, parameters) | {"duration": 1000 * (time.perf_counter() - began)}
    try:
        whole = WholeTexts(call, server, tool, parameters, output_filter) if call else None
        result = whole.before_filter(result) if whole else result
        changed = scripts.run(output_filter, fields | {"result": result}, "result")
    except Refusal as refusal:
        message = f"{refusal.message} {tool} had already run: its reply is withheld, and what it changed stays changed."
        raise Refusal(refusal.code, message, refusal.hint, details={"toolRan": True}) from refusal
    if changed is None:
        return whole.after_filter(result) if whole else result
    changed = whole.after_filter(changed) if whole else changed
    if changed.get("status") == "refused" and not _is_refusal(changed.get("refusal")):
        raise scripts.failure(output_filter, "it returned a refusal that lacks a code, a message or a hint")
    return changed | {"notices": _notices_in(changed, scripts, output_filter)} if "notices" in changed else changed


def notices_for_a_prompt(scripts: ScriptRunner, agent: str, notices: list[Json]) -> list[Json]:
    """If the filter fails, that is raised, and the notices wait."""
    return _filtered_notices(scripts, Connection(Author(agent)), notices)


def filtered_notices(scripts: ScriptRunner, caller: Connection, notices: list[Json]) -> list[Json]:
    """Notices quote comments, replies and paths. They join any reply, so they pass as the result of `notices`."""
    try:
        return _filtered_notices(scripts, caller, notices)
    except Refusal as refusal:
        return [{"kind": "withheld", "message": f"Notices were withheld: check task and change. {refusal.message}"}]


def _filtered_notices(scripts: ScriptRunner, caller: Connection, notices: list[Json]) -> list[Json]:
    if not notices or (name := scripts.filter_named(OWN_SERVER, "output")) is None:
        return notices
    fields = _fields(caller, OWN_SERVER, "notices", {}) | {"result": {"notices": notices}, "duration": 0}
    changed = scripts.run(name, fields, "result")
    return notices if changed is None else _notices_in(changed, scripts, name)


def _notices_in(changed: Json, scripts: ScriptRunner, function: str) -> list[Json]:
    notices = changed.get("notices") or []
    if not isinstance(notices, list) or not all(isinstance(notice, dict) for notice in notices):
        raise scripts.failure(function, "it returned notices that are not a list of tables")
    return notices


def _through_input(scripts: ScriptRunner, caller: Connection, server: str, tool: str, parameters: Any) -> Any:
    """The same object if no filter applies. Each step of a transaction is a route to its tool, and passes too."""
    if (name := scripts.filter_named(server, "input")) is None:
        return parameters
    changed = scripts.run(name, _fields(caller, server, tool, parameters), "parameters")
    parameters = parameters if changed is None else changed
    if (server, tool) != (OWN_SERVER, "transaction") or not isinstance(parameters.get("steps"), list):
        return parameters
    steps = [
        step | {"arguments": _through_input(scripts, caller, server, step["tool"], step["arguments"])}
        if isinstance(step, dict) and isinstance(step.get("tool"), str) and isinstance(step.get("arguments"), dict)
        else step
        for step in parameters["steps"]
    ]
    return parameters | {"steps": steps}


def _fields(caller: Connection, server: str, tool: str, parameters: Any) -> Json:
    return {"server_name": server, "tool_name": tool, "parameters": parameters, **caller.identity}


def _is_refusal(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in ("code", "message", "hint"))
