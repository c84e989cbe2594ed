"""Finding a project's WSGI and ASGI apps, and how each is imported. route_caller.py then calls one."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from pando.backend.languages.capabilities.serve_routes import App, HttpRequest, Serving
from pando.backend.languages.interface import Program
from pando.backend.languages.python.project.layout import Layout
from pando.backend.languages.python.project.modules import Modules
from pando.backend.languages.python.syntax.nodes import callee_name, defined_name, stars_of
from pando.backend.languages.python.syntax.test_names import is_conftest, is_test_file
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.jobs import EndpointCall
from pando.backend.model.syntax import Node

_SCRIPT = Path(__file__).with_name("route_caller.py")
_CLASSES = ("Flask", "FastAPI", "Starlette", "Quart")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "manage.py")
_IMPORTED = re.compile(rb"^\s*(?:from|import)\s+(\w+|\.)", re.MULTILINE)


class PythonServing(Serving):
    def apps(self, program: Program) -> list[App]:
        entries = [entry for entry in program.manifest if entry.language == "python" and not _is_test(entry.path)]
        found = [(entry, "") for entry in entries if _starts_django(program, entry)]
        for entry, maker in _makers(program, entries, _CLASSES):
            found += _from_factory(program, entries, entry, maker) if _is_function(maker) else [(entry, maker.text)]
        return [App(entry, name, _folder_of(program, entry)) for entry, name in dict.fromkeys(found)]

    def app_at(self, program: Program, entry: Entry, name: str) -> App | None:
        if entry.language != "python":
            return None
        if not name and not _starts_django(program, entry):
            name = next((app.name for app in self.apps(program) if app.entry == entry), "app")
        return App(entry, name, _folder_of(program, entry))

    def caller(self, program: Program, app: App, request: HttpRequest) -> EndpointCall:
        layout, path = Layout(program), app.entry.path
        root = _import_root(layout, program, app.entry)
        module = posixpath.splitext(posixpath.relpath(path, root or "."))[0].removesuffix("/__init__")
        plan = {
            "file": path,
            "module": module.replace("/", "."),
            "name": app.name,
            "folder": app.folder,
            "roots": [root, app.folder, *layout.roots_for(path)],
            "request": asdict(request),
        }
        files = {_SCRIPT.name: _SCRIPT.read_text("utf-8"), "plan.json": json.dumps(plan)}
        return EndpointCall(["python3"], _SCRIPT.name, files)


def _is_test(path: str) -> bool:
    return is_test_file(path) or is_conftest(path) or not {"test", "tests"}.isdisjoint(path.split("/"))


def _starts_django(program: Program, entry: Entry) -> bool:
    return entry.name == "manage.py" and b"execute_from_command_line" in program.content(entry)


def _is_function(node: Node) -> bool:
    return node.kind == "function_definition"


def _makers(program: Program, entries: list[Entry], called: tuple[str, ...]) -> Iterator[tuple[Entry, Node]]:
    """For each call of one of these names: the top-level function that makes it, or the global that gets it."""
    spelled = re.compile(rf"\b(?:{'|'.join(map(re.escape, called))})\s*\(".encode())
    for entry in (entry for entry in entries if spelled.search(program.content(entry))):
        for call in program.source(entry).root.descendants("call"):
            if callee_name(call) not in called:
                continue
            around = [each for each in call.ancestors() if _is_function(each) or each.kind == "class_definition"]
            variable = call.owner.child("left") if call.owner.kind == "assignment" else None
            if len(around) == 1 and _is_function(around[0]):
                yield entry, around[0]
            elif not around and variable and variable.kind == "identifier":
                yield entry, variable


def _from_factory(program: Program, entries: list[Entry], entry: Entry, factory: Node) -> list[tuple[Entry, str]]:
    """The project's own call of it has the right arguments. Of several calls, none is better than a plain one."""
    name = defined_name(factory)
    made = [(each, node.text) for each, node in _makers(program, entries, (name,)) if not _is_function(node)]
    # Projects side by side often give their factories one name.
    made = [(each, text) for each, text in made if _folder_of(program, each) == _folder_of(program, entry)]
    needs_arguments = any(
        each.kind in ("identifier", "typed_parameter") and not stars_of(each) for each in factory.listed("parameters")
    )
    return made if needs_arguments or len(made) == 1 else [(entry, name)]


def _folders_around(entry: Entry) -> list[str]:
    """Nearest first."""
    parts = entry.path.split("/")[:-1]
    return ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]


def _folder_of(program: Program, entry: Entry) -> str:
    paths = program.manifest.by_path
    around = _folders_around(entry)
    return next((each for each in around if any(posixpath.join(each, name) in paths for name in _PROJECT_FILES)), "")


def _import_root(layout: Layout, program: Program, entry: Entry) -> str:
    """A folder with no `__init__.py` may be a package too. The file's own imports then show it."""
    imported = {name.decode() for name in _IMPORTED.findall(program.content(entry))}
    plain = [folder for folder in _folders_around(entry) if not layout.is_package(folder)] or [""]
    for folder in plain:
        top, is_within, _ = posixpath.relpath(entry.path, folder or ".").partition("/")
        package = Modules(layout).find(top, entry.path) if is_within and top in imported else None
        if package and package.folder == posixpath.join(folder, top):
            return folder
    needs_package = "." in imported and plain[0] == _folders_around(entry)[0]
    return plain[1] if needs_package and len(plain) > 1 else plain[0]
