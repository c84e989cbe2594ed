"""Whether running code can be told from not running it. Operators and conversions are taken to do nothing."""

import re
from collections.abc import Callable
from enum import IntEnum

from pando.backend.languages.python.effects.timing import body_of, running
from pando.backend.languages.python.escapes.sources import subclass_listings
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue, External, Target, variables_among
from pando.backend.languages.python.syntax.mentions import mention_at
from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    assigned_value,
    callee_name,
    class_of,
    decorator_names,
    decorators,
    defined_name,
    is_assignment_target,
    keyword,
    last_name,
    positional,
    unwrapped,
)
from pando.backend.languages.python.syntax.scopes import (
    declaration_named_by,
    scopes_of,
    variable_at,
    variable_declared_by,
)
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

_INERT = re.compile(
    r"builtins\.(?:len|str|repr|int|float|complex|bool|bytes|abs|round|ord|chr|hex|range|slice|object|type|id|hash"
    r"|isinstance|issubclass|callable|hasattr|getattr|format|super|property|staticmethod|classmethod|\w+Error|Exception)"
    r"|(?:typing|typing_extensions|abc|enum|dataclasses|functools|math|decimal|fractions|collections)\.[\w.]+"
    r"|re\.(?:compile|escape)|logging\.getLogger|contextlib\.(?:async)?contextmanager|pathlib\.\w*Path|struct\.Struct"
    r"|os\.path\.(?:join|dirname|basename|splitext)|threading\.(?:R?Lock|local)|datetime\.(?:timedelta|date)"
    r"|operator\.(?:\w+getter|methodcaller)"
    r"|contextvars\.ContextVar|weakref\.Weak\w+|sys\.platform\.startswith|pytest\.(?:fixture|param|mark\.\w+)"
)
# They do nothing but use up what they are given, which matters if that is an iterator.
_CONSUMERS = re.compile(
    r"builtins\.(?:list|tuple|set|frozenset|dict|sorted|sum|min|max|any|all|bytearray)"
    r"|collections\.(?:deque|Counter|OrderedDict)|functools\.reduce|math\.(?:fsum|prod)"
)
_LOUD = ("builtins.print", "builtins.input", "builtins.next", "builtins.exec", "builtins.setattr", "builtins.open")
_CHANGERS = (
    *("append", "appendleft", "extend", "extendleft", "insert", "add", "update", "setdefault", "sort", "reverse"),
    *("pop", "popleft", "popitem", "remove", "discard", "clear", "rotate", "__setitem__", "__delitem__", "__setattr__"),
)
_SCALARS = ("integer", "float", "string", "concatenated_string", "true", "false", "none", "comparison_operator")
_MAKE_SCALARS = ("len", "str", "int", "float", "bool", "repr")
_DISPLAYS = ("list", "tuple", "set", "dictionary", "string", "list_comprehension", "set_comprehension")
_SORTERS = ("sorted", "min", "max", "sort")
_RESUMERS = ("for_in_clause", "for_statement", "list_splat", "with_statement", "await")
_PLAIN_BASES = re.compile(r"builtins\.object|abc\.ABC|typing\.\w+")
_ACCESSORS = ("setter", "getter", "deleter")


class Effect(IntEnum):
    NONE = 0
    UNKNOWN = 1
    CERTAIN = 2


def is_constant(expression: Node) -> bool:
    """Whether its value is the same whenever it is worked out."""
    return not any(each.kind in ("identifier", "yield") for each in running(expression))


def is_scalar(expression: Node) -> bool:
    """Whether its value cannot be changed in place."""
    node = unwrapped(expression)
    if node.kind in ("binary_operator", "unary_operator"):
        operands = [each for each in node.children if each.field != "operator"]
        return (all if node.children[1].code == b"*" else any)(map(is_scalar, operands))
    return node.kind in _SCALARS or callee_name(node) in _MAKE_SCALARS


def is_changer(node: Node) -> bool:
    """Whether it names a method that changes a built-in collection."""
    return node.kind == "attribute" and node.children[-1].text in _CHANGERS


def _inner_functions(function: Node) -> list[Node]:
    return [each for each in running(body_of(function)) if each.kind in FUNCTIONS]


def _lineages(analysis: Analysis) -> list[set[Node]]:
    """Each class of the program with its bases."""
    classes = (each for source in analysis.spelling(["class "]) for each in source.root.descendants("class_definition"))
    return [set(analysis.values.lineage(each).classes) for each in classes]


class Effects:
    """Without `typed`, ty is asked nothing: a method or a property of an object that is not plain is not followed."""

    def __init__(self, analysis: Analysis, *, typed: bool = True) -> None:
        self._analysis = analysis
        self._typed = typed
        self._functions: dict[tuple[Node, bool], Effect] = {}
        # The method being read, if a constructor called it on the object that it is making.
        self._helper: Node | None = None

    def of(self, code: Node, excused: Callable[[Node], bool] | None = None) -> Effect:
        """An `excused` node does not count, though its parts do."""
        found = Effect.NONE
        for node in running(code):
            if node.size > 1 and not (excused and excused(node)):
                found = max(found, self._own(node))
                if found is Effect.CERTAIN:
                    break
        return found

    def changes(self, node: Node) -> bool:
        """Whether this node, its parts and the project's functions aside, may change an existing object."""
        if node.kind == "augmented_assignment" and node.children[0].kind == "identifier":
            return not (is_scalar(node.children[-1]) or self._is_fresh(node.children[0]))
        if node.kind == "call" and (callee_name(node) == "print" or self.callees(node.children[0])):
            return False
        kinds = ("call", "assignment", "augmented_assignment", "delete_statement")
        return node.kind in kinds and self._own(node) is Effect.CERTAIN

    def is_blind(self, node: Node) -> bool:
        """Whether this node, its parts aside, may run project code that cannot be told from its names."""
        if node.kind == "call":
            callee = node.children[0]
            if is_changer(callee) or callee_name(node) == "print" or self.callees(callee):
                return False
            return node.owner.kind != "decorator" and self._own(node) > Effect.NONE
        return node.kind in _RESUMERS and self._own(node) > Effect.NONE

    @memoized
    def ends(self, expression: Node) -> list[Target]:
        analysis, token = self._analysis, last_name(expression)
        plain = analysis.names.ends(analysis.values.targets(mention_at(token))) if token else []
        return plain or (analysis.meanings.ends(expression) if self._typed else [])

    @memoized
    def callees(self, callee: Node) -> list[Node]:
        """The project's functions that a call runs, with those that their decorators may have put in their place."""
        functions = self._declared(callee)
        wrapping = [each for function in functions for one in decorators(function) for each in self.decorating(one)]
        return functions + [each for one in wrapping for each in _inner_functions(one)]

    def callbacks(self, call: Node) -> list[Node]:
        """The project's functions that `sorted`, `reduce` or the like is given to run at once."""
        name = callee_name(call)
        given = positional(call)[:1] if name == "reduce" else [keyword(call, "key")] if name in _SORTERS else []
        values = [unwrapped(each) for each in given if each]
        return [each for one in values for each in ([one] if one.kind == "lambda" else self.callees(one))]

    def decorating(self, expression: Node) -> list[Node]:
        """The functions that take what is decorated. For a factory, they are those that it makes."""
        if expression.kind != "call":
            return self._declared(expression)
        return [each for one in self._declared(expression.children[0]) for each in _inner_functions(one)]

    def _declared(self, callee: Node) -> list[Node]:
        special = self._analysis.values.special_methods(callee, ("__new__", "__init__", "__post_init__"))
        return [function for each in (*variables_among(self.ends(callee)), *special) for function in each.functions]

    def of_function(self, function: Node, *, on_new_object: bool = False) -> Effect:
        key = (function, on_new_object)
        if key not in self._functions:
            self._functions[key] = Effect.NONE
            body = body_of(function)
            shares = any(each.kind in ("global_statement", "nonlocal_statement") for each in running(body))
            outer, self._helper = self._helper, function if on_new_object else None
            self._functions[key] = Effect.CERTAIN if shares else self.of(body)
            self._helper = outer
        return self._functions[key]

    def _own(self, node: Node) -> Effect:
        match node.kind:
            case "call":
                return max([self._call(node.children[0], node), *map(self.of_function, self.callbacks(node))])
            case "decorator":
                return self._decorator(node.children[-1])
            case "class_definition":
                return self._subclassing(node)
            case "attribute":
                return self._property(node)
            case "assignment" | "augmented_assignment":
                return self._store(node)
            case "for_in_clause" | "for_statement" | "list_splat":
                return self._iteration(node.child("right") or node.children[-1])
            case "await" | "yield" | "named_expression" | "raise_statement" | "assert_statement" | "with_statement":
                return Effect.UNKNOWN
            case "delete_statement":
                return Effect.CERTAIN if node.descendants("attribute", "subscript") else Effect.NONE
        return Effect.NONE

    def _call(self, callee: Node, call: Node | None) -> Effect:
        ends = self.ends(callee)
        if names := [each.name for each in ends if isinstance(each, External) and each.is_importable]:
            if all(map(_CONSUMERS.fullmatch, names)):
                return max(map(self._iteration, positional(call) if call else ()), default=Effect.NONE)
            if all(map(_INERT.fullmatch, names)):
                return Effect.NONE
            if any(each in _LOUD for each in names):
                return Effect.CERTAIN
        receiver = callee.children[0] if callee.kind == "attribute" else None
        if functions := self.callees(callee):
            if receiver and (holder := self._class_being_made(receiver)) and not any(map(decorators, functions)):
                methods = self._methods_named(callee.children[-1].text, holder)
                plain = [each for each in methods if not decorators(each)]
                effects = [self.of_function(each, on_new_object=each in plain) for each in (*functions, *methods)]
                return max(Effect.UNKNOWN, *effects)
            found = max(map(self.of_function, functions))
            # An override may run in its place.
            return max(found, Effect.UNKNOWN) if any(each.is_member for each in variables_among(ends)) else found
        if any(isinstance(each, ClassValue) and not each.instance for each in self._analysis.values.of(callee)):
            return Effect.NONE
        if receiver and (receiver.kind == "string" or self._is_fresh(receiver)):
            return Effect.NONE
        if receiver and is_changer(callee) and self._is_new_collection(receiver):
            return Effect.NONE
        is_for_effect = call and (call.owner.kind == "expression_statement" or callee_name(call) in _CHANGERS)
        return Effect.CERTAIN if is_for_effect else Effect.UNKNOWN

    def _decorator(self, expression: Node) -> Effect:
        if (name := last_name(expression)) and name.text in _ACCESSORS:
            return Effect.NONE
        callee = expression.children[0] if expression.kind == "call" else expression
        found = max([self._call(callee, None), *map(self.of_function, self.decorating(expression))])
        is_registered = callee.kind == "attribute" and variables_among(self.ends(callee.children[0]))
        return Effect.CERTAIN if found and is_registered else found

    def _subclassing(self, class_node: Node) -> Effect:
        values = self._analysis.values
        if any(subclass_listings(self._analysis, class_node)):
            return Effect.CERTAIN
        hooks = values.members(class_node, "__init_subclass__", past=True)
        functions = [each.node for hook in hooks for each in hook.declarations if each.kind == "method"]
        for metaclass in filter(None, (keyword(each, "metaclass") for each in values.lineage(class_node).classes)):
            functions += self.callees(metaclass)
        return max(map(self.of_function, functions), default=Effect.NONE)

    def _property(self, attribute: Node) -> Effect:
        methods = [e.node for one in variables_among(self.ends(attribute)) for e in one.declarations]
        getters = [each for each in methods if {"property", "cached_property"} & set(decorator_names(each))]
        return max(map(self.of_function, getters), default=Effect.NONE)

    def _store(self, assignment: Node) -> Effect:
        left = assignment.children[0]
        if assignment.kind == "augmented_assignment" and left.kind == "identifier":
            return self._in_place(left, unwrapped(assignment.children[-1]))
        holders = [each.children[0] for each in left.descendants("attribute", "subscript")]
        is_own = all(map(self._is_fresh, holders)) or (assignment.kind == "assignment" and self._is_of_new_object(left))
        return Effect.NONE if is_own else Effect.CERTAIN

    def _in_place(self, name: Node, operand: Node) -> Effect:
        """`+=` and its like change a list, set or dictionary for everyone who holds it."""
        is_collection = operand.kind in (*_DISPLAYS, "dictionary_comprehension") and not is_scalar(operand)
        variable = variable_at(name) if is_collection else None
        values = [assigned_value(each.node) or each.node for each in variable.declarations] if variable else []
        is_own = all(each.kind in _DISPLAYS or callee_name(each) in ("list", "set", "dict") for each in values)
        return Effect.NONE if is_own else Effect.CERTAIN

    def _iteration(self, iterable: Node) -> Effect:
        node = unwrapped(iterable)
        held = [assigned_value(e.node) for one in variables_among(self.ends(node)) for e in one.declarations]
        is_plain = all(each and (each.kind in _DISPLAYS or callee_name(each) == "range") for each in held or [node])
        return Effect.NONE if is_plain else Effect.UNKNOWN

    def _class_being_made(self, receiver: Node) -> Node | None:
        """If this is the `self` of a constructor, or of a method that one calls."""
        holder, variable = scopes_of(receiver.source).receiver_class(receiver), variable_at(receiver)
        return holder if variable and (variable.scope == self._helper or self._is_fresh(receiver)) else None

    def _namesakes(self, name: str) -> list[Declaration]:
        """The members of this name, of any class."""
        mentions = (each for each in self._analysis.spelled(name) if not each.in_string)
        found = filter(None, (declaration_named_by(each.token) for each in mentions))
        return [each for each in found if (variable := variable_declared_by(each)) and variable.is_member]

    def _methods_named(self, name: str, class_node: Node) -> list[Node]:
        """All that an instance of the class may run under this name: those of its heirs and their mixins too."""
        methods = (each.node for each in self._namesakes(name) if each.kind == "method")
        return [each for each in methods if (holder := class_of(each)) and self._may_share(holder, class_node)]

    def _may_share(self, one: Node, other: Node) -> bool:
        """Whether an object may be of both classes."""
        return any(one in lineage and other in lineage for lineage in self._analysis.derived(_lineages))

    def _is_of_new_object(self, target: Node) -> bool:
        """`self.name` or `self.name[key]`, where storing there runs no code and changes nothing older."""
        if target.kind == "subscript":
            return self._is_new_collection(target.children[0])
        holder = self._class_being_made(target.children[0]) if target.kind == "attribute" else None
        if holder is None or self._methods_named("__setattr__", holder):
            return False
        lineage = self._analysis.values.lineage(holder)
        if lineage.unknown or not all(_PLAIN_BASES.fullmatch(each.name) for each in lineage.externals):
            return False
        # What a class's body puts there may be a property, a descriptor, or a collection that all instances share.
        in_bodies = (
            e.node for e in self._namesakes(target.children[-1].text) if e.node.children[0].kind != "attribute"
        )
        given = (each for each in in_bodies if each.kind != "assignment" or each.child("right"))
        return not any(self._may_share(scopes_of(each.source).scope_at(each), holder) for each in given)

    def _is_new_collection(self, attribute: Node) -> bool:
        """`self.name` of the object being made, if all that any code stores under that name is written out there."""
        if attribute.kind != "attribute" or not self._is_of_new_object(attribute):
            return False
        mentions = (each for each in self._analysis.spelled(attribute.children[-1].text) if each.role == "attribute")
        stores = [each.token.owner for each in mentions if each.in_string or is_assignment_target(each.token.owner)]
        values = [each.owner.child("right") if each.field == "left" else None for each in stores]
        return bool(values) and all(each and each.kind in _DISPLAYS for each in values)

    def _is_fresh(self, holder: Node) -> bool:
        """Whether it was made by the function at hand, so that changing it is that function's own business."""
        scopes, variable = scopes_of(holder.source), variable_at(holder)
        if variable is None or variable.is_global or variable.scope != scopes.scope_at(holder):
            return False
        if scopes.receiver_class(holder):
            return defined_name(variable.scope) in ("__init__", "__post_init__")
        values = [assigned_value(each.node) or each.node for each in variable.declarations]
        return all(each.kind in (*_DISPLAYS, "function_definition") for each in values)
