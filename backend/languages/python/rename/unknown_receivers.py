"""Attributes of the old name on receivers whose type is not known. Any of them may be the one that is renamed."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.inference.annotated import receiver_name
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import is_external
from pando.backend.languages.python.semantics.targets import External, Value, variables_among
from pando.backend.languages.python.semantics.values import CHOICES
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import last_name, named_expression, positional, unwrapped
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_LOADS_MODULES = re.compile(rb"import_module|__import__|sys\.modules|module_from_spec|load_module|ModuleType")


def untied_attributes(component: Component, new: str) -> Iterator[EditWarning]:
    yield from (finding for _, finding in doubted_attributes(component))
    if component.members:
        yield from _stand_ins(component)
        yield from _probes(component, new)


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
        if code := _doubt(component, mention, mention.receiver, rivals):
            message = f"It is not known whether `{name}` of `{mention.receiver.preview}` is this one"
            yield mention, hazard(code, mention, message)


def _stand_ins(component: Component) -> Iterator[EditWarning]:
    analysis, name = component.analysis, component.name
    uses = (mention for mention in component.loose if not analysis.meanings.declared(mention))
    used = variables_among(target for use in uses for target in component.targets(use))
    is_used = not all(map(component.declares, component.held))
    for rival in _rivals(component) if is_used else ():
        if not any(variable.scope in component.family(rival.scope) for variable in used):
            message = f"Nothing uses this other `{name}`, so its class may be standing in for the one that is renamed"
            yield hazard("untied-mention", rival.declarations[0].node, message)


def _doubt(component: Component, mention: Mention, receiver: Node, rivals: list[Variable]) -> str | None:
    """The code of a finding, unless it is certain whose attribute this is."""
    analysis = component.analysis
    targets, values = analysis.meanings.of(mention), analysis.values.of(receiver)
    if any(isinstance(each, External) for each in values):
        is_unknown = not mention.in_string and _is_deep(values) and not analysis.ty.definitions(mention)
        return "untied-mention" if is_unknown else None
    if targets:
        is_plain = is_external(targets) or mention.name != mention.spelling
        return "matched-by-shape" if not is_plain and is_partly_unknown(analysis, receiver) else None
    found = analysis.values.type_of(receiver)
    if found.vague:
        return "untied-mention" if _comes_from_library(analysis, receiver) else "matched-by-shape"
    if mention.in_string or mention in component.held:
        return None
    # A proxy, a metaclass or a mock has attributes that its own class does not declare.
    has_its_own = any(rival.scope in component.family(each) for each in found.classes for rival in rivals)
    return None if has_its_own else "matched-by-shape" if found.classes else "untied-mention"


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
                yield hazard("matched-by-shape", mention, message)


def _of_modules(component: Component) -> Iterator[tuple[Mention, EditWarning]]:
    analysis, name = component.analysis, component.name
    untied = [
        (each, each.receiver)
        for each in component.loose
        if each.role == "attribute" and each.receiver and not analysis.meanings.of(each)
        if analysis.values.type_of(each.receiver).vague
    ]
    is_passed = bool(untied) and any(escapes_of(analysis, each) for each in component.globals)
    for mention, receiver in untied:
        code = "matched-by-shape" if is_passed or _LOADS_MODULES.search(mention.source.text) else "untied-mention"
        message = f"`{receiver.preview}` is of unknown type, and may be a module with `{name}`"
        yield mention, hazard(code, mention, message)
