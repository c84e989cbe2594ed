"""Names that the interpreter, a test runner or a library looks up, and names that a program can read back."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.rename.decorators import only_wraps
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.name_conflicts import library_bases
from pando.backend.languages.python.syntax.nodes import (
    DEFINITIONS,
    decorator_names,
    decorators,
    defined_name,
    is_dunder,
    named_expression,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.python.syntax.test_names import is_collected, is_fixture, is_test_module
from pando.backend.languages.treesitter.description import words
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

# They neither read the name of what they decorate, nor those of its parameters.
_TRANSPARENT = words(
    "staticmethod classmethod property setter getter deleter cached_property abstractmethod overload override final "
    "cache lru_cache wraps contextmanager asynccontextmanager runtime_checkable total_ordering singledispatch "
    "singledispatchmethod dataclass unique fixture parametrize usefixtures skip skipif xfail patch object"
)
_OF_TEST_RUNNERS = re.compile(
    r"pytest_\w+|pytestmark|collect_ignore(?:_glob)?|load_tests|(?:setUp|tearDown)Module"
    r"|(?:setup|teardown)_(?:module|function|class|method)"
)
_DISPATCHED = re.compile(r"_?(?:do|visit|depart|on|action|handle|help|complete|validate|clean|watch|key|resolve)_\w+")
_OF_STREAMS = words(
    "read read1 readline readlines readinto write writelines flush close fileno seek tell isatty readable writable "
    "seekable truncate"
)
_OWN_NAMES = (b"__name__", b"__qualname__")


def conventions(component: Component, new: str) -> Iterator[EditWarning]:
    old = component.name
    for variable in component.variables:
        for declaration in variable.declarations[:1]:
            node = declaration.node
            for name in (old, new):
                if looker := _looked_up_by(component, variable, name):
                    yield hazard("runtime-name", node, f"`{name}` is a name that {looker} looks up")
            if node.kind in DEFINITIONS and is_collected(node, old) != is_collected(node, new):
                verb = "no longer" if is_collected(node, old) else "begin to"
                yield hazard("runtime-name", node, f"As `{new}`, it would {verb} be run as a test")
    yield from _called_by_libraries(component, new)
    yield from _reflections(component)


def opaque_decorators(definition: Node) -> list[Node]:
    pairs = zip(decorators(definition), decorator_names(definition), strict=True)
    return [expression for expression, name in pairs if name not in _TRANSPARENT]


def registrars(component: Component) -> list[Node]:
    """The decorators that may file it under its name, as those of routes, tasks and commands do."""
    return [each for each in name_readers(component) if not only_wraps(component.analysis, each)]


def name_readers(component: Component) -> list[Node]:
    """The decorators that may read its name, if only to print it."""
    return [decorator for each in component.declarations for decorator in opaque_decorators(each.node)]


def is_field(component: Component, member: Variable) -> bool:
    """Whether a decorator or a library's base may make something of this class attribute, by its name."""
    assigned = scopes_of(member.source).lexical_declarations(member)
    if not any(each.kind in ("property", "class") for each in assigned):
        return False
    lineage = component.analysis.values.lineage(member.scope)
    is_marked = any(set(decorator_names(each)) - {"final", "total_ordering"} for each in lineage.classes[:1])
    is_typed = component.analysis.meanings.is_kind_of(member.scope, "TypedDict")
    return is_marked or is_typed or bool(library_bases(component, member.scope))


def _looked_up_by(component: Component, variable: Variable, name: str) -> str | None:
    path, scope = variable.source.path, variable.scope
    if is_dunder(name):
        return "Python or a library"
    if name == "super" and component.name != name:
        return "the compiler"
    if variable.is_member and name == "keys" and component.analysis.values.members(scope, "__getitem__"):
        return "`dict()` and `**`"
    is_hook = variable.declarations[0].kind == "parameter" and defined_name(scope).startswith("pytest_")
    is_placed = (variable.is_global or variable.is_member) and is_test_module(path)
    return "the test runner" if is_hook or (is_placed and _OF_TEST_RUNNERS.fullmatch(name)) else None


def _called_by_libraries(component: Component, new: str) -> Iterator[EditWarning]:
    """A method that the project never calls is there for someone who does."""
    old = component.name
    methods = [each.node for each in component.declarations if each.kind == "method"]
    is_unused = all(map(component.declares, component.held))
    bases = [base for each in component.classes for base in library_bases(component, each)]
    for method in methods[:1]:
        caller = bases[0].name if bases else "a library that is given this object"
        if is_unused and not is_collected(method, old) and not is_fixture(method) and (bases or old[0] != "_"):
            is_likely = old in _OF_STREAMS or (bases and _DISPATCHED.fullmatch(old))
            message = f"Nothing here calls `{old}`, so {caller} may do so by name"
            yield hazard("runtime-name" if is_likely else "reflected-name", method, message)
        elif old in _OF_STREAMS:
            yield hazard("reflected-name", method, f"A library that is given this object may call `{old}`")
        elif bases and _DISPATCHED.fullmatch(new):
            yield hazard("reflected-name", method, f"{caller} may begin to call `{new}` by name")


def _reflections(component: Component) -> Iterator[EditWarning]:
    name = component.name
    for member in (each for each in component.members if is_field(component, each)):
        message = f"`{name}` is a field, whose name may be printed, stored or parsed"
        yield hazard("reflected-name", member.declarations[0].node, message)
    for decorator in name_readers(component):
        yield hazard("reflected-name", decorator, f"`@{decorator.preview}` may go by the name `{name}`")
    for definition in (each.node for each in component.declarations if each.node.kind == "class_definition"):
        yield from _class_reflections(component, definition)
    for mention in (each for each in component.held if not each.in_string):
        used = named_expression(mention.token)
        if used.field == "object" and used.owner.children[-1].code in _OWN_NAMES and _defines(component):
            yield hazard("reflected-name", mention, f"`{used.owner.preview}` reads the name")


def _defines(component: Component) -> bool:
    return any(each.node.kind in DEFINITIONS for each in component.declarations)


def _class_reflections(component: Component, class_node: Node) -> Iterator[EditWarning]:
    bases = library_bases(component, class_node)
    if bases or "dataclass" in decorator_names(class_node):
        shower = bases[0].name if bases else "A dataclass"
        yield hazard("reflected-name", class_node, f"{shower} may print or store the name of its class")
    for holder in component.analysis.values.lineage(class_node).classes:
        for attribute in holder.descendants("attribute"):
            if attribute.children[-1].code in _OWN_NAMES and re.search(rb"\b(?:cls|type|__class__)\b", attribute.code):
                yield hazard("reflected-name", attribute, f"`{attribute.preview}` may read the name")
