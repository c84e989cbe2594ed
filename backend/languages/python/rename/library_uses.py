"""Names that the interpreter, a framework or a library looks up, where no code of the project shows it."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.frameworks.found_by_name import found_by_name
from pando.backend.languages.python.frameworks.libraries import is_third_party, library_spells, third_party_bases
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.name_conflicts import library_bases
from pando.backend.languages.python.rename.records import is_printed_by_field
from pando.backend.languages.python.rename.unknown_receivers import doubted_attributes
from pando.backend.languages.python.semantics.meanings import is_external
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    class_of,
    decorator_names,
    decorators,
    defined_name,
    is_dunder,
    literal,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.python.syntax.test_names import is_collected, is_fixture
from pando.backend.languages.treesitter.description import words
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

# They neither read the name of what they decorate, nor those of its parameters.
_TRANSPARENT = words(
    "staticmethod classmethod property setter getter deleter cached_property abstractmethod overload override final "
    "cache lru_cache wraps contextmanager asynccontextmanager runtime_checkable total_ordering singledispatch "
    "singledispatchmethod dataclass unique fixture parametrize usefixtures skip skipif xfail patch object"
)
_OF_STREAMS = words(
    "read read1 readline readlines readinto write writelines flush close fileno seek tell isatty readable writable "
    "seekable truncate"
)
_REGISTERS = re.compile(r"add\w*|register\w*|\w*filter|\w*tag|task|command|route")
# The standard library's bases that call nothing but the members which they declare.
_PASSIVE = re.compile(r"(?:builtins|enum|typing|typing_extensions|collections|abc|threading|contextlib)\..*|.*TestCase")
# What is given an object and calls none of its methods by name.
_ONLY_HOLD = words("print repr str format getattr hasattr setattr delattr vars dir")


def library_uses(component: Component, new: str | None = None) -> Iterator[EditWarning]:
    """Without a `new` name, all that may find it."""
    for variable in (each for each in component.variables if each.declarations):
        yield from found_by_name(component.analysis, variable, name=new)
        yield from _looked_up(component, variable, new)
    if component.members:
        yield from _through_bases(component)
        yield from _by_duck_typing(component)
        yield from _of_registered_classes(component)


def opaque_decorators(definition: Node) -> list[Node]:
    pairs = zip(decorators(definition), decorator_names(definition), strict=True)
    return [expression for expression, name in pairs if name not in _TRANSPARENT]


def registrars(component: Component) -> list[Node]:
    """The decorators and calls by which a library may file it under its name, as those of routes do."""
    opaque = [decorator for each in component.declarations for decorator in opaque_decorators(each.node)]
    # A registry is an object, as in `@app.route`. A plain function such as `@login_required` only wraps.
    of_objects = [each for each in opaque if (each.child("function") or each).kind == "attribute"]
    handed = [call for held, call in component.own_flow.handed if not (held.is_instance or held.depth)]
    return [each for each in handed if each in of_objects or _REGISTERS.fullmatch(callee_name(each) or each.text)]


def is_field(component: Component, member: Variable) -> bool:
    """Whether a decorator or a library's base may make something of this class attribute, by its name."""
    assigned = scopes_of(member.source).lexical_declarations(member)
    if not any(each.kind in ("property", "class") for each in assigned):
        return False
    lineage = component.analysis.values.lineage(member.scope)
    is_marked = any(set(decorator_names(each)) - {"final", "total_ordering"} for each in lineage.classes[:1])
    is_typed = component.analysis.meanings.is_kind_of(member.scope, "TypedDict")
    return is_marked or is_typed or bool(library_bases(component, member.scope))


def _looked_up(component: Component, variable: Variable, new: str | None) -> Iterator[EditWarning]:
    first, scope = variable.declarations[0], variable.scope
    for name in (component.name, new) if new else ():
        if is_dunder(name):
            yield hazard("runtime-name", first.node, f"`{name}` is a name that Python or a library looks up")
        elif variable.is_member and name == "keys" and component.analysis.values.members(scope, "__getitem__"):
            yield hazard("found-by-name", first.node, "`dict()` and `**` look up `keys`")
    if new == "super":
        yield hazard("runtime-name", first.node, "`super` is a name that the compiler looks up")
    if first.kind == "parameter" and defined_name(scope).startswith("pytest_"):
        yield hazard("found-by-name", first.node, f"pytest fills `{component.name}` by its name")


def _through_bases(component: Component) -> Iterator[EditWarning]:
    """A member that the project never uses is there for someone who does. So is any, of a base that is not known."""
    analysis, name = component.analysis, component.name
    # An attribute that may be this one is a risk of its own.
    is_unspoken = component.is_unused and not any(doubted_attributes(component))
    for member in (each for each in component.members if each.declarations):
        node, holder = member.declarations[0].node, member.scope
        if is_collected(node, name) or is_fixture(node) or _is_free_in_a_record(component, node, holder):
            continue
        # The options of a library's heir are often in a class within it.
        holder = class_of(holder) or holder
        known = [base for each in analysis.descendants([holder]) for base in library_bases(component, each)]
        bases = [
            *third_party_bases(analysis, holder),
            *(each.name for each in known if not _PASSIVE.fullmatch(each.name)),
        ]
        if bases and is_unspoken and not _is_registered(node):
            yield hazard("found-by-name", node, f"Nothing here uses `{name}`, so {bases[0]} may do so by name")
        for base in known if name[0] != "_" else ():
            if not analysis.ty.has_member(base, "__init__"):
                message = f"The base {base.name} is not installed, so it is not known whether it uses `{name}`"
                yield hazard("found-by-name", node, message)


def _is_free_in_a_record(component: Component, member: Node, holder: Node) -> bool:
    """A record's library declares the methods that it calls, and its fields are judged by where they go."""
    return member.kind != "class_definition" and is_printed_by_field(component.analysis, holder)


def _is_registered(member: Node) -> bool:
    """A decorator that is given the name of a field ties the method to it, so its own name is free."""
    return any(each.endswith(("validator", "validates", "serializer")) for each in decorator_names(member))


def _of_registered_classes(component: Component) -> Iterator[EditWarning]:
    """A library that is given a class, or its dotted path, may use a member which the project does not."""
    analysis, name = component.analysis, component.name
    if not component.is_unused or name[0] == "_" or any(doubted_attributes(component)):
        return
    for holder in (each.scope for each in component.members if not is_printed_by_field(analysis, each.scope)):
        given = (call for held, call in component.flow.handed if not (held.is_instance or held.depth))
        places = [call for call in given if is_third_party(analysis, call) and library_spells(analysis, call, name)]
        path = f"{short_name(holder.source.path)}.{defined_name(holder)}"
        strings = (each.token for each in analysis.spelled(defined_name(holder)) if each.in_string)
        paths = [each for each in strings if f".{literal(each)}".endswith(f".{path}")]
        for place in (*places, *(each for each in paths if callee_name(each.owner) not in ("patch", "setattr"))):
            yield hazard(
                "found-by-name", place, f"`{place.preview}` gives its class to a library, which may use `{name}`"
            )


def _by_duck_typing(component: Component) -> Iterator[EditWarning]:
    """A library that is given the object may call what the project does not, or what any stream has."""
    name = component.name
    is_method = any(each.node.kind == "function_definition" for each in component.declarations)
    if name not in _OF_STREAMS and not (is_method and component.is_unused and name[0] != "_"):
        return
    for held, call in component.flow.handed:
        is_kept = callee_name(call) in _ONLY_HOLD and held.node.owner.kind != "keyword_argument"
        is_given = held.is_instance and not held.depth and call.contains(held.node)
        if is_given and not is_kept and (name in _OF_STREAMS or library_spells(component.analysis, call, name)):
            yield hazard("found-by-name", call, f"`{call.preview}` is given the object, and may call its `{name}`")
    for held in (each for each in component.flow.held if each.node.field == "right"):
        target = held.node.owner.children[0]
        is_stored = held.node.owner.kind == "assignment" and target.kind == "attribute"
        if is_stored and is_external(component.analysis.meanings.ends(target)):
            yield hazard("found-by-name", target, f"Whatever uses `{target.preview}` may call its `{name}`")
