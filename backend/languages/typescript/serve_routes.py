"""Finding a project's Node servers. route_caller.cjs then starts one on a free port and sends it the request.

An app is started by the file that listens, where there is one, since that file often connects the database first.
"""

import json
import posixpath
import re
from dataclasses import asdict

from pando.backend.languages.capabilities.serve_routes import App, HttpRequest, Serving
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.call_function import can_run, imports_from, modules_from, node_call
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.escapes.conventions import is_test
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.graph import ModuleGraph
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.replies.jobs import EndpointCall

# Each matches the end of what is called.
_MAKES = rb"""\b(?:express|[fF]astify|Koa|Hono|NestFactory\.create|require\(["'](?:express|fastify)["']\))"""
_LISTENS = rb"\.listen|(?<![\w.])serve"
# Their routes are files, which only their own development servers can serve.
_FRAMEWORKS = ("next", "@sveltejs/kit")


class TypeScriptServing(Serving):
    language: TypeScript

    def apps(self, program: Program) -> list[App]:
        code = [entry for entry in program.manifest if can_run(entry) and not is_test(entry.path)]
        makers = [entry for entry in code if _calls(program, entry, _MAKES)]
        listeners = [entry for entry in code if makers and _calls(program, entry, _LISTENS)]
        entries = self.language.within(program, lambda session: _starters(session, makers, listeners)) if makers else []
        entries += [entry for entry in program.manifest if _framework_of(program, entry)]
        return [App(entry, "", _folder_of(program, entry)) for entry in entries]

    def app_at(self, program: Program, entry: Entry, name: str) -> App | None:
        is_own = can_run(entry) or (not name and _framework_of(program, entry))
        return App(entry, name, _folder_of(program, entry)) if is_own else None

    def caller(self, program: Program, app: App, request: HttpRequest) -> EndpointCall:
        entry, framework = app.entry, _framework_of(program, app.entry)
        plan: Json = {"entry": entry.path, "name": app.name, "folder": app.folder, "request": asdict(request)}
        if framework:
            return node_call("route_caller.cjs", plan | {"framework": framework, "modules": {}})
        modules = self.language.within(program, lambda session: modules_from(session, entry))
        listens = not app.name and _calls(program, entry, _LISTENS)
        return node_call("route_caller.cjs", plan | {"listens": listens, "modules": modules})


def _calls(program: Program, entry: Entry, callee: bytes) -> bool:
    if not re.search(rb"(?:%b)\s*[(<]" % callee, program.content(entry)):
        return False
    calls = program.source(entry).root.descendants("CallExpression", "NewExpression")
    called = filter(None, (call.child("expression") for call in calls))
    return any(re.search(rb"(?:%b)\Z" % callee, each.code[-40:]) for each in called)


def _starters(session: Session, makers: list[Entry], listeners: list[Entry]) -> list[Entry]:
    """An app that another's file imports is a part of that one, as Hono's routers are."""
    graph = ModuleGraph(session)
    reach = {entry: imports_from(graph, entry) for entry in (*makers, *listeners)}
    found: list[Entry] = []
    for maker in makers:
        if not any(maker in reach[other] and other not in reach[maker] for other in makers):
            starting = [entry for entry in listeners if maker in reach[entry]]
            found += [maker] if maker in starting else starting or [maker]
    return list(dict.fromkeys(found))


def _framework_of(program: Program, entry: Entry) -> str:
    if entry.kind != "file" or entry.name != "package.json":
        return ""
    try:
        package = json.loads(program.content(entry))
        needed = {*package.get("dependencies", ()), *package.get("devDependencies", ())}
    except (ValueError, RecursionError, AttributeError, TypeError):
        return ""
    return next((name for name in _FRAMEWORKS if name in needed), "")


def _folder_of(program: Program, entry: Entry) -> str:
    folder = posixpath.dirname(entry.path)
    while folder and f"{folder}/package.json" not in program.manifest.by_path:
        folder = posixpath.dirname(folder)
    return folder
