"""The copy of a program that has the inferred annotations."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

from pando.backend.languages.interface import Program
from pando.backend.languages.python.inference.fixtures import Fixtures, OwnFixture, Provider, Request
from pando.backend.languages.python.inference.hierarchy import ClassOutline, Hierarchy, outlines_in
from pando.backend.languages.python.inference.inserted_names import ANY, IMPORTS, type_of
from pando.backend.languages.python.inference.overrides import inherited_annotations
from pando.backend.languages.python.inference.plugins import LibraryFixture, alias_of
from pando.backend.languages.python.inference.pytest_files import PytestFile, concerns_pytest, read_pytest_file
from pando.backend.languages.python.inference.returns import is_inferred, results_of
from pando.backend.languages.python.project.layout import Layout
from pando.backend.languages.python.project.modules import Modules
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    class_of,
    defined_name,
    is_annotation,
    is_name,
    wrapped,
)
from pando.backend.languages.python.syntax.padding import ExtendedText, Insertion, padded_text
from pando.backend.languages.treesitter.description import first_child
from pando.backend.model.cache import Cache
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node, Source

T = TypeVar("T")

# By kind of reading and version of a file. They outlast the analysis of one program, and hold no syntax tree.
Readings = Cache[tuple[object, ...], tuple[object]]
_NAMELESS = ("call", "subscript", "await")


@dataclass(frozen=True, slots=True)
class Links:
    """All that a file's annotations take from other files.

    `overridden` are pairs of a class and its member. `overloaded` are the members that a base has overloads of.
    """

    overridden: frozenset[tuple[str, str]]
    overloaded: frozenset[str]
    requests: tuple[Request, ...]

    def is_like(self, other: "Links") -> bool:
        """Whether only offsets differ."""
        fillers, others = ([each.providers for each in links.requests] for links in (self, other))
        return (self.overridden, self.overloaded) == (other.overridden, other.overloaded) and fillers == others

    @property
    def providers(self) -> set[str]:
        """The paths of the project's files that have those fixtures."""
        return {each.path for request in self.requests for each in request.own_fixtures}


class AnnotatedProgram:
    def __init__(self, program: Program, layout: Layout, modules: Modules, readings: Readings) -> None:
        self._program = program
        self._layout = layout
        self._modules = modules
        self._readings = readings
        self._entries = {entry.path: entry for entry in program.manifest.managed if entry.language == "python"}

    @cached_property
    def texts(self) -> dict[str, bytes]:
        """By place."""
        return {place: self.text_of(entry).text for place, entry in self.places.items()}

    @cached_property
    def places(self) -> dict[str, Entry]:
        """Those of the layout, and those of the copies by which fixtures are imported."""
        places = {place: entry for place, entry in self._layout.files.items() if entry.path in self._entries}
        providers = {path for links in self.links.values() for path in links.providers}
        return places | {self._importable_place(path): self._entries[path] for path in providers}

    @cached_property
    def links(self) -> dict[str, Links]:
        """By path."""
        concerned = [path for path, entry in self._entries.items() if self.concerns_pytest(entry)]
        hierarchy = Hierarchy(outline for entry in self._entries.values() for outline in self.outlines(entry))
        fixtures = Fixtures(concerned, self._pytest_file, self._modules, self._layout.settings.libraries, hierarchy)
        return {
            path: Links(
                frozenset((each.name, name) for each in self.outlines(entry) for name in hierarchy.overridden(each)),
                frozenset(name for each in self.outlines(entry) for name in hierarchy.overloaded(each)),
                tuple(fixtures.requests(path)),
            )
            for path, entry in self._entries.items()
        }

    def text_of(self, entry: Entry) -> ExtendedText:
        links = self.links[entry.path]
        modules = tuple(self._module_of(path) for path in sorted(links.providers))
        key = ("text", entry.version_id, entry.path, links, modules)
        return self._read(key, lambda: self._annotate(self._program.source(entry), links))

    def outlines(self, entry: Entry) -> frozenset[ClassOutline]:
        return self._read(("outlines", entry.version_id), lambda: outlines_in(self._program.content(entry)))

    def concerns_pytest(self, entry: Entry) -> bool:
        key = ("concerns", entry.version_id, entry.path)
        return self._read(key, lambda: concerns_pytest(entry.path, self._program.content(entry)))

    def _pytest_file(self, path: str) -> PytestFile:
        entry = self._entries.get(path)
        if entry is None:
            return PytestFile()
        return self._read(("pytest", entry.version_id, path), lambda: read_pytest_file(self._program.source(entry)))

    def _read(self, key: tuple[object, ...], read: Callable[[], T]) -> T:
        known = self._readings.get(key) or self._readings.put(key, (read(),))
        return cast(T, known[0])

    def _annotate(self, source: Source, links: Links) -> ExtendedText:
        if source.missing:
            return padded_text(source)
        insertions: list[Insertion] = []
        appended = [IMPORTS]
        for function, result in source.derived(results_of).items():
            if is_inferred(function):
                holder = class_of(function)
                is_overridden = (holder and defined_name(holder), defined_name(function)) in links.overridden
                colon = first_child(function, ":") or function
                insertions += [(colon.start, f' -> "{result.annotation(is_overridden=is_overridden)}"')]
                insertions += result.bindings
        functions = self._pytest_file(source.path).functions if self.concerns_pytest(self._entries[source.path]) else ()
        for fixture in filter(None, (function.fixture for function in functions)):
            appended.append(f"def {OwnFixture(source.path, fixture.function).getter}() -> {fixture.annotation!r}: ...")
            insertions += [binding for binding in fixture.bindings if binding not in insertions]
        for request in (each for each in links.requests if each.takes_annotation):
            types = [self._type_given_by(provider, source.path, appended) for provider in request.providers]
            insertions.append((request.end, f": {' | '.join(types)!r}"))
        requested = {request.end for request in links.requests}
        for insertion, definitions in inherited_annotations(source, links.overloaded):
            if insertion[0] not in requested:
                insertions.append(insertion)
                appended.append(definitions)
        # At one offset, a receiver's bracket opens last. None closes where a returned value does.
        insertions += _receiver_bindings(source)
        if insertions or len(appended) > 1:
            insertions.append((len(source.text), "\n\n" + "\n".join(dict.fromkeys(appended)) + "\n"))
        return ExtendedText(source.text, insertions)

    def _type_given_by(self, provider: Provider, path: str, imports: list[str]) -> str:
        """Adds to `imports` what the type needs."""
        if provider is None:
            return ANY
        if isinstance(provider, LibraryFixture):
            imports.append(f"import {provider.module} as {alias_of(provider.module)}")
            return provider.annotation
        if provider.path != path:
            imports.append(f"from {self._module_of(provider.path)} import {provider.getter}")
        return type_of(f"{provider.getter}()")

    def _module_of(self, path: str) -> str:
        """Its name from the top or, past a folder such as `web-shop`, from there."""
        parts = posixpath.splitext(self._importable_place(path))[0].split("/")
        first = max((index + 1 for index, part in enumerate(parts) if not is_name(part)), default=0)
        return ".".join(parts[first:]).removesuffix(".__init__")

    def _importable_place(self, path: str) -> str:
        """Where its own place gives it no name from the top, it may share one: then a copy beside it is imported."""
        place = self._layout.place_of(path)
        if place.endswith(".py") and all(map(is_name, place.removesuffix(".py").split("/"))):
            return place
        return posixpath.join(posixpath.dirname(place), f"_pando_copy_{self._entries[path].document_id}.py")


def receiver_name(expression: Node) -> str | None:
    """The name to which the copy binds a receiver that has none, as the `make()` of `make().total`.

    ty tells only the type of a name, and whether `total` is certain depends on that of its receiver.
    """
    if expression.kind not in _NAMELESS or wrapped(expression).field != "object" or callee_name(expression) == "super":
        return None
    return None if is_annotation(expression) else f"_pando_receiver_{expression.row}_"


def _receiver_bindings(source: Source) -> Iterator[Insertion]:
    for node in source.root.descendants(*_NAMELESS):
        if name := receiver_name(node):
            yield node.start, f"({name} := "
            yield node.end, ")"
