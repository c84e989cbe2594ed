"""What each top-level statement of a module does, and the code that it leaves to be run by a later one."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pando.backend.languages.python.edit.modules import IMPORTS, libraries_of, loaded_for
from pando.backend.languages.python.effects.expressions import Effect, Effects, is_changer, is_scalar
from pando.backend.languages.python.effects.timing import body_of, is_main_guard, running, statements_of
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import External, variables_among
from pando.backend.languages.python.syntax.mentions import mention_at, mentions_of
from pando.backend.languages.python.syntax.nodes import (
    ASSIGNMENTS,
    FUNCTIONS,
    assigned_value,
    bound_by,
    callee_name,
    class_of,
)
from pando.backend.languages.python.syntax.scopes import Variable, declaration_named_by, scopes_of
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node, Source

_STATELESS = {"builtins", "typing", "typing_extensions", "collections", "functools", "dataclasses", "enum", "abc", "re"}


@dataclass
class StateAccess:
    """The state that code meets. Variables go by the ID of their first declaration."""

    # The variables that it reads or binds, other than functions and classes.
    values: set[int] = field(default_factory=set)
    binds: set[int] = field(default_factory=set)
    attributes: set[int] = field(default_factory=set)
    # The `values` and the `attributes` of classes that may hold an object, and whether it changes any object.
    objects: set[int] = field(default_factory=set)
    changes: bool = False
    # The names by which it calls what cannot be followed: empty for an iteration, or for a callee with no name.
    blind_calls: set[str] = field(default_factory=set)

    def absorb(self, other: "StateAccess") -> None:
        self.values |= other.values
        self.binds |= other.binds
        self.attributes |= other.attributes
        self.objects |= other.objects
        self.changes |= other.changes
        self.blind_calls |= other.blind_calls


@dataclass
class CodeEffects:
    """Code that `loads` modules and `libraries`, then `reads` globals. It only makes or names the `waiting` code."""

    loads: list[Source] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    reads: dict[Variable, Node] = field(default_factory=dict)
    state: StateAccess = field(default_factory=StateAccess)
    waiting: list[Node] = field(default_factory=list)
    # The libraries whose names it uses.
    asks: set[str] = field(default_factory=set)


@dataclass
class Step:
    statement: Node
    effect: Effect
    is_guarded: bool
    does: CodeEffects

    @cached_property
    def is_stateful(self) -> bool:
        return self.does.state != StateAccess()

    @property
    def matters(self) -> bool:
        return any((self.effect, self.does.loads, self.does.libraries, self.does.reads, self.does.state.binds))


class Steps:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._effects = Effects(analysis, typed=False)
        self._steps: dict[DocumentId, list[Step]] = {}
        self._effect_of: dict[Node, Effect] = {}
        self._alone_of: dict[Node, tuple[CodeEffects, list[Node]]] = {}

    def after_move(self, analysis: Analysis, changed: Collection[DocumentId]) -> "Steps":
        """Those of the program in which code has moved among the `changed` files, and every name means what it did.

        What is known of the other files still holds, unless it points into a changed one.
        """
        later = Steps(analysis)
        later._effect_of = {e: effect for e, effect in self._effect_of.items() if e.source.document_id not in changed}
        for body, (own, called) in self._alone_of.items():
            sources = (*own.loads, *(each.source for each in (body, *called, *own.waiting)))
            if not any(each.document_id in changed for each in (*sources, *(read.source for read in own.reads))):
                later._alone_of[body] = own, called
        return later

    def of(self, source: Source) -> list[Step]:
        if source.document_id not in self._steps:
            statements = [] if source.path.endswith(".pyi") else statements_of(source).values
            running_some = (each for each in statements if not _is_bare_function(each))
            steps = (Step(e, self.effect(e), is_main_guard(e), self._with_callees(e)) for e in running_some)
            self._steps[source.document_id] = [step for step in steps if step.matters]
        return self._steps[source.document_id]

    def effect(self, statement: Node) -> Effect:
        if statement not in self._effect_of:
            self._effect_of[statement] = self._find_effect(statement)
        return self._effect_of[statement]

    def _find_effect(self, statement: Node) -> Effect:
        """A library that is imported and never used is there for what it does."""
        is_passed_on = statement.source.path.endswith("__init__.py")
        for element in (
            statement.listed("elements") if statement.kind == "import_statement" and not is_passed_on else ()
        ):
            name = bound_by(element)
            if libraries_of(self._analysis, element) and len(mentions_of(name.source, name.text)) == 1:
                return Effect.CERTAIN
        return self._effects.of(statement)

    @memoized
    def when_run(self, waiting: Node) -> CodeEffects:
        """What waiting code does once it runs: a function, a method's name, a generator or the like of `a.append`."""
        code = waiting.owner if waiting.kind == "identifier" else waiting
        reading = self._with_callees(body_of(code) if code.kind in FUNCTIONS else code)
        reading.state.changes |= is_changer(waiting)
        return reading

    def run_by(self, code: Iterable[Node]) -> dict[Node, CodeEffects]:
        """This code and the bodies that it calls, however indirectly, each with what it does by itself."""
        found, bodies = dict[Node, CodeEffects](), list(code)
        for body in bodies:
            if body not in found:
                if body not in self._alone_of:
                    self._alone_of[body] = self._alone(body)
                found[body], called = self._alone_of[body]
                bodies += called
        return found

    def _with_callees(self, code: Node) -> CodeEffects:
        whole = CodeEffects()
        for own in self.run_by([code]).values():
            whole.loads += own.loads
            whole.libraries += own.libraries
            whole.reads |= own.reads
            whole.asks |= own.asks
            whole.state.absorb(own.state)
            whole.waiting += own.waiting
        return whole

    def _alone(self, body: Node) -> tuple[CodeEffects, list[Node]]:
        """What a statement or a function's body does by itself, and the bodies that it calls."""
        own, callees, effects = CodeEffects(), list[Node](), self._effects
        for node in running(body):
            if node.size == 1:
                if node.kind == "identifier":
                    self._name(own, node)
                continue
            own.state.changes = own.state.changes or effects.changes(node)
            if effects.is_blind(node):
                own.state.blind_calls.add(callee_name(node))
            if node.kind in IMPORTS:
                for element in node.listed("elements"):
                    own.loads += loaded_for(self._analysis, element)
                    own.libraries += libraries_of(self._analysis, element)
            elif node.kind == "call":
                callees += [*effects.callees(node.children[0]), *effects.callbacks(node)]
            elif node.kind == "decorator":
                callees += effects.decorating(node.children[-1])
            elif node.kind == "function_definition" and class_of(node):
                own.waiting.append(node.child("name") or node)
            elif node.kind in (*FUNCTIONS, "generator_expression") or (is_changer(node) and node.field != "function"):
                own.waiting.append(node)
        own.waiting += [each for each in callees if each.code.startswith(b"async") or each.descendants("yield")]
        defaults = [each.child("value") for function in callees for each in function.listed("parameters")]
        named = [each for each in defaults if each and each.kind in ("identifier", "attribute")]
        return own, list(dict.fromkeys([*map(body_of, callees), *named]))

    def _name(self, reading: CodeEffects, token: Node) -> None:
        analysis, mention, state = self._analysis, mention_at(token), reading.state
        is_stored = token.field == "attribute" and token.owner.field == "left" and token.owner.owner.kind in ASSIGNMENTS
        if is_stored and not scopes_of(token.source).receiver_class(token.owner.children[0]):
            state.binds.update(_values(variables_among(analysis.names.ends(analysis.values.targets(mention)))))
        if mention.role == "imported":
            targets = analysis.names.named_in_import(mention)
        elif declaration_named_by(token) or (token.field == "left" and token.owner.kind == "augmented_assignment"):
            bound = analysis.values.targets(mention) if mention.role == "name" else []
            variables = [each for each in variables_among(bound) if each.is_global or _is_of_class(each)]
            state.binds.update(_values(variables))
            if token.owner.kind == "augmented_assignment":
                state.objects.update(_objects(variables_among(analysis.names.ends(variables))))
            return
        else:
            targets = analysis.values.targets(mention) if mention.role in ("name", "attribute") else []
        variables = [each for each in variables_among(targets) if each.is_global and each.declarations]
        reading.reads |= dict.fromkeys(variables, token) if len(targets) == 1 else {}
        if mention.role != "imported":
            outside = (each.name for each in analysis.names.ends(targets) if isinstance(each, External))
            reading.asks |= {each.partition(".")[0] for each in outside} - _STATELESS
            ends = variables_among(analysis.names.ends(variables))
            attributes = list(filter(_is_of_class, variables_among(targets)))
            state.values.update(_values(ends))
            state.attributes.update(_values(attributes))
            state.objects.update(_objects([*ends, *attributes]))
            if not _is_called(token):
                reading.waiting += self._effects.callees(token.owner if token.field == "attribute" else token)
            classes = (e.node for one in ends for e in one.declarations if e.node.kind == "class_definition")
            reading.waiting += [each for one in classes for each in self._methods(one)]

    def _methods(self, class_node: Node) -> Iterator[Node]:
        """The name of each."""
        for each in self._analysis.values.lineage(class_node).classes:
            methods = (one for one in each.descendants("function_definition") if class_of(one) == each)
            yield from filter(None, (one.child("name") for one in methods))


def _is_bare_function(statement: Node) -> bool:
    """Whether it is a `def` that evaluates no name: in a decorator, a default or an annotation."""
    if statement.kind != "function_definition":
        return False
    return all(declaration_named_by(each) for each in running(statement) if each.kind == "identifier")


def _is_called(token: Node) -> bool:
    callee = token.owner if token.field == "attribute" else token
    return callee.field == "function" or callee.owner.kind == "decorator"


def _values(variables: Iterable[Variable]) -> Iterator[int]:
    return (
        first.node.id
        for each in variables
        for first in each.declarations[:1]
        if first.kind == "variable" or _is_of_class(each)
    )


def _objects(variables: Iterable[Variable]) -> Iterator[int]:
    return _values(e for e in variables if not all(is_scalar(assigned_value(d.node) or d.node) for d in e.declarations))


def _is_of_class(variable: Variable) -> bool:
    """Whether a class's own body gives it a value, which all instances then share."""
    declarations = scopes_of(variable.source).lexical_declarations(variable) if variable.is_member else []
    return any((value := assigned_value(each.node)) and value.kind not in FUNCTIONS for each in declarations)
