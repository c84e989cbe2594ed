"""Parameters that a decorator, a route or a library fills by their names."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.sources import flow_from, flow_of
from pando.backend.languages.python.frameworks.found_by_name import found_by_name
from pando.backend.languages.python.frameworks.libraries import is_third_party
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.fixtures import is_filled_by_pytest
from pando.backend.languages.python.rename.library_uses import opaque_decorators
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import CONSTRUCTORS, is_external
from pando.backend.languages.python.semantics.targets import External, variables_among
from pando.backend.languages.python.syntax.mentions import statement_of
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    class_of,
    defined_name,
    keyword_of,
    literal,
    positional,
)
from pando.backend.languages.python.syntax.signatures import Kind, signature_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_FILL_BY_NAME = re.compile(
    r"get|post|put|patch|delete|websocket|api_route|command|callback|tool|\w*task|\w*_tag|inject"
)
_READ_SIGNATURES = (
    "signature",
    "getfullargspec",
    "getcallargs",
    "get_type_hints",
    "__code__",
    "__annotations__",
    "__kwdefaults__",
)
_SEND_KEYWORDS = ("receiver", "connect", "Depends")
_REPLACE = ("setattr", "patch", "object")
_VIEWS = re.compile(r"(?i)view|resource|endpoint|handler|controller|consumer|feed|admin")
_JOINS = ("binary_operator", "interpolation", "concatenated_string", "augmented_assignment")


def filled_by_name(component: Component) -> Iterator[EditWarning]:
    yield from _by_decorators(component)
    yield from _by_libraries(component)


def _by_decorators(component: Component) -> Iterator[EditWarning]:
    """A decorator may fill a parameter by name, as those of command lines and web frameworks do."""
    name, analysis = component.name, component.analysis
    spelled = re.compile(rb"(?<![\w.])%b\b" % re.escape(name.encode()).replace(b"_", b"[-_]"), re.I)
    for parameter in (each for each in component.parameters if not is_filled_by_pytest(each)):
        for decorator in opaque_decorators(parameter.scope):
            own = analysis.meanings.callees(decorator.child("function") or decorator)
            is_keyed = any(literal(each) == name for function in own for each in function.descendants("string"))
            if is_keyed or any(spelled.search(each.code) for each in decorator.listed("arguments")):
                yield hazard("found-by-name", decorator, f"`@{decorator.preview}` names the parameter `{name}`")
            elif not own and _FILL_BY_NAME.fullmatch(callee_name(decorator) or decorator.text.rpartition(".")[2]):
                yield hazard("found-by-name", decorator, f"`@{decorator.preview}` may fill `{name}` by its name")


def _by_libraries(component: Component) -> Iterator[EditWarning]:
    analysis, name = component.analysis, component.name
    functions = [each.scope for each in component.parameters if each.scope.kind == "function_definition"]
    if not functions:
        return
    flow = flow_of(analysis, functions)
    made = [holder for each in functions if defined_name(each) in CONSTRUCTORS and (holder := class_of(each))]
    is_asked = made and analysis.spelling(["signature", "getfullargspec"])
    classes = flow_of(analysis, analysis.descendants(made)).held if is_asked else {}
    for held in (each for each in classes if not (each.is_instance or each.depth)):
        if callee_name(call := held.node.owner) in ("signature", "getfullargspec"):
            yield hazard("reflected-name", call, f"`{call.preview}` reads the name `{name}`")
    for held in (each for each in flow.held if not each.depth):
        owner = held.node.owner
        if (owner.children[-1].text if held.node.field == "object" else callee_name(owner)) in _READ_SIGNATURES:
            yield hazard("reflected-name", owner, f"`{owner.preview}` reads the name `{name}`")
    handed = [call for _, call in flow.handed if callee_name(call) == "connect" or is_third_party(analysis, call)]
    is_a_view, served = bool(handed), list[Node]()
    for function in functions:
        signature, variable = signature_of(function), analysis.variable_of(function)
        own = signature.of(signature.named(name) or function)
        if variable is None or own is None or defined_name(function) in CONSTRUCTORS:
            continue
        is_optional = own.kind is Kind.KEYWORD_ONLY or own.node.child("value") is not None
        outside = (
            [each for each in analysis.values.inherited(variable) if isinstance(each, External)]
            if variable.is_member
            else []
        )
        if outside or any(found_by_name(analysis, variable)):
            is_a_view = is_a_view or not variable.is_member
            served += [variable.scope] if variable.is_member else []
        yield from _as_replacement(component, flow, is_optional)
        if outside and is_optional:
            yield hazard("found-by-name", own.node, f"Whatever calls {outside[0].name} may pass `{name}` by its name")
        for call in (each for each in handed if callee_name(each) in _SEND_KEYWORDS):
            yield hazard("found-by-name", call, f"`{call.preview}` has it called with keywords")
    for mention in (each for each in component.loose if each.in_string and (is_a_view or served)):
        text = mention.source.text
        is_a_route = text[mention.start - 1 : mention.start] in b"<:" and text[mention.end : mention.end + 1] == b">"
        if is_a_route and (is_a_view or _may_be_routed(analysis, served, mention.token)):
            yield hazard("found-by-name", mention, f"The route `{mention.token.preview}` passes `{name}` by its name")


def _as_replacement(component: Component, flow: Flow, is_optional: bool) -> Iterator[EditWarning]:
    """After `Reader.open = patched`, the calls that are written for the one reach the other."""
    is_a_keyword = any(each.role == "keyword" for each in component.loose)
    for node in (each.node for each in flow.held if not each.depth):
        owner, is_needed = node.owner.owner if keyword_of(node.owner) else node.owner, is_a_keyword
        if owner.kind == "assignment" and node.field == "right" and owner.children[0].kind == "attribute":
            replaced = component.analysis.meanings.ends(owner.children[0])
            is_replacing = is_external(replaced) or any(each.functions for each in variables_among(replaced))
            is_needed = is_needed or (is_optional and is_external(replaced))
        else:
            is_replacing = callee_name(owner) in _REPLACE and node not in (owner.children[0], *positional(owner)[:1])
        if is_replacing and is_needed:
            message = f"`{owner.preview}` puts it in the place of a function whose callers may name `{component.name}`"
            yield hazard("untied-mention", owner, message)


def _may_be_routed(analysis: Analysis, classes: list[Node], route: Node) -> bool:
    """Whether they are views by their bases, or get to a statement that the route's text gets to."""
    heirs = analysis.descendants(classes)
    lineages = [analysis.values.lineage(each) for each in heirs]
    if any(each.unknown or any(_VIEWS.search(base.name) for base in each.externals) for each in lineages):
        return True
    places = [each.node for each in flow_of(analysis, heirs).held]
    if any(each.contains(route) for each in heirs) or any(each.owner.code.endswith(b".as_view") for each in places):
        return True
    texts = [each.node for each in flow_from(analysis, [route]).held]
    # The flow of a text ends where it is joined to another.
    is_joined = any(each.owner.kind in _JOINS or each.field == "object" for each in texts)
    return is_joined or not set(map(statement_of, texts)).isdisjoint(map(statement_of, places))
