"""The functions that must keep one signature between them, and every place that may call them."""

from collections import defaultdict
from dataclasses import dataclass

from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.escapes.sources import flow_of
from pando.backend.languages.python.escapes.unseen import class_sources
from pando.backend.languages.python.frameworks.found_by_name import found_by_name
from pando.backend.languages.python.parameters.constructors import (
    classes_made_by,
    made_from_outside,
    may_be_called,
    unnamed_classes,
)
from pando.backend.languages.python.parameters.forwarded_arguments import forwarding_calls, passes_arguments_on
from pando.backend.languages.python.rename.library_uses import library_uses
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.name_conflicts import outside_ties
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import CONSTRUCTORS, is_called_by_python
from pando.backend.languages.python.semantics.targets import ClassValue, variables_among
from pando.backend.languages.python.syntax.mentions import Mention, listing_name
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    decorator_names,
    decorators,
    defined_name,
    function_of,
    is_annotation,
    is_only_looked_at,
    named_expression,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of, variable_given
from pando.backend.languages.python.syntax.signatures import receiver_of
from pando.backend.languages.python.syntax.test_names import is_collected
from pando.backend.languages.python.uncertainty import unseen_uses
from pando.backend.languages.treesitter.description import words
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

# They pass the arguments on as they come.
_TRANSPARENT = words(
    "staticmethod classmethod abstractmethod overload override final cache lru_cache contextmanager "
    "asynccontextmanager deprecated no_type_check"
)
_KEEP_CLASSES = words("dataclass final total_ordering runtime_checkable define frozen deprecated")
_HOLDS_TYPES = ("type", "except_clause", "class_pattern", "delete_statement", "global_statement", "nonlocal_statement")
_INERT_ATTRIBUTES = ("__name__", "__qualname__", "__doc__", "__module__", "cache_clear", "cache_info")


@dataclass(frozen=True)
class Invocation:
    """`skipped` leading arguments are not the function's own: a receiver, or what `partial` wraps."""

    call: Node
    function: Node
    skipped: int = 0
    is_open: bool = False


class Family:
    """`escapes` are the places from which it may be called with arguments that cannot be seen, each with a reason."""

    def __init__(self, analysis: Analysis, variable: Variable, name: str) -> None:
        self._analysis = analysis
        self.functions: list[Node] = []
        self.invocations: dict[Node, Invocation] = {}
        self.escapes: dict[Node, str] = {}
        self.findings: list[EditWarning] = []
        self._followed: set[Variable] = set()
        self._served: list[Node] = []
        if variable.is_member and name in CONSTRUCTORS:
            self._constructor(variable)
        else:
            self._callable(variable, name)
        for function in self.functions:
            self._inspect(function)

    def _callable(self, variable: Variable, name: str) -> None:
        analysis, component = self._analysis, Component(self._analysis, variable, name)
        self._declare(component.variables)
        self.findings += [*outside_ties(component), *unseen_uses(component), *library_uses(component)]
        aliased = [] if component.is_local else analysis.references(component.variables, name)
        for mention in dict.fromkeys([*component.held, *aliased]):
            if not analysis.meanings.declared(mention):
                ends = variables_among(analysis.names.ends(analysis.meanings.of(mention)))
                own = [function for end in ends for function in end.functions]
                function = next(iter(reversed(own or self.functions[:1])))
                self._use(mention, function, self._receivers_passed(mention, function))

    def _declare(self, variables: list[Variable]) -> None:
        for declaration in (each for variable in variables for each in variable.declarations):
            if function := function_of(declaration.node):
                if function not in self.functions:
                    self.functions.append(function)
            elif declaration.kind != "alias":
                self.escapes[declaration.node] = "may be another function under the same name"

    def _constructor(self, variable: Variable) -> None:
        analysis = self._analysis
        self._followed.add(variable)
        heirs = analysis.descendants([variable.scope])
        served = [each for each in heirs if self._constructor_of(each, variable.name) == variable]
        variables = {found for each in served for name in CONSTRUCTORS if (found := self._constructor_of(each, name))}
        own = variable.declarations[-1].node
        self._declare([variable])
        stubs = Component(analysis, variable, variable.name).alternatives(own)
        self.functions += [e for e in stubs if e.source.path.endswith(".pyi") and e not in self.functions]
        for other in variables - self._followed:
            self._constructor(other)
        for mention in analysis.references([variable], variable.name):
            if not analysis.meanings.declared(mention):
                self._use(mention, own, self._receivers_passed(mention, own))
                self._forwarded(named_expression(mention.token).owner, variable.name)
        for class_node in served:
            if named := analysis.variable_of(class_node):
                for mention in analysis.references_to(class_node):
                    self._use(mention, own, 0, of_class=True)
                component = Component(analysis, named, named.declarations[0].name)
                self.findings += [*unseen_uses(component), *found_by_name(analysis, named)]
            self.escapes |= dict(made_from_outside(analysis, class_node, own))
            self._decorated_class(class_node)
        self._served += served
        flow = flow_of(analysis, served)
        for expression in unnamed_classes(flow):
            self._follow(expression, own, 0, of_class=True, is_named=False)
        for held in (each for one in served for each in class_sources(analysis, flow, one)):
            if may_be_called(analysis, held):
                self.escapes[held.node] = "may give this class, which is then called"
        for mention in (each for each in analysis.mentions(variable.name) if each.token.owner.field == "function"):
            if mention.receiver and flow.reaches(mention.receiver) and analysis.values.type_of(mention.receiver).vague:
                self.escapes[mention.token.owner] = "may be this constructor"
        self._cooperative_calls(variable, heirs)

    def _cooperative_calls(self, variable: Variable, heirs: list[Node]) -> None:
        """Under multiple inheritance, a `super()` can lead here for one heir and elsewhere for another."""
        values, reached = self._analysis.values, defaultdict[Node, set[bool]](set)
        for classes in (values.lineage(each).classes for each in heirs):
            for index, holder in enumerate(classes):
                later = [
                    found for each in classes[index + 1 :] if (found := Variable(each, variable.name)).declarations
                ]
                own = values.members(holder, variable.name, past=True)
                reached[holder] |= {later[:1] == [variable], own[:1] == [variable]}
        for holder in (each for each, outcomes in reached.items() if len(outcomes) > 1):
            for call in holder.descendants("call"):
                if callee_name(call) == variable.name and call.code.startswith(b"super("):
                    self.escapes[call] = "reaches this constructor for some classes only"

    def _constructor_of(self, class_node: Node, name: str) -> Variable | None:
        for each in self._analysis.values.lineage(class_node).classes:
            if Variable(each, name).declarations:
                return Variable(each, name)
            if name == "__init__" and {"dataclass", "define"} & set(decorator_names(each)):
                return None
        return None

    def _forwarded(self, call: Node, name: str) -> None:
        """A constructor that hands all its arguments to this one is called as this one is."""
        method = scopes_of(call.source).scope_at(call)
        variable = self._analysis.variable_of(method) if call in forwarding_calls(method) else None
        if variable and variable.is_member and variable.name == name and variable not in self._followed:
            self._constructor(variable)

    def _decorated_class(self, class_node: Node) -> None:
        for decorator, called in zip(decorators(class_node), decorator_names(class_node), strict=True):
            if called not in _KEEP_CLASSES and not passes_arguments_on(self._analysis, decorator):
                self.escapes[decorator.owner] = "is given the class, and may make one"

    def _unnamed_call(self, call: Node, invocation: Invocation) -> None:
        """`cls(…)` and `type(self)(…)` make an instance of any heir."""
        classes = classes_made_by(self._analysis, call.children[0] if not invocation.is_open else positional(call)[0])
        heirs = self._analysis.descendants(classes or ())
        made = [self._constructor_of(each, "__init__") for each in heirs if each not in self._served]
        if classes and not any(each in self._served for each in heirs):
            return
        if classes and all(each is None or each in self._followed for each in made):
            self.invocations.setdefault(call, invocation)
        else:
            self.escapes[call] = "may make this class, or one with another constructor"

    def _receivers_passed(self, mention: Mention, function: Node) -> int:
        if not receiver_of(function) or "classmethod" in decorator_names(function):
            return 0
        if mention.role == "name" or mention.spelling == "__new__":
            return 1
        receivers = self._analysis.values.receivers(mention)
        return int(any(isinstance(each, ClassValue) and not each.instance for each in receivers))

    def _use(
        self, mention: Mention, function: Node, skipped: int, *, of_class: bool = False, is_named: bool = True
    ) -> None:
        if mention.role in ("imported", "module") or self._analysis.meanings.declared(mention):
            return
        if mention.in_string:
            if mention.role == "attribute" and not listing_name(mention.token) and _is_looked_up(mention.token):
                self.escapes[mention.token.owner] = "reaches it by a string"
            return
        self._follow(named_expression(mention.token), function, skipped, of_class=of_class, is_named=is_named)

    def _follow(self, used: Node, function: Node, skipped: int, *, of_class: bool, is_named: bool) -> None:
        """Unless it `is_named`, the expression may be another class too."""
        while of_class and used.field == "value" and used.owner.kind == "subscript":
            used = used.owner
        owner, invocation = used.owner, None
        if used.field == "function":
            invocation = Invocation(owner, function, skipped)
        elif callee_name(owner) in ("partial", "partialmethod") and positional(owner)[0] == used:
            wrapped = 1 + skipped if callee_name(owner) == "partial" else 1
            invocation = Invocation(owner, function, wrapped, is_open=True)
        elif alias := _constant_for(used):
            if alias not in self._followed:
                self._followed.add(alias)
                for each in self._analysis.references([alias], alias.name):
                    self._use(each, function, skipped, of_class=of_class, is_named=is_named)
        elif not _is_only_looked_at(used, of_class):
            self._escape(used, is_named)
        if invocation and is_named:
            self.invocations.setdefault(owner, invocation)
        elif invocation:
            self._unnamed_call(owner, invocation)

    def _escape(self, used: Node, is_named: bool) -> None:
        """`cls` and `type(x)` are mostly passed on to be asked something, so they count only if they may be called."""
        if is_named or may_be_called(self._analysis, Held(used, depth=int(callee_name(used) == "__subclasses__"))):
            self.escapes[used] = "is used as a value"

    def _inspect(self, function: Node) -> None:
        if is_called_by_python(function):
            self.escapes[function] = "is called by Python itself"
        elif is_collected(function, defined_name(function)):
            self.escapes[function] = "is called by the test runner"
        for decorator, called in zip(decorators(function), decorator_names(function), strict=True):
            if called not in _TRANSPARENT and not passes_arguments_on(self._analysis, decorator):
                self.escapes[decorator.owner] = "may call it with other arguments"


def _is_looked_up(string: Node) -> bool:
    return (string.role == "argument" and callee_name(string.owner) not in ("hasattr", "cast")) or b":" in string.code


def _constant_for(used: Node) -> Variable | None:
    """The variable, other than a member, that is given this value and never another."""
    variable = variable_given(used)
    is_constant = variable and not variable.is_member and len(variable.declarations) == 1
    return variable if is_constant and used.owner.owner.kind == "expression_statement" else None


def _is_only_looked_at(used: Node, of_class: bool) -> bool:
    if used.field == "object":
        attribute = used.owner.children[-1].text
        return attribute != "__call__" if of_class else attribute in _INERT_ATTRIBUTES
    while used.owner.kind in ("tuple", "binary_operator", "as_pattern", "dotted_name") or used.field == "subscript":
        if used.field == "subscript":
            # A key that is stored can be taken out again, and `Annotated` hands a function to whoever reads it.
            return used.owner.field != "left" and (of_class or not used.owner.children[0].code.endswith(b"Annotated"))
        used = used.owner
    used = used.owner if used.owner.kind == "keyword_argument" else used
    if used.owner.kind in ("comparison_operator", "class_definition") or is_only_looked_at(used):
        return used.kind != "keyword_argument" or used.owner.kind == "call"
    if is_annotation(used):
        return of_class and used.role != "argument"
    return used.kind == "type" or used.owner.kind in _HOLDS_TYPES
