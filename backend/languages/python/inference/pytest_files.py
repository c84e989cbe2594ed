"""What one source means to pytest: its fixtures, the parameters that ask for them, and what `parametrize` supplies."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.python.inference.inserted_names import ANY
from pando.backend.languages.python.inference.plugins import provided_type
from pando.backend.languages.python.inference.returns import is_generator, results_of
from pando.backend.languages.python.syntax.mentions import listing_name, module_named_by
from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    SEQUENCES,
    bound_by,
    callee_name,
    decorators,
    defined_name,
    enclosing,
    keyword,
    literal,
    named_expression,
    parameter_name,
    positional,
    spelling,
    stars_of,
    taken_by,
    unwrapped,
)
from pando.backend.languages.python.syntax.padding import Insertion
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.python.syntax.signatures import signature_of
from pando.backend.languages.python.syntax.test_names import (
    fixture_option,
    given_name,
    is_collected,
    is_conftest,
    is_fixture,
    is_test_file,
)
from pando.backend.model.ids import NodeId
from pando.backend.model.syntax import Node, Source

# Stands for the names of a `parametrize` that computes them.
EVERY_NAME = "*"
_OF_PYTEST = re.compile(rb"fixture\b|parametrize|pytest_plugins")
_TEST_WITH_PARAMETERS = re.compile(rb"def\s+test\w*\s*\((?!\s*(?:self\s*)?\))")
_PATCH = re.compile(rb"(?:\w+\.)*patch(?:\.object)?")


@dataclass(frozen=True, slots=True)
class Parameter:
    """`end` is that of its name."""

    name: str
    end: int
    takes_annotation: bool


@dataclass(frozen=True, slots=True)
class Function:
    """A test or a fixture. `classes` are those around it, the innermost first.

    `parameters` are those that pytest fills, and `supplied` the names that `parametrize` gives it.
    """

    classes: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    supplied: frozenset[str]
    fixture: "Fixture | None"


@dataclass(frozen=True, slots=True)
class Fixture:
    """`annotation` is the type of its value, which holds once the `bindings` are made."""

    variable: str
    given_name: str | None
    is_automatic: bool
    function: NodeId
    annotation: str
    bindings: tuple[Insertion, ...]

    @property
    def name(self) -> str:
        """That by which tests ask for it."""
        return self.variable if self.given_name is None else self.given_name


@dataclass(frozen=True, slots=True)
class Import:
    """`from module import name as alias`. The name of a star is `*`."""

    module: str
    name: str
    alias: str


@dataclass(frozen=True, slots=True)
class PytestFile:
    """`classes` are names, each with what its own `parametrize` supplies. `used` are the names in `usefixtures`.

    `supplied` are the names of a `parametrize` that decorates nothing: in `pytestmark`, a hook or a variable.
    """

    functions: tuple[Function, ...] = ()
    classes: tuple[tuple[str, frozenset[str]], ...] = ()
    imports: tuple[Import, ...] = ()
    plugins: tuple[str, ...] = ()
    supplied: frozenset[str] = frozenset()
    used: frozenset[str] = frozenset()


def concerns_pytest(path: str, text: bytes) -> bool:
    """Told without parsing."""
    return is_conftest(path) or bool(
        _OF_PYTEST.search(text) or (is_test_file(path) and _TEST_WITH_PARAMETERS.search(text))
    )


def read_pytest_file(source: Source) -> PytestFile:
    if source.missing:
        return PytestFile()
    scopes = scopes_of(source)
    definitions = [each for each in source.root.descendants("function_definition") if not enclosing(each, *FUNCTIONS)]
    functions = [each for each in definitions if is_fixture(each) or is_collected(each, defined_name(each))]
    tokens = [token for name in ("parametrize", "usefixtures") for token in scopes.spelled(name)]
    calls = [named_expression(token).owner for token in tokens]
    marks = [call for call in calls if callee_name(call) == "parametrize" and call.owner.kind != "decorator"]
    used = (literal(each) for call in calls if callee_name(call) == "usefixtures" for each in positional(call))
    strings = source.root.descendants("string") if scopes.spelled("pytest_plugins") else []
    return PytestFile(
        tuple(map(_function, functions)),
        tuple((defined_name(each), _supplied_to(each)) for each in source.root.descendants("class_definition")),
        tuple(_imports(source)),
        tuple(name for each in strings if listing_name(each) == "pytest_plugins" and (name := literal(each))),
        frozenset(name for call in marks for name in _supplied_by(call)),
        frozenset(filter(None, used)),
    )


def _function(function: Node) -> Function:
    classes = [each for each in function.ancestors() if each.kind == "class_definition"]
    marks = [mark for definition in (function, *classes) for mark in decorators(definition) if mark.kind == "call"]
    supplied = frozenset(name for definition in (function, *classes) for name in _supplied_to(definition))
    parameters = signature_of(function).nodes
    # `mock.patch` fills the first parameters, and Hypothesis those that it names or else the last.
    parameters = parameters[sum(map(_passes_a_mock, marks)) :]
    drawn = [mark for mark in marks if callee_name(mark) == "given"]
    parameters = parameters[: max(len(parameters) - sum(len(positional(mark)) for mark in drawn), 0)]
    requests = []
    for parameter in parameters:
        token = parameter_name(parameter)
        if token is None or stars_of(parameter) or parameter.child("value"):
            continue
        if not any(keyword(mark, token.text) for mark in drawn):
            # ty would hold what is assigned to it later to the annotation.
            is_plain = parameter == token and len(Variable(function, spelling(token)).declarations) == 1
            requests.append(Parameter(spelling(token), token.end, is_plain))
    fixture = _fixture(function) if is_fixture(function) else None
    return Function(tuple(map(defined_name, classes)), tuple(requests), supplied, fixture)


def _passes_a_mock(mark: Node) -> bool:
    if not _PATCH.fullmatch(mark.children[0].code) or keyword(mark, "new"):
        return False
    return len(positional(mark)) <= (2 if callee_name(mark) == "object" else 1)


def _fixture(function: Node) -> Fixture:
    automatic = fixture_option(function, "autouse")
    written, result = function.child("return_type"), function.source.derived(results_of).get(function)
    provided = provided_type(written.text, is_generator=is_generator(function)) if written else None
    if provided:
        annotation, bindings = ast.unparse(provided), tuple[Insertion, ...]()
    else:
        annotation, bindings = (result.value, result.bindings) if result else (ANY, ())
    is_automatic = automatic is not None and automatic.kind != "false"
    return Fixture(defined_name(function), given_name(function), is_automatic, function.id, annotation, bindings)


def _supplied_to(definition: Node) -> frozenset[str]:
    marks = (mark for mark in decorators(definition) if callee_name(mark) == "parametrize")
    return frozenset(name for mark in marks for name in _supplied_by(mark))


def _supplied_by(call: Node) -> set[str]:
    """An indirect value goes to the fixture, which still fills the parameter."""
    names, indirect = next(iter(positional(call)), None) or keyword(call, "argnames"), keyword(call, "indirect")
    if names is None or (indirect and indirect.kind == "true"):
        return set()
    return _names_in(names) - (_names_in(indirect) - {EVERY_NAME} if indirect else set())


def _names_in(node: Node) -> set[str]:
    node = unwrapped(node)
    texts = [literal(each) for each in (node.listed("elements") if node.kind in SEQUENCES else [node])]
    return {name.strip() for text in texts for name in (EVERY_NAME if text is None else text).split(",")}


def _imports(source: Source) -> Iterator[Import]:
    scopes = scopes_of(source)
    for statement in source.root.descendants("import_from_statement"):
        if scopes.scope_at(statement) != source.root:
            continue
        module = module_named_by(statement)
        if statement.descendants("wildcard_import"):
            yield Import(module, "*", "*")
            continue
        for element in statement.listed("elements"):
            yield Import(module, taken_by(element), spelling(bound_by(element)))
