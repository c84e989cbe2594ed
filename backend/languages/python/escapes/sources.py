"""Where the flow of a class, a function or a module begins."""

from collections.abc import Iterable, Iterator

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue
from pando.backend.languages.python.semantics.values import takes_its_class
from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    assigned_value,
    class_of,
    decorators,
    enclosing,
    keyword,
    last_name,
    named_expression,
    parameter_name,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.languages.python.syntax.signatures import receiver_of, signature_of
from pando.backend.languages.treesitter.description import words
from pando.backend.model.syntax import Node

# In an annotation, these put no container around their argument.
_NO_CONTAINERS = words(
    "Optional Union Annotated Final ClassVar Required NotRequired ReadOnly Unpack InitVar Mapped Awaitable Coroutine "
    "ContextManager AbstractContextManager type Type"
)
_NO_VALUES = words("Callable TypeGuard TypeIs")


def flow_of(analysis: Analysis, definitions: Iterable[Node]) -> Flow:
    """Of these functions, or of these classes and their instances. A class's heirs are not included."""
    definitions = list(definitions)
    classes = [each for each in definitions if each.kind == "class_definition"]
    flow = Flow(analysis, classes)
    for definition in definitions:
        for use in analysis.references_to(definition):
            if annotation := enclosing(use.token, "type"):
                _annotated(flow, use.token, annotation)
            elif use.role in ("name", "attribute") and not (use.in_string or analysis.meanings.declared(use)):
                flow.add(Held(named_expression(use.token)))
        for decorator in decorators(definition):
            functions = decorating(analysis, decorator)
            for function in functions:
                flow.give(function, Held(decorator))
            if not functions:
                flow.handed.append((Held(definition), decorator))
    for holder in dict.fromkeys(each for one in classes for each in analysis.values.lineage(one).classes):
        for method in methods_of(holder):
            _receive(flow, method, is_instance=not takes_its_class(method))
    for metaclass in dict.fromkeys(each for one in classes for each in metaclasses_of(analysis, one)):
        for method in (each for each in methods_of(metaclass) if not takes_its_class(each)):
            _receive(flow, method, is_instance=False)
    for holder in classes:
        for hook in ("__get__", "__set__"):
            for parameter in descriptor_parameters(analysis, holder, hook, 0):
                flow.store(parameter, Held(holder, True))
    for call in (each for one in classes for each in subclass_listings(analysis, one)):
        flow.add(Held(call, depth=1))
    return flow.run()


def flow_from(analysis: Analysis, expressions: Iterable[Node]) -> Flow:
    flow = Flow(analysis)
    for expression in expressions:
        flow.add(Held(expression))
    return flow.run()


def decorating(analysis: Analysis, decorator: Node) -> list[Node]:
    """The project's functions that get what is decorated. For a factory, those that it makes."""
    if decorator.kind != "call":
        return analysis.meanings.callees(decorator)
    made = [each for each in analysis.values.of(decorator) if isinstance(each, ClassValue)]
    if made:
        return [each for one in analysis.values.special_methods(decorator, ()) for each in one.functions]
    factories = analysis.meanings.callees(decorator.children[0])
    inner = [(factory, each) for factory in factories for each in factory.descendants(*FUNCTIONS)[1:]]
    return [each for factory, each in inner if scopes_of(each.source).scope_at(each) == factory]


def descriptor_methods(analysis: Analysis, declaration: Node, name: str) -> Iterator[Node]:
    """That method of each descriptor that a member may be: made on the spot, or by a function."""
    makers = list(filter(None, (*decorators(declaration), assigned_value(declaration))))
    for maker in makers:
        callee = maker.child("function") or maker
        callee = callee.children[0] if callee.kind == "subscript" else callee
        classes = [each.node for each in analysis.values.of(callee) if isinstance(each, ClassValue)]
        yield from (each for one in classes for found in analysis.values.members(one, name) for each in found.functions)
        for factory in analysis.meanings.callees(callee) if not classes else ():
            returned = (each.children[-1] for each in factory.descendants("return_statement"))
            makers += [each for each in returned if each not in makers]


def descriptor_parameters(analysis: Analysis, class_node: Node, name: str, position: int) -> Iterator[Variable]:
    """The parameter at this position, of that method of each of a class's descriptors."""
    holders = analysis.values.lineage(class_node).classes if analysis.spelling([f"def {name}"]) else ()
    for member in (each for holder in holders for each in holder.listed("members")):
        for method in descriptor_methods(analysis, member if member.kind in FUNCTIONS else member.children[0], name):
            yield from (Variable(method, each.name) for each in signature_of(method).positional[position:][:1])


def methods_of(class_node: Node) -> list[Node]:
    return [each for each in class_node.descendants("function_definition") if class_of(each) == class_node]


def metaclasses_of(analysis: Analysis, class_node: Node) -> Iterator[Node]:
    """Those of the project, with their bases."""
    values = analysis.values
    for named in filter(None, (keyword(each, "metaclass") for each in values.lineage(class_node).classes)):
        for value in values.of(named):
            yield from values.lineage(value.node).classes if isinstance(value, ClassValue) else ()


def subclass_listings(analysis: Analysis, class_node: Node) -> Iterator[Node]:
    """The calls of `__subclasses__` that may give this class."""
    lineage = analysis.values.lineage(class_node)
    bases = [ClassValue(each) for each in lineage.classes[1:]]
    for mention in analysis.mentions("__subclasses__") if positional(class_node) else ():
        if mention.receiver and not mention.in_string:
            asked = analysis.values.of(mention.receiver)
            is_base = any(each in lineage.externals or each in bases for each in asked)
            if is_base or (not asked and len(lineage.classes) > 1):
                yield mention.token.owner.owner


def _receive(flow: Flow, method: Node, *, is_instance: bool) -> None:
    for name in filter(None, map(parameter_name, receiver_of(method))):
        flow.bind(name, Held(name, is_instance))


def _annotated(flow: Flow, token: Node, annotation: Node) -> None:
    """What is declared to be of the class, or a container of such."""
    while outer := enclosing(annotation, "type"):
        annotation = outer
    around = [each for each in token.ancestors() if annotation.contains(each)]
    generics = [last_name(each.children[0]) for each in around if each.kind in ("generic_type", "subscript")]
    names = [each.text for each in generics if each and each != token]
    if not _NO_VALUES.isdisjoint(names):
        return
    depth = sum(each not in _NO_CONTAINERS for each in names)
    held, owner = Held(annotation, not {"type", "Type"} & set(names), depth), annotation.owner
    if owner.kind == "function_definition":
        flow.give_back(owner, held)
    elif owner.kind == "assignment":
        flow.bind(owner.children[0], held)
        holder = owner.owner.owner
        if holder.kind == "class_definition":
            flow.records.append(holder)
    elif owner.role == "parameter" and (name := parameter_name(owner)):
        flow.bind(name, held)
        flow.handed += [(held, each) for each in decorators(owner.owner)]
