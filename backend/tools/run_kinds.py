"""What each kind of run does. The job of an endpoint or a reindex is `run --here`, which asks the host for its part."""

import json
import os
import shlex
from collections.abc import Sequence

from pando.backend.context.stored_commands import stored_command
from pando.backend.jobs.runs.scripts import script_command
from pando.backend.languages.capabilities.call_function import Calling
from pando.backend.model.limits import MAX_BODY_BYTES, MAX_CALLED_CODE_BYTES, MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.jobs import EndpointCall, Reindexed
from pando.backend.model.text import clip
from pando.backend.review.build import view_of
from pando.backend.review.change_set import Unapproved
from pando.backend.tools.tool import Call
from pando.backend.workspace.index.rebuild import reindex, sources_meant
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


def command_for(
    workspace: Workspace, kind: str, target: str, folder: str, arguments: Sequence[str], body: str | None
) -> str:
    """What can be seen to be wrong is refused here, and leaves no run."""
    folder = _within("", folder)
    if kind == "script":
        return script_command(workspace, folder, target, arguments)
    if kind in ("task", "migration"):
        return " ".join([stored_command(workspace.locations, kind, target).rstrip(), *map(shlex.quote, arguments)])
    if kind == "reindex":
        sources_meant(workspace.view(), target, folder)
        if not target:
            return "run --here reindex"
        here = shlex.join(["run", "--here", "reindex", "--", target])
        return f"cd {shlex.quote(f'./{folder}')} && {here}" if folder else here
    _, entry, name = _endpoint(workspace, target, folder)
    here = shlex.join(["run", "--here", "endpoint", "--", f"{entry.path}#{name}"])
    return here if body is None else f"{here} <<< {shlex.quote(_checked(body))}"


def work(call: Call, kind: str, target: str, folder: str) -> Reindexed | EndpointCall:
    folder = _within("", folder)
    if kind == "reindex":
        head = call.workspace.view()
        return reindex(head, sources_meant(head, target, folder), call.cancelled.is_set)
    if kind != "endpoint":
        raise Refusal("invalid-request", f"The host has no part in a {kind}.", "Leave out --here.")
    view, entry, name = _endpoint(call.workspace, target, folder)
    caller = _calling(view, entry).caller(view, entry, name)
    if sum(map(len, caller.files.values())) > MAX_CALLED_CODE_BYTES:
        message = f"{entry.path} leads to more than {MAX_CALLED_CODE_BYTES // MIB} MiB of code."
        raise Refusal("limit-exceeded", message, "Build the project, and call it from a script.")
    return caller


def _within(folder: str, given: str) -> str:
    path = os.path.normpath(os.path.join(folder, given))
    if path.partition("/")[0] in ("", "..") or "\0" in path:
        raise Refusal("invalid-request", f"{clip(given, 200)!r} is not in the project.", "Give a relative path.")
    return "" if path == "." else path


def _endpoint(workspace: Workspace, target: str, folder: str) -> tuple[View, Entry, str]:
    """As the sibling shows it, with the drafts."""
    given, _, name = target.rpartition("#")
    if not (given and name):
        hint = "Name a file and what it exports, as in src/api.ts#listTickets or src/api.ts#default."
        raise Refusal("invalid-request", f"{clip(target, 200)!r} is not FILE#EXPORT.", hint)
    tree = Unapproved.of(workspace).tree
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
