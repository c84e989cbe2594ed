"""Which fixtures may fill each parameter of a test or a fixture.

pytest looks in the test's class, its module, each conftest.py above it, and then the plugins. The trap is that it looks
from the *test*, also for the parameters of a fixture: `client(app)` in a conftest.py gets the `app` of whichever test
asks for `client`. So such a parameter has every fixture of that name further in, too.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from pando.backend.languages.python.inference.hierarchy import Hierarchy
from pando.backend.languages.python.inference.plugins import LibraryFixture, library_fixtures
from pando.backend.languages.python.inference.pytest_files import EVERY_NAME, Fixture, Function, PytestFile
from pando.backend.languages.python.project.modules import Modules
from pando.backend.languages.python.syntax.test_names import conftest_serves, is_test_file, is_test_module
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.ids import NodeId
from pando.backend.model.manifest import folders_of


@dataclass(frozen=True, slots=True)
class OwnFixture:
    path: str
    function: NodeId

    @property
    def getter(self) -> str:
        """The name of a function that its module's annotated copy has, and that returns the fixture's type."""
        return f"_pando_fixture_{self.function}"


# None stands for a value that nothing is known of.
Provider = OwnFixture | LibraryFixture | None
_Table = dict[str, list[OwnFixture]]


@dataclass(frozen=True, slots=True)
class Request:
    """A parameter, and all that may fill it. `end` is that of its name."""

    name: str
    end: int
    takes_annotation: bool
    providers: tuple[Provider, ...]

    @property
    def own_fixtures(self) -> list[OwnFixture]:
        return [each for each in self.providers if isinstance(each, OwnFixture)]


class Fixtures:
    def __init__(
        self,
        paths: Sequence[str],
        read: Callable[[str], PytestFile],
        modules: Modules,
        libraries: tuple[str, ...],
        hierarchy: Hierarchy,
    ) -> None:
        """`paths` are the files that concern pytest. Another is read only if fixtures may be imported through it."""
        self._files = {path: read(path) for path in paths}
        self._read = read
        self._modules = modules
        self._libraries = libraries
        self._hierarchy = hierarchy
        self._variables: dict[str, list[tuple[str, Fixture, OwnFixture]]] = {}
        self._functions: dict[OwnFixture, Function] = {}
        self._in_classes: defaultdict[str, list[tuple[Fixture, OwnFixture]]] = defaultdict(list)
        for path, file in self._files.items():
            for function in file.functions:
                if function.fixture:
                    own = OwnFixture(path, function.fixture.function)
                    self._functions[own] = function
                    if function.classes:
                        self._in_classes[function.classes[0]].append((function.fixture, own))

    def requests(self, path: str) -> Iterator[Request]:
        """Without the parameters that no known fixture fills."""
        for function in self._files[path].functions if path in self._files else ():
            for parameter in function.parameters:
                if not {parameter.name, EVERY_NAME} & function.supplied:
                    providers = tuple(dict.fromkeys(self._providers(path, function, parameter.name)))
                    if any(providers):
                        yield Request(parameter.name, parameter.end, parameter.takes_annotation, providers)

    def _providers(self, path: str, function: Function, name: str) -> Iterator[Provider]:
        itself = OwnFixture(path, function.fixture.function) if function.fixture else None
        nearest = self._nearest(path, function.classes, name, itself)
        further_in = list(self._further_in(path, function, name))
        # A fixture that asks for its own name gets the one that it overrides.
        if itself and function.fixture and function.fixture.name == name:
            further_in = []
        yield from (*nearest, *further_in)
        if (itself, name) in self._replaced or self._is_supplied_widely(path, name):
            yield None
        # A class's marks hold for the tests that it inherits, and for those of its heirs.
        for holder in function.classes[:1]:
            related = self._hierarchy.ancestors(holder) | self._hierarchy.descendants(holder)
            if any({name, EVERY_NAME} & given for each in related for given in self._homes.get(each, {}).values()):
                yield None

    def _nearest(self, path: str, classes: tuple[str, ...], name: str, but: OwnFixture | None) -> list[Provider]:
        for table in self._chain(path, classes):
            found: list[Provider] = [fixture for fixture in table.get(name, ()) if fixture != but]
            if found:
                return found
        # A module that is not listed may be a plugin through an entry point or an option, or none at all.
        return [fixture for fixture in self._unlisted.get(name, ()) if fixture != but]

    @memoized
    def _chain(self, path: str, classes: tuple[str, ...]) -> list[_Table]:
        conftests = [posixpath.join(folder, "conftest.py") for folder in reversed(["", *folders_of(path)])]
        tables = [table for name in classes for table in self._class_tables(path, name)]
        return [*tables, *map(self._table, [path, *conftests]), self._listed]

    def _class_tables(self, path: str, name: str) -> list[_Table]:
        if not self._in_classes:
            return []
        own = _table_of([(f.variable, f, own) for f, own in self._in_classes.get(name, ()) if own.path == path])
        return [own, self._of_classes(path, self._hierarchy.ancestors(name))]

    def _of_classes(self, path: str, names: set[str]) -> _Table:
        """Test classes often share a name, and then the one in the same file is meant."""
        found = []
        for name in sorted(names & self._in_classes.keys()):
            fixtures = self._in_classes[name]
            found += [(fixture, own) for fixture, own in fixtures if own.path == path] or fixtures
        return _table_of([(fixture.variable, fixture, own) for fixture, own in found])

    def _further_in(self, path: str, function: Function, name: str) -> Iterator[Provider]:
        """What an heir of its class has under this name or, for a fixture, any test that can see it."""
        if function.classes:
            for heir in sorted(self._hierarchy.descendants(function.classes[0])):
                for home in self._homes.get(heir, [path]):
                    yield from self._nearest(home, (heir,), name, None)
        elif function.fixture:
            itself = OwnFixture(path, function.fixture.function)
            public = function.fixture.name
            for home, fixture in self._everywhere.get(name, ()):
                tables = self._chain(home, ())
                is_seen = any(itself in table.get(public, ()) for table in tables)
                if is_seen or not is_test_module(path):
                    yield fixture

    @cached_property
    def _homes(self) -> dict[str, dict[str, frozenset[str]]]:
        """By the name of a class: the files that have one, each with what `parametrize` supplies to it there."""
        found: defaultdict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        for path, file in self._files.items():
            for name, supplied in file.classes:
                found[name][path] = supplied
        return found

    @cached_property
    def _everywhere(self) -> dict[str, list[tuple[str, OwnFixture]]]:
        """By name: the fixtures that test modules, their classes and conftest.py files hold, each with that file."""
        found: defaultdict[str, list[tuple[str, OwnFixture]]] = defaultdict(list)
        for path in self._files:
            for name, fixtures in self._table(path).items() if is_test_module(path) else ():
                found[name] += [(path, fixture) for fixture in fixtures]
        for fixtures_of_class in self._in_classes.values():
            for fixture, own in fixtures_of_class:
                found[fixture.name].append((own.path, own))
        return found

    @cached_property
    def _replaced(self) -> set[tuple[OwnFixture | None, str]]:
        """The parameters of fixtures that get the value of some test's `parametrize`."""
        found: set[tuple[OwnFixture | None, str]] = set()
        always = [each.fixture.name for each in self._functions.values() if each.fixture and each.fixture.is_automatic]
        for path, file in self._files.items():
            for test in file.functions:
                supplied = (test.supplied | file.supplied) - {EVERY_NAME}
                asked = [*(each.name for each in test.parameters), *file.used, *always] if supplied else []
                for name in asked:
                    for table in self._chain(path, test.classes) if name not in supplied else ():
                        for fixture in table.get(name, ()):
                            needed = [each.name for each in self._functions[fixture].parameters]
                            found |= {(fixture, each) for each in needed if each in supplied}
                            asked += [each for each in needed if each not in asked]
        return found

    def _is_supplied_widely(self, path: str, name: str) -> bool:
        """A hook acts on the tests of its module or folder. A mark in a variable may be imported elsewhere."""
        for home, supplied in self._loose_marks:
            is_near = home == path or conftest_serves(home, path)
            is_shared = not is_test_file(home) or home in self._imported_paths(path)
            if (EVERY_NAME in supplied and is_near) or (name in supplied and (is_near or is_shared)):
                return True
        return False

    @cached_property
    def _loose_marks(self) -> list[tuple[str, frozenset[str]]]:
        return [(path, file.supplied) for path, file in self._files.items() if file.supplied]

    def _imported_paths(self, path: str) -> Iterator[str | None]:
        return (self._path_of(each.module, path) for each in self._files[path].imports)

    @cached_property
    def _plugins(self) -> dict[str, str | None]:
        """The modules in `pytest_plugins`, with the paths of those that are the project's."""
        return {name: self._path_of(name, path) for path, file in self._files.items() for name in file.plugins}

    @cached_property
    def _listed(self) -> _Table:
        return _table_of([held for path in self._plugins.values() if path for held in self._held(path)])

    @cached_property
    def _unlisted(self) -> dict[str, list[Provider]]:
        found: defaultdict[str, list[Provider]] = defaultdict(list)
        outside = frozenset(name for name, path in self._plugins.items() if path is None)
        for fixture in library_fixtures(self._libraries, outside):
            found[fixture.name].append(fixture)
        for path in self._files:
            for name, fixtures in () if is_test_module(path) else self._table(path).items():
                found[name] += fixtures
        return found

    @memoized
    def _table(self, path: str) -> _Table:
        return _table_of(self._held(path))

    def _held(self, path: str) -> list[tuple[str, Fixture, OwnFixture]]:
        """The variables of a module that hold fixtures, its own or imported ones."""
        if path in self._variables:
            return self._variables[path]
        file = self._read(path)
        own = [function.fixture for function in file.functions if function.fixture and not function.classes]
        held = self._variables[path] = [(each.variable, each, OwnFixture(path, each.function)) for each in own]
        defined = {fixture.variable for fixture in own}
        for imported in file.imports:
            home = self._path_of(imported.module, path) if imported.name in self._importable else None
            for variable, fixture, provider in list(self._held(home)) if home else ():
                alias = variable if imported.name == "*" else imported.alias
                if imported.name in ("*", variable) and alias not in defined:
                    held.append((alias, fixture, provider))
        return held

    @cached_property
    def _importable(self) -> set[str]:
        """The names under which a fixture may be imported."""
        names = {function.fixture.variable for function in self._functions.values() if function.fixture}
        aliases = {each.alias for file in self._files.values() for each in file.imports if each.name in names}
        return {"*", *names, *aliases} if names else set()

    def _path_of(self, name: str, importer: str) -> str | None:
        module = self._modules.find(name, importer)
        return module.entry.path if module and module.entry else None


def _table_of(held: list[tuple[str, Fixture, OwnFixture]]) -> _Table:
    table: _Table = {}
    for variable, fixture, provider in held:
        table.setdefault(variable if fixture.given_name is None else fixture.given_name, []).append(provider)
    return table
