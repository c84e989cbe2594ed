"""What each kind of run does. The job of an endpoint or a reindex is `run --here`, which asks the host for its part."""

import json
import os
import shlex
from dataclasses import asdict

from pando.backend.context.stored_commands import stored_command
from pando.backend.jobs.runs.scripts import script_command
from pando.backend.languages.capabilities.call_function import Calling
from pando.backend.model.limits import MAX_BODY_BYTES, MAX_CALLED_CODE_BYTES, MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip
from pando.backend.review.build import view_of
from pando.backend.review.change_set import Unapproved
from pando.backend.tools.catalog.run import StartRequest, WorkRequest
from pando.backend.tools.tool import Call
from pando.backend.workspace.index.rebuild import reindex, sources_meant
from pando.backend.workspace.rights import Rights
from pando.backend.workspace.view import View


def command_for(call: Call, request: StartRequest) -> str:
    """What can be seen to be wrong is refused here, and leaves no run."""
    workspace, folder = call.workspace, _begin(call, request)
    if request.kind == "script":
        return script_command(workspace, folder, request.target, request.arguments)
    if request.kind in ("task", "migration"):
        command = stored_command(workspace.locations, request.kind, request.target)
        return " ".join([command.rstrip(), *map(shlex.quote, request.arguments)])
    if request.kind == "reindex":
        sources_meant(workspace.view(), request.target, folder)
        here = shlex.join(["run", "--here", "reindex", *["--", request.target] * bool(request.target)])
        return f"cd {shlex.quote(f'./{folder}')} && " * bool(folder and request.target) + here
    _, entry, name = _endpoint(call, request.target, folder)
    here = shlex.join(["run", "--here", "endpoint", "--", f"{entry.path}#{name}"])
    return here if request.body is None else f"{here} <<< {shlex.quote(_checked(request.body))}"


def work(call: Call, request: WorkRequest) -> Json:
    folder = _begin(call, request)
    if request.kind == "reindex":
        head = call.workspace.view()
        return reindex(head, sources_meant(head, request.target, folder), call.cancelled.is_set)
    if request.kind != "endpoint":
        raise Refusal("invalid-request", f"The host has no part in a {request.kind}.", "Leave out --here.")
    view, entry, name = _endpoint(call, request.target, folder)
    caller = _calling(view, entry).caller(view, entry, name)
    if sum(map(len, caller.files.values())) > MAX_CALLED_CODE_BYTES:
        message = f"{entry.path} leads to more than {MAX_CALLED_CODE_BYTES // MIB} MiB of code."
        raise Refusal("limit-exceeded", message, "Build the project, and call it from a script.")
    return asdict(caller)


def _begin(call: Call, request: WorkRequest) -> str:
    """The request's folder, if the caller may run things."""
    if not call.workspace.service(Rights).allows(call.author, "changes"):
        switch = f"pando allow changes on --agent {shlex.quote(call.author.name)}"
        message = f"Allow changes is off for {call.author.name}, and stored code has effects."
        raise Refusal("changes-not-allowed", message, f"It runs once the person has run `{switch}`.")
    return _within("", request.folder)


def _within(folder: str, given: str) -> str:
    path = os.path.normpath(os.path.join(folder, given))
    if path.partition("/")[0] in ("", "..") or "\0" in path:
        raise Refusal("invalid-request", f"{clip(given, 200)!r} is not in the project.", "Give a relative path.")
    return "" if path == "." else path


def _endpoint(call: Call, target: str, folder: str) -> tuple[View, Entry, str]:
    """As the sibling shows it, with the drafts."""
    given, _, name = target.rpartition("#")
    if not (given and name):
        hint = "Name a file and what it exports, as in src/api.ts#listTickets or src/api.ts#default."
        raise Refusal("invalid-request", f"{clip(target, 200)!r} is not FILE#EXPORT.", hint)
    tree = Unapproved.of(call.workspace).tree
    view, path = view_of(tree, tree.view), _within(folder, given)
    entry = view.manifest.by_path.get(view.manifest.resolve(path, view.content) or "")
    if entry is None or not entry.language:
        raise Refusal("not-found", f"{clip(path, 200)} is no source file of the project.", "Check the path.")
    _calling(view, entry)
    return view, entry, name


def _calling(view: View, entry: Entry) -> Calling:
    try:
        return view.language(view.source(entry)).capability(Calling)
    except Refusal as refusal:
        if refusal.code != "incomplete-coverage":
            raise
        raise Refusal(refusal.code, refusal.message, "Call it from a command of the shell.") from None


def _checked(body: str) -> str:
    def refuse(word: str) -> None:
        raise ValueError(f"{word} is no value")

    if len(body.encode()) > MAX_BODY_BYTES:
        message = f"The body is larger than {MAX_BODY_BYTES // 1024} KiB."
        raise Refusal("limit-exceeded", message, "Give the function the name of a file instead.")
    try:
        json.loads(body, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        hint = """Quote it for the shell, as in --body '{"status": "open"}'."""
        raise Refusal("invalid-request", f"The body is not JSON: {error}.", hint) from error
    return body
