"""pytest fills a test's parameters by name: from fixtures, and from `parametrize`."""

from collections.abc import Iterable, Iterator

from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.names import is_alias
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    decorator_names,
    decorators,
    defined_name,
    keyword,
    literal,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.python.syntax.test_names import (
    conftest_serves,
    given_name,
    is_collected,
    is_fixture,
    is_test_module,
)
from pando.backend.languages.treesitter.description import words
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_PYTESTS_OWN = words(
    "request cache capfd capfdbinary caplog capsys capsysbinary capteesys doctest_namespace monkeypatch pytestconfig "
    "pytester record_property record_testsuite_property recwarn subtests tmp_path tmp_path_factory tmpdir "
    "tmpdir_factory anyio_backend event_loop event_loop_policy django_db_setup"
)


def fixture_ties(variable: Variable, namesakes: list[Variable]) -> list[Variable]:
    """A fixture's requests and the fixtures that it overrides or is overridden by; a request's fixtures."""
    if _provides(variable):
        return [each for each in namesakes if (_requests(each) or _provides(each)) and _overlap(variable, each)]
    return [each for each in namesakes if _provides(each) and _overlap(variable, each)] if _requests(variable) else []


def fixture_strings(variables: list[Variable], mentions: Iterable[Mention]) -> Iterator[Mention]:
    """The strings that name one of these fixtures or parameters."""
    providers = [each for each in variables if _provides(each)]
    tests = [each.scope for each in variables if _requests(each)]
    for mention in (each for each in mentions if each.in_string and (providers or tests)):
        call, argument = _call_around(mention.token)
        naming = (*positional(call)[:1], keyword(call, "argnames"), keyword(call, "indirect"))
        is_supplied = callee_name(call) == "parametrize" and argument in naming
        is_ours = is_supplied and any(call in decorators(each) for each in tests)
        if is_ours or any(asks_for(mention, each) for each in providers):
            yield mention


def asks_for(string: Mention, fixture: Variable) -> bool:
    """Whether it is the name in a `usefixtures` or a `getfixturevalue` that can see this fixture."""
    call = _call_around(string.token)[0]
    is_asked = callee_name(call) in ("usefixtures", "getfixturevalue") and literal(string.token) == string.spelling
    return is_asked and _sees(fixture, call)


def fixture_hazards(
    analysis: Analysis, variables: list[Variable], held: list[Mention], new: str
) -> Iterator[EditWarning]:
    providers, requests = [each for each in variables if _provides(each)], [e for e in variables if _requests(e)]
    filled = [_call_around(each.token)[0] for each in held if each.in_string]
    for request in requests:
        is_parametrised = any(call in decorators(request.scope) for call in filled)
        # `mock.patch` passes its mocks by position.
        is_mock = {"patch", "object"} & set(decorator_names(request.scope)) and request.name not in _PYTESTS_OWN
        if not (providers or is_parametrised or is_mock):
            token = request.declarations[0].node
            yield hazard("external-symbol", token, f"pytest fills `{request.name}` from outside, by that name")
    for variable in (*providers, *requests):
        for name in {new, *([variable.name] if providers else ())} & _PYTESTS_OWN:
            yield hazard("found-by-name", variable.declarations[0].node, f"`{name}` is one of pytest's fixtures")
    for mention in analysis.mentions(new) if providers or requests else ():
        other = analysis.meanings.declared(mention)
        if other is None or other in variables or not (_provides(other) or (providers and _requests(other))):
            continue
        if any(_overlap(each, other) for each in (*providers, *requests)):
            yield hazard("binding-changed", mention, f"pytest would take `{new}` here for the same fixture")


def is_filled_by_pytest(variable: Variable) -> bool:
    return _provides(variable) or _requests(variable)


def _provides(variable: Variable) -> bool:
    """A fixture that goes by its function's name, or an import that may bring one into a test module."""
    is_in_tests = variable.is_global and is_test_module(variable.source.path)
    if is_in_tests and is_alias(variable):
        # If nothing in the module uses it, it is there for pytest.
        return not variable.reads
    return any(is_fixture(function) and given_name(function) is None for function in variable.functions)


def _requests(variable: Variable) -> bool:
    function = variable.scope
    if not (is_fixture(function) or is_collected(function, defined_name(function))):
        return False
    first = variable.declarations[0] if variable.declarations else None
    if first is None or first.kind != "parameter" or first.node.child("value") or first.node.code.startswith(b"*"):
        return False
    return not (first.name_node and scopes_of(function.source).receiver_class(first.name_node))


def _sees(provider: Variable, node: Node) -> bool:
    """A fixture in any other module can only be a plugin's, which all tests see."""
    path = provider.source.path
    return node.source.path == path or conftest_serves(path, node.source.path) or not is_test_module(path)


def _overlap(one: Variable, other: Variable) -> bool:
    """A shared fixture's own requests are filled by whatever the test at hand sees."""
    return _sees(one, other.scope) or _sees(other, one.scope)


def _call_around(string: Node) -> tuple[Node, Node]:
    argument = next((each for each in (string, *string.ancestors()) if each.role == "argument"), string)
    return argument.owner, argument.child("value") or argument
