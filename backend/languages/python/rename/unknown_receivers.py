"""Attributes of the old name on receivers whose type is not known. Any of them may be the one that is renamed."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.frameworks.libraries import third_party_bases
from pando.backend.languages.python.inference.annotated import receiver_name
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.stand_ins import stand_ins
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import is_external
from pando.backend.languages.python.semantics.targets import External, Value
from pando.backend.languages.python.semantics.values import CHOICES
from pando.backend.languages.python.syntax.mentions import Mention, module_named_by, statement_of
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    last_name,
    named_expression,
    positional,
    unwrapped,
)
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_LOADS_MODULES = re.compile(rb"import_module|__import__|sys\.modules|module_from_spec|load_module|ModuleType")


def untied_attributes(component: Component, new: str) -> Iterator[EditWarning]:
    yield from (finding for _, finding in doubted_attributes(component))
    if component.members:
        yield from stand_ins(component, _rivals(component))
        yield from _probes(component, new)
    for mention in (each for each in component.loose if each.role == "keyword" and component.globals):
        if callee_name(call := mention.token.owner.owner) == "multiple":
            yield hazard("untied-mention", mention, f"`{call.preview}` may patch `{component.name}`")


def doubted_attributes(component: Component) -> Iterator[tuple[Mention, EditWarning]]:
    if component.members:
        yield from _of_instances(component)
    elif component.globals:
        yield from _of_modules(component)


def escapes_of(analysis: Analysis, variable: Variable) -> list[Mention]:
    """Where the module of a global is used as a value, rather than for an attribute that is spelled out."""
    module = analysis.names.module_of(variable.source)
    name = short_name(module.place)
    uses = analysis.module_uses(module, name) if name else []
    return [each for each in uses if not (each.in_string or analysis.meanings.declared(each) or _is_receiver(each))]


def _is_receiver(mention: Mention) -> bool:
    used = named_expression(mention.token)
    arguments = positional(used.owner)
    is_accessed = arguments[:1] == [used] and any(each.kind == "string" and each.size == 1 for each in arguments[1:2])
    return used.field == "object" or used.owner.kind in ("dotted_name", "member_type") or is_accessed


def _rivals(component: Component) -> list[Variable]:
    return [e for e in component.namesakes if e.is_member and e.declarations and e not in component.variables]


def _of_instances(component: Component) -> Iterator[tuple[Mention, EditWarning]]:
    name, held, rivals = component.name, set(component.held), _rivals(component)
    for mention in component.mentions:
        if mention.role != "attribute" or mention.receiver is None or (mention in held and not rivals):
            continue
        if _is_in_doubt(component, mention, mention.receiver, rivals):
            message = f"It is not known whether `{name}` of `{mention.receiver.preview}` is this one"
            yield mention, hazard("untied-mention", mention, message)


def _is_in_doubt(component: Component, mention: Mention, receiver: Node, rivals: list[Variable]) -> bool:
    """Whether it is not certain whose attribute this is."""
    analysis = component.analysis
    targets, values = analysis.meanings.of(mention), analysis.values.of(receiver)
    if outside := {each.name for each in values if isinstance(each, External)}:
        if mention.token.owner.kind == "keyword_pattern" and outside & {"builtins.object", *component.flow.bases}:
            return True
        is_unknown = not mention.in_string and _is_deep(values) and not analysis.ty.definitions(mention)
        return is_unknown and _may_come_back(component, receiver)
    if targets:
        is_plain = is_external(targets) or mention.name != mention.spelling
        return not is_plain and is_partly_unknown(analysis, receiver)
    found = analysis.values.type_of(receiver)
    if found.vague:
        return not _comes_from_library(analysis, receiver) or _may_come_back(component, receiver)
    if mention.in_string or mention in component.held:
        return False
    # A proxy, a metaclass or a mock has attributes that its own class does not declare.
    has_its_own = any(rival.scope in component.family(each) for each in found.classes for rival in rivals)
    return not has_its_own and (bool(found.classes) or _may_come_back(component, receiver))


def _may_come_back(component: Component, receiver: Node) -> bool:
    """Whether a library's value may be one of these objects: it makes them, or was seen to get this one."""
    is_theirs = any(third_party_bases(component.analysis, each.scope) for each in component.members)
    return is_theirs or component.flow.reaches(receiver)


def is_partly_unknown(analysis: Analysis, receiver: Node) -> bool:
    """A union with an unknown type has the members of its known parts."""
    node = unwrapped(receiver)
    can_tell = last_name(node) is not None or node.kind in CHOICES or receiver_name(node) is not None
    return can_tell and analysis.values.type_of(receiver).vague


def _is_deep(values: list[Value]) -> bool:
    """What a library's module holds directly is the library's. What its objects hold may be anyone's."""
    return any(isinstance(each, External) and "." in each.name for each in values)


def _comes_from_library(analysis: Analysis, receiver: Node) -> bool:
    """Whether it is reached from an imported library with nothing of the project's passed in."""
    root = unwrapped(receiver)
    while root.kind in ("attribute", "call", "subscript"):
        if any(each.descendants("identifier") for each in root.listed("arguments")):
            return False
        root = unwrapped(root.children[0])
    ends = analysis.meanings.ends(root)
    return is_external(ends) and not any(isinstance(e, External) and e.name.startswith("builtins.") for e in ends)


def _probes(component: Component, new: str) -> Iterator[EditWarning]:
    """`hasattr(value, "new")` may begin to hold."""
    analysis = component.analysis
    for mention in analysis.mentions(new):
        if mention.role == "attribute" and mention.in_string and mention.receiver:
            found = analysis.values.type_of(mention.receiver)
            if (found.vague and not analysis.meanings.of(mention)) or set(found.classes) & set(component.classes):
                message = f"`{mention.token.owner.preview}` may begin to find it"
                yield hazard("untied-mention", mention, message)


def _served_by_modules(component: Component) -> Iterator[tuple[Mention, EditWarning]]:
    """A module's `__getattr__` may fetch what it lacks from anywhere."""
    analysis = component.analysis
    for mention in (each for each in component.loose if not component.targets(each)):
        if mention.role == "imported":
            modules: list[Value] = [analysis.names.module(module_named_by(statement_of(mention.token)), mention.source)]
        else:
            modules = analysis.values.receivers(mention)
        for home in filter(None, map(analysis.names.source_of, modules)):
            if Variable(home.root, "__getattr__").declarations:
                message = f"`__getattr__` of {home.path} may fetch `{component.name}` by its name"
                yield mention, hazard("untied-mention", mention, message)


def _of_modules(component: Component) -> Iterator[tuple[Mention, EditWarning]]:
    analysis, name = component.analysis, component.name
    untied = [
        (each, each.receiver)
        for each in component.loose
        if each.role == "attribute" and each.receiver and not analysis.meanings.of(each)
        if analysis.values.type_of(each.receiver).vague
    ]
    if analysis.spelling(["def __getattr__"]):
        yield from _served_by_modules(component)
    is_passed = bool(untied) and any(escapes_of(analysis, each) for each in component.globals)
    for mention, receiver in untied:
        if is_passed or _LOADS_MODULES.search(mention.source.text):
            message = f"`{receiver.preview}` is of unknown type, and may be a module with `{name}`"
            yield mention, hazard("untied-mention", mention, message)
