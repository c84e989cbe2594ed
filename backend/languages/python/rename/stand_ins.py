"""What has a member of the same name, or gives one to the class, with no type to tie the two."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.escapes.sources import flow_of
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.syntax.mentions import Mention, statement_of
from pando.backend.languages.python.syntax.nodes import callee_name, defined_name, literal
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_MAKE_OBJECTS = re.compile(r"\w*Namespace|\w*Mock|create_autospec|Munch|Bunch|AttrDict")
_MAKE_CLASSES = ("namedtuple", "NamedTuple", "make_dataclass", "make_class", "type")
# They only show or compare what they are given.
_ONLY_SHOW = re.compile(
    r"print|format|param|assert\w*|debug|info|warn\w*|error|exception|critical|log|\w+(?:Error|Exception)"
)


def stand_ins(component: Component, rivals: list[Variable]) -> Iterator[EditWarning]:
    """A fake may be passed where the real class is declared. `rivals` are other classes' members of that name."""
    analysis, name = component.analysis, component.name
    receivers = [each.receiver for each in component.held if each.receiver and not component.declares(each)]
    receivers = [each for each in receivers if not analysis.values.of(each)]
    for fake, flow in _fakes(component, rivals) if receivers else ():
        for receiver in filter(flow.reaches, receivers):
            message = f"`{receiver.preview}` may be a `{fake}`, whose `{name}` is not renamed"
            yield hazard("untied-mention", receiver, message)
    for rival in rivals:
        for base in filter(component.flow.reaches, analysis.values.lineage(rival.scope).unknown):
            message = f"`{base.preview}` may be this class, and then this `{name}` overrides its own"
            yield hazard("untied-mention", rival.declarations[0].node, message)
    yield from _named_to_libraries(component)


def _fakes(component: Component, rivals: list[Variable]) -> Iterator[tuple[str, Flow]]:
    analysis = component.analysis
    for rival in rivals:
        yield defined_name(rival.scope), flow_of(analysis, [rival.scope])
    for call in dict.fromkeys(filter(None, map(_call_around, _untied(component)))):
        is_class = callee_name(call) in _MAKE_CLASSES
        if is_class or _MAKE_OBJECTS.fullmatch(callee_name(call)):
            flow = Flow(analysis, is_of_a_class=is_class)
            flow.add(Held(call, not is_class))
            yield callee_name(call), flow.run()


def _named_to_libraries(component: Component) -> Iterator[EditWarning]:
    """As in `Page.as_view(title="a")`, `type("Big", (Cart,), {"total": 1})` and `getattr_static(box, "size")`."""
    flow, name = component.flow, component.name
    for mention in _untied(component):
        call = _call_around(mention)
        is_path = name in (literal(mention.token) or name).split(".")
        if call is None or not is_path or _ONLY_SHOW.fullmatch(callee_name(call)):
            continue
        receiver = call.children[0].child("object")
        given = [held for held, handed in flow.handed if handed == call and held.node.role == "argument"]
        is_given = any(not held.depth or (callee_name(call) == "type" and not held.is_instance) for held in given)
        is_inherited = receiver and Held(receiver) in flow.held and flow.lacks(callee_name(call))
        if is_given or (is_inherited and mention.role == "keyword") or _is_read_from_items(flow, call, mention):
            yield hazard("untied-mention", mention, f"`{call.preview}` is given the object and the name `{name}`")


def _is_read_from_items(flow: Flow, call: Node, mention: Mention) -> bool:
    """As in `pluck(boxes, "size")` and `LocalProxy(variable, name="size")`: the object may be within a container."""
    if mention.role != "text":
        return False
    given = [held.node for held, handed in flow.handed if handed == call and call.contains(held.node)]
    is_whole = literal(mention.token) == mention.spelling
    # Beside a mapping that is written out, a dotted text is the name of a template.
    return any(is_whole or each.kind != "dictionary" for each in given) and literal(mention.token) is not None


def _untied(component: Component) -> Iterator[Mention]:
    """The keywords and the words in strings that lead nowhere."""
    loose = (each for each in component.loose if not component.targets(each))
    return (each for each in loose if each.role == "keyword" or (each.in_string and each.role != "attribute"))


def _call_around(mention: Mention) -> Node | None:
    """The innermost call that has it among its arguments."""
    statement = statement_of(mention.token)
    arguments = (each for each in (mention.token, *mention.token.ancestors()) if each.role == "argument")
    return next((each.owner for each in arguments if each.owner.kind == "call" and statement.contains(each)), None)
