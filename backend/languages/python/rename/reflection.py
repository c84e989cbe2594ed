"""Places where the program reads a name back: of a class or a function, of an enum's member, or of a record's field."""

import posixpath
from collections.abc import Iterator

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.labels import (
    attribute_reads,
    fails_its_test,
    is_expected,
    is_label,
    showings,
)
from pando.backend.languages.python.escapes.lookups import ACCESSORS
from pando.backend.languages.python.escapes.name_reads import reads_in_other_words, reads_out_of_sight
from pando.backend.languages.python.escapes.sources import descriptor_methods, flow_of, metaclasses_of, methods_of
from pando.backend.languages.python.escapes.unseen import instance_behind
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.records import is_printed_by_field, stored_by_pickle
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue
from pando.backend.languages.python.syntax.nodes import (
    DEFINITIONS,
    assigned_value,
    callee_name,
    decorator_names,
    decorators,
    defined_name,
    enclosing,
    is_annotation,
    named_expression,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.python.syntax.signatures import signature_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_OWN_NAMES = ("__name__", "__qualname__", "model_json_schema")
_MAKE_CLASSES = ("__new__", "__init__")
_PRINT_THEIR_VALUE = ("enum.StrEnum", "enum.IntEnum", "enum.IntFlag")


def reflections(component: Component) -> Iterator[EditWarning]:
    yield from _judged(component, list(_own_name_reads(component)))
    yield from member_reflections(component)
    if _definitions(component):
        yield from stored_by_pickle(component.own_flow, component.name)


def member_reflections(component: Component) -> Iterator[EditWarning]:
    """Those that would also show that a member is gone."""
    return _judged(component, list(_member_name_reads(component)))


def _judged(component: Component, reads: list[tuple[Node, bool]]) -> Iterator[EditWarning]:
    """A read that makes data of the name is a risk. One that makes a label is one only with code that expects it."""
    name = component.name
    labels = [read for read, is_certain in reads if not is_certain or is_label(component.analysis, read)]
    for read in (read for read, _ in reads if read not in labels):
        yield hazard("reflected-name", read, f"`{read.preview}` has the name `{name}` in it")
    for mention in filter(is_expected, component.loose) if labels else ():
        message = f"`{mention.token.preview}` may be compared with the name as `{labels[0].preview}` gives it"
        yield hazard("reflected-name", mention, message)


def _definitions(component: Component) -> list[Node]:
    return [each.node for each in component.declarations if each.node.kind in DEFINITIONS]


def _own_name_reads(component: Component) -> Iterator[tuple[Node, bool]]:
    """Each with whether it gives a text that a program could rely on. The default `repr` has an address in it."""
    definitions = _definitions(component)
    if not definitions or any("wraps" in decorator_names(each) for each in definitions):
        return
    if any(
        positional(e.token.owner)[:1] == [e.token] and callee_name(e.token.owner) == "update_wrapper"
        for e in component.held
    ):
        return
    analysis, flow = component.analysis, component.own_flow
    reads = list(attribute_reads(flow, *_OWN_NAMES))
    classes = [each for each in definitions if each.kind == "class_definition"]
    further = [*reads_in_other_words(analysis, flow, definitions), *reads_out_of_sight(analysis, flow, classes)]
    for class_node in classes:
        yield from ((read, True) for read in _metaclass_reads(analysis, class_node, 0))
    if classes and all(_is_only_a_base(analysis, each) for each in classes):
        # Each instance is an heir's, and has the heir's name.
        yield from ((read, True) for read in (*reads, *further) if not instance_behind(next(iter(read.children), read)))
        return
    yield from ((read, True) for read in dict.fromkeys([*reads, *further]))
    reading = {defined_name(method) for read in reads if (method := enclosing(read, "function_definition"))}
    for held, shown, is_repr in showings(flow) if classes else ():
        yield shown, not held.is_instance or _prints_its_class(analysis, flow, classes[0], is_repr, reading)


def module_reads(analysis: Analysis, definitions: list[Node], name: str, places: list[str]) -> Iterator[EditWarning]:
    """What can tell that these functions or classes move between the two `places`. `name` stands for them."""
    flow = flow_of(analysis, definitions)
    yield from stored_by_pickle(flow, name)
    reads = [*attribute_reads(flow, "__module__"), *attribute_reads(flow, "__module__", of_instances=True)]
    # Which folder is on the path is not always known.
    stems = [posixpath.splitext(each)[0].removesuffix("/__init__").split("/") for each in places]
    modules = ["__main__", *(".".join(parts[start:]) for parts in stems for start in range(len(parts)))]
    reads = [each for each in reads if not fails_its_test(each, modules)]
    if all(each.kind == "class_definition" for each in definitions):
        reads += [shown for held, shown, _ in showings(flow) if not held.is_instance]
    for read in (each for each in reads if not is_label(analysis, each)):
        yield hazard("reflected-name", read, f"`{read.preview}` can tell that `{name}` is in another module")


def _is_only_a_base(analysis: Analysis, class_node: Node) -> bool:
    """Whether it has heirs, and nothing can make an instance of the class itself."""
    if len(analysis.descendants([class_node])) == 1 or decorators(class_node):
        return False
    if analysis.spelling(["__subclasses__", "__init_subclass__"]) or any(metaclasses_of(analysis, class_node)):
        return False
    for use in (each for each in analysis.references_to(class_node) if each.role != "imported"):
        used = named_expression(use.token)
        used = used.owner if used.field == "value" and used.owner.kind == "subscript" else used
        is_asked = callee_name(used.owner) in ("isinstance", "issubclass")
        if not (used.owner.kind == "class_definition" or is_annotation(used) or is_asked):
            return False
    return True


def _printer(analysis: Analysis, class_node: Node, is_repr: bool) -> str | None:
    """The project's own method that makes an instance into text."""
    names = ("__repr__",) if is_repr else ("__str__", "__repr__")
    return next((name for name in names if analysis.values.members(class_node, name)), None)


def _prints_its_class(analysis: Analysis, flow: Flow, class_node: Node, is_repr: bool, reading: set[str]) -> bool:
    if own := _printer(analysis, class_node, is_repr):
        return own in reading
    if flow.is_enum:
        return is_repr or flow.bases.isdisjoint(_PRINT_THEIR_VALUE)
    if any(each.startswith("builtins.") and each.endswith(("Error", "Exception", "Warning")) for each in flow.bases):
        return is_repr
    return is_printed_by_field(analysis, class_node) and not analysis.meanings.is_kind_of(class_node, "TypedDict")


def _metaclass_reads(analysis: Analysis, class_node: Node, position: int) -> Iterator[Node]:
    """The uses of a metaclass's `name` or `namespace`, other than to make the class."""
    methods = (each for metaclass in metaclasses_of(analysis, class_node) for each in methods_of(metaclass))
    for method in (each for each in methods if defined_name(each) in _MAKE_CLASSES):
        for parameter in signature_of(method).positional[position : position + 1]:
            for use in Variable(method, parameter.name).reads:
                is_keyed = use.owner.kind == "subscript" and use.owner.children[2].kind == "string"
                if callee_name(use.owner) not in (*_MAKE_CLASSES, "type") and not is_keyed:
                    yield use


def _member_name_reads(component: Component) -> Iterator[tuple[Node, bool]]:
    analysis = component.analysis
    for member in component.members:
        declared = [each.node for each in scopes_of(member.source).lexical_declarations(member)]
        yield from ((read, True) for node in declared for read in _descriptor_reads(analysis, node))
        yield from ((read, True) for read in _hook_reads(component, member) if member.declarations)
        if declared:
            yield from ((read, True) for read in _metaclass_reads(analysis, member.scope, 2))
        assignments = [each for each in declared if each.kind == "assignment"]
        if assignments and component.flow.is_enum:
            yield from ((read, True) for read in _enum_reads(component, member.scope, assignments[0]))
        elif any(each.child("type") and b"repr=False" not in each.code for each in assignments):
            for held, shown, is_repr in showings(component.flow) if is_printed_by_field(analysis, member.scope) else ():
                if held.is_instance and not _printer(analysis, member.scope, is_repr):
                    yield shown, True


def _descriptor_reads(analysis: Analysis, declaration: Node) -> Iterator[Node]:
    """`__set_name__` tells a descriptor the name under which it is kept."""
    for method in descriptor_methods(analysis, declaration, "__set_name__"):
        for parameter in signature_of(method).positional[1:2]:
            yield from (use.owner for use in Variable(method, parameter.name).reads)


def _hook_reads(component: Component, member: Variable) -> Iterator[Node]:
    """`__setattr__` is told the name of each assignment, and `__getattr__` that of a member without a value."""
    nodes = [each.node for each in member.declarations]
    is_set = any(each.kind == "assignment" and each.children[0].kind == "attribute" for each in nodes)
    is_bare = all(each.kind == "assignment" and not each.child("right") for each in nodes)
    names = [*(["__setattr__"] if is_set or is_bare else []), *(["__getattr__"] if is_bare else [])]
    for hook in (Variable(each, name) for each in component.family(member.scope) for name in names):
        for node in (each.node for each in hook.declarations):
            if node.kind == "assignment" and node.code.endswith(b"item__"):
                yield node
        for method in hook.functions:
            uses = (use for each in signature_of(method).positional[:1] for use in Variable(method, each.name).reads)
            yield from (use.owner for use in uses if not _only_routes(use))


def _only_routes(name: Node) -> bool:
    """Whether a hook only tests the name, or sends it on to the same object or another."""
    owner = name.owner
    is_tested = owner.kind == "comparison_operator" or name.field == "object"
    is_sent = callee_name(owner) in (*ACCESSORS, "__setattr__", "__getattr__", "__getattribute__")
    return is_tested or is_sent or (owner.kind == "subscript" and b"__dict__" in owner.children[0].code)


def _enum_reads(component: Component, enum: Node, member: Node) -> Iterator[Node]:
    analysis, flow, value = component.analysis, component.flow, assigned_value(member)
    is_spelled = "enum.StrEnum" in flow.bases or analysis.values.members(enum, "_generate_next_value_")
    if value and value.descendants("call") and is_spelled:
        yield member
    if (
        value
        and value.kind not in ("tuple", "expression_list")
        and any(each.endswith("Choices") for each in flow.bases)
    ):
        # Django makes the label of the name.
        yield member
    for read in attribute_reads(flow, "name", "_name_", of_instances=True):
        if not _is_another_member(component, read.children[0]):
            yield read
    for held, shown, is_repr in showings(flow):
        is_named = not _printer(analysis, enum, is_repr) and _prints_its_class(analysis, flow, enum, is_repr, set())
        if held.is_instance and is_named and not _is_another_member(component, held.node):
            yield shown


def _is_another_member(component: Component, node: Node) -> bool:
    """`Mode.SLOW`, where `Mode.FAST` is renamed."""
    is_listed = node.kind == "attribute" and any(
        isinstance(each, ClassValue) and not each.instance for each in component.analysis.values.of(node.children[0])
    )
    return is_listed and node.children[-1].text != component.name
