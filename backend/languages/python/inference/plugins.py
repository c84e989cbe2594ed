"""The fixtures of pytest itself and of installed plugins, read from their files. None of their code is run."""

import ast
import builtins
import importlib.metadata
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pando.backend.languages.python.inference.inserted_names import ANY
from pando.backend.languages.python.project.modules import library_file

_GENERATORS = re.compile(r"Generator|Iterator|Iterable|Yield")
_DEFINES_FIXTURES = re.compile(rb"@[\w.]*fixture\b|fixture\(")


@dataclass(frozen=True, slots=True)
class LibraryFixture:
    """`annotation` holds where `module` is imported as `alias_of(module)`."""

    name: str
    module: str
    annotation: str


def alias_of(module: str) -> str:
    return f"_pando_{module.replace('.', '_')}"


def library_fixtures(libraries: tuple[str, ...], listed: frozenset[str]) -> tuple[LibraryFixture, ...]:
    """`listed` are the modules that the project names in `pytest_plugins`."""
    folders = tuple(filter(os.path.isdir, libraries))
    return _scan(folders, listed, tuple(os.stat(folder).st_mtime_ns for folder in folders))


def provided_type(annotation: str, *, is_generator: bool) -> ast.expr | None:
    """That of a fixture's value, from the annotation of its function. None if that does not say."""
    try:
        node = ast.parse(f"({annotation})", mode="eval").body
    except (SyntaxError, ValueError):
        return None
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return provided_type(node.value, is_generator=is_generator)
    if not is_generator:
        return node
    if not (isinstance(node, ast.Subscript) and _GENERATORS.search(ast.unparse(node.value))):
        return None
    yielded = next(iter(node.slice.elts), node) if isinstance(node.slice, ast.Tuple) else node.slice
    return provided_type(ast.unparse(yielded), is_generator=False)


@lru_cache(maxsize=8)
def _scan(folders: tuple[str, ...], listed: frozenset[str], _changed: tuple[int, ...]) -> tuple[LibraryFixture, ...]:
    """An install changes the time of its folder, and so is not answered from the cache."""
    own = [f"_pytest.{path.stem}" for folder in folders for path in sorted(Path(folder, "_pytest").glob("*.py"))]
    found = [LibraryFixture("request", "pytest", f"{alias_of('pytest')}.FixtureRequest")] if own else []
    plugins = sorted({*listed, *_registered(folders)})
    imported = [module for plugin in plugins for module in _imported_by(folders, plugin)]
    for module in dict.fromkeys([*own, *plugins, *imported]):
        path = library_file(folders, module)
        tree = _parse(path, _DEFINES_FIXTURES) if path else None
        found += _fixtures_in(tree, module) if tree else ()
    return tuple(found)


def _registered(folders: tuple[str, ...]) -> Iterator[str]:
    for distribution in importlib.metadata.distributions(path=list(folders)):
        try:
            points = distribution.entry_points.select(group="pytest11")
        except (OSError, ValueError, TypeError):
            continue
        yield from (point.value.partition(":")[0].strip() for point in points)


def _parse(path: Path, wanted: re.Pattern[bytes] | None = None) -> ast.Module | None:
    try:
        text = path.read_bytes()
        return ast.parse(text) if wanted is None or wanted.search(text) else None
    except (OSError, SyntaxError, ValueError):
        return None


def _imported_by(folders: tuple[str, ...], plugin: str) -> Iterator[str]:
    """The modules of its own package from which a plugin takes names, as it may its fixtures."""
    path = library_file(folders, plugin)
    tree = _parse(path) if path else None
    parts = [*plugin.split("."), "__init__"] if path and path.stem == "__init__" else plugin.split(".")
    for statement in tree.body if tree else ():
        if isinstance(statement, ast.ImportFrom) and statement.module:
            module = ".".join([*parts[: -statement.level], statement.module])
            if module.partition(".")[0] == parts[0]:
                yield module


def _fixtures_in(tree: ast.Module, module: str) -> Iterator[LibraryFixture]:
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    marked = [(name, mark, function) for name, function in functions.items() for mark in function.decorator_list]
    for statement in tree.body:
        match statement:
            # As in `mocker = pytest.fixture()(_mocker)`.
            case ast.Assign([ast.Name(name)], ast.Call(mark, [ast.Name(wrapped)])) if wrapped in functions:
                marked.append((name, mark, functions[wrapped]))
    for name, mark, function in marked:
        callee, options = (mark.func, mark.keywords) if isinstance(mark, ast.Call) else (mark, [])
        if ast.unparse(callee).rpartition(".")[2] == "fixture":
            given = [option.value for option in options if option.arg == "name"]
            public = str(given[0].value) if given and isinstance(given[0], ast.Constant) else name
            yield LibraryFixture(public, module, _annotation(function, module))


def _annotation(function: ast.FunctionDef | ast.AsyncFunctionDef, module: str) -> str:
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(function))
    provided = function.returns and provided_type(ast.unparse(function.returns), is_generator=is_generator)
    if provided is None:
        return ANY
    for node in ast.walk(provided):
        if isinstance(node, ast.Name) and not hasattr(builtins, node.id):
            node.id = f"{alias_of(module)}.{node.id}"
        # A quoted part would be looked up in the test's module.
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            return ANY
    return ast.unparse(provided)
