"""What each kind of run does. The job of an endpoint or a reindex is `run --here`, which asks the host for its part."""

import json
import os
import shlex

from pando.backend.context.stored_commands import stored_command
from pando.backend.jobs.runs.scripts import script_command
from pando.backend.languages.capabilities.call_function import Calling
from pando.backend.languages.capabilities.serve_routes import App, HttpRequest, Serving
from pando.backend.model.limits import MAX_BODY_BYTES, MAX_CALLED_CODE_BYTES, MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.jobs import EndpointCall, Reindexed
from pando.backend.model.text import clip
from pando.backend.review.build import view_of
from pando.backend.review.change_set import Unapproved
from pando.backend.tools.route_calls import app_for, http_request, is_route, named_app
from pando.backend.tools.run_requests import StartRequest, WorkRequest
from pando.backend.tools.tool import Call
from pando.backend.workspace.index.rebuild import reindex, sources_meant
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


def command_for(workspace: Workspace, run: StartRequest) -> str:
    """What can be seen to be wrong is refused here, and leaves no run."""
    kind, target, folder, body = run.kind, run.target, _within("", run.folder), run.body
    if kind == "script":
        return script_command(workspace, folder, target, run.arguments)
    if kind in ("task", "migration"):
        return " ".join([stored_command(workspace.locations, kind, target).rstrip(), *map(shlex.quote, run.arguments)])
    if kind == "reindex":
        sources_meant(workspace.view(), target, folder)
        if not target:
            return "run --here reindex"
        here = shlex.join(["run", "--here", "reindex", "--", target])
        return f"cd {shlex.quote(f'./{folder}')} && {here}" if folder else here
    if is_route(target):
        here = _route_command(workspace, run, folder, has_body=body is not None)
    else:
        _, entry, name = _endpoint(workspace, run, folder)
        here = shlex.join(["run", "--here", "endpoint", "--", f"{entry.path}#{name}"])
    return here if body is None else f"{here} <<< {shlex.quote(_checked(body))}"


def work(call: Call, run: WorkRequest) -> Reindexed | EndpointCall:
    kind, target, folder = run.kind, run.target, _within("", run.folder)
    if kind == "reindex":
        head = call.workspace.view()
        return reindex(head, sources_meant(head, target, folder), call.cancelled.is_set)
    if kind != "endpoint":
        raise invalid(f"The host has no part in a {kind}.", "Leave out --here.")
    if is_route(target):
        view, request = _with_drafts(call.workspace), http_request(target, run.headers, has_body=False)
        serving, app = _app(view, request, folder, run)
        entry, caller = app.entry, serving.caller(view, app, request)
    else:
        view, entry, name = _endpoint(call.workspace, run, folder)
        caller = _calling(view, entry).caller(view, entry, name)
    if sum(map(len, caller.files.values())) > MAX_CALLED_CODE_BYTES:
        message = f"{entry.path} leads to more than {MAX_CALLED_CODE_BYTES // MIB} MiB of code."
        raise Refusal("limit-exceeded", message, "Build the project, and call it from a script.")
    return caller


def _within(folder: str, given: str) -> str:
    path = os.path.normpath(os.path.join(folder, given))
    if path.partition("/")[0] in ("", "..") or "\0" in path:
        raise invalid(f"{clip(given, 200)!r} is not in the project.", "Give a relative path.")
    return "" if path == "." else path


def _route_command(workspace: Workspace, run: WorkRequest, folder: str, *, has_body: bool) -> str:
    """The job enters the app's folder, which activates that project's environment."""
    request = http_request(run.target, run.headers, has_body=has_body)
    app = _app(_with_drafts(workspace), request, folder, run)[1]
    named = os.path.relpath(app.entry.path, app.folder or ".") + (f"#{app.name}" if app.name else "")
    given = [f"--app={named}", *(f"--header={header}" for header in run.headers)]
    here = shlex.join(["run", "--here", "endpoint", *given, "--", f"{request.method} {request.target}"])
    return f"cd {shlex.quote(f'./{app.folder}')} && {here}" if app.folder else here


def _app(view: View, request: HttpRequest, folder: str, run: WorkRequest) -> tuple[Serving, App]:
    if not run.app:
        return app_for(view, request, folder)
    given, _, name = run.app.rpartition("#") if "#" in run.app else (run.app, "", "")
    return named_app(view, _file(view, _within(folder, given)), name)


def _with_drafts(workspace: Workspace) -> View:
    """As the sibling shows it."""
    tree = Unapproved.of(workspace).tree
    return view_of(tree, tree.view)


def _file(view: View, path: str) -> Entry:
    entry = view.manifest.by_path.get(view.manifest.resolve(path, view.content) or "")
    if entry is None or entry.kind != "file":
        raise Refusal("not-found", f"{clip(path, 200)} is no file of the project.", "Check the path.")
    return entry


def _endpoint(workspace: Workspace, run: WorkRequest, folder: str) -> tuple[View, Entry, str]:
    given, _, name = run.target.rpartition("#")
    if not (given and name):
        hint = "Name a route, as in /api/tickets or 'PUT /api/tickets/7', or an export, as in src/api.ts#listTickets."
        raise invalid(f"{clip(run.target, 200)!r} is neither a route nor FILE#EXPORT.", hint)
    if run.app or run.headers:
        raise invalid("A function takes neither an app nor headers.", "Give those with a route.")
    view = _with_drafts(workspace)
    entry = _file(view, _within(folder, given))
    if not entry.language:
        raise Refusal("not-found", f"{entry.path} is no source file of the project.", "Check the path.")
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
        raise invalid(f"The body is not JSON: {error}.", hint) from error
    return body
