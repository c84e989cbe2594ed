"""Modules, classes and their instances, where the code says which without any inference.

ty takes an attribute in a branch for another Python version to be unreachable, knows nothing of name mangling, and
forgets what a decorator wraps. So it is asked only what cannot be read off here.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pando.backend.languages.python.semantics.names import Names
from pando.backend.languages.python.semantics.targets import ClassValue, External, Target, Value, variables_among
from pando.backend.languages.python.semantics.ty_queries import Type, TyQueries
from pando.backend.languages.python.syntax.mentions import Mention, mention_at
from pando.backend.languages.python.syntax.nodes import (
    assigned_value,
    callee_name,
    decorator_names,
    decorators,
    defined_name,
    last_name,
    positional,
    unwrapped,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node

# How many assignments and attributes are followed to learn one value.
_DEPTH = 12
CHOICES = ("boolean_operator", "conditional_expression")
_LARGEST_CHOICE = 200
_TAKES_FIRST = re.compile(rb"(?:\w+\.)?Callable\[\s*(?:\w+\.)?Concatenate\[(\w+),\s*(\w+)\]")
_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


@dataclass(frozen=True, slots=True)
class Lineage:
    """The project's classes in the order of look-up, the class itself first; and its other bases.

    `unknown` are the expressions of those that are computed.
    """

    classes: tuple[Node, ...]
    externals: tuple[External, ...] = ()
    unknown: tuple[Node, ...] = ()


class Values:
    def __init__(self, names: Names, ty: TyQueries) -> None:
        self._names = names
        self._ty = ty
        self._lineages: dict[Node, Lineage] = {}
        self._held: dict[Variable, list[Value]] = {}

    def of(self, expression: Node, depth: int = _DEPTH) -> list[Value]:
        """All that it can be, or nothing if that is not plain."""
        node = unwrapped(expression)
        if depth == 0:
            return []
        if node.kind == "call":
            return self._of_call(node, depth - 1)
        token = last_name(node)
        if token is None:
            return []
        if token.code == b"__class__" and node.kind == "attribute":
            return _classes_of(self.of(node.children[0], depth - 1))
        return self.held_by(self.targets(mention_at(token), depth - 1), depth - 1)

    def targets(self, mention: Mention, depth: int = _DEPTH) -> list[Target]:
        """Of a plain name, a path in a string or an attribute; nothing if its receiver is not plain."""
        if mention.role == "name":
            return self._names.lookup(mention)
        if mention.role == "path":
            module = self._names.module(mention.spelling, mention.source)
            return [] if isinstance(module, External) else [module]
        receivers = self.receivers(mention, depth)
        return [each for receiver in receivers for each in self.attribute(receiver, mention.name, mention.token)]

    def receivers(self, mention: Mention, depth: int = _DEPTH) -> list[Value]:
        if mention.previous:
            return self.held_by(self.targets(mention.previous, depth - 1), depth - 1) if depth > 0 else []
        return self.of(mention.receiver, depth) if mention.receiver else []

    def type_of(self, expression: Node) -> Type:
        if values := self.of(expression):
            classes = tuple(each.node for each in values if isinstance(each, ClassValue))
            return Type(classes, any(isinstance(each, External) for each in values))
        node = unwrapped(expression)
        if node.kind in CHOICES and node.size < _LARGEST_CHOICE:
            first, last = self.type_of(node.children[0]), self.type_of(node.children[-1])
            return Type((*first.classes, *last.classes), first.vague or last.vague)
        return self._ty.type_of(node)

    def attribute(self, receiver: Value, name: str, at: Node) -> list[Target]:
        if not isinstance(receiver, ClassValue):
            return self._names.member(receiver, name, at.source)
        return list(self.members(receiver.node, name, past=receiver.past)[:1])

    def members(self, class_node: Node, name: str, *, past: bool = False) -> list[Variable]:
        """The declared members of this name in a class and its bases, the one that counts first."""
        variables = (Variable(each, name) for each in self.lineage(class_node).classes[past:])
        return [variable for variable in variables if variable.declarations]

    def special_methods(self, callee: Node, constructors: Sequence[str]) -> Iterator[Variable]:
        """What calling it runs: these `constructors` if it is a class, and `__call__` if it is an instance."""
        for value in self.of(callee):
            if isinstance(value, ClassValue):
                for name in ("__call__",) if value.instance else constructors:
                    yield from self.members(value.node, name)[:1]

    def inherited(self, member: Variable) -> list[Target]:
        """What a member overrides, in the project and outside it."""
        owners = self.lineage(member.scope).externals
        outside = [External(f"{each.name}.{member.name}") for each in owners if self._ty.has_member(each, member.name)]
        return [*self.members(member.scope, member.name, past=True), *outside]

    def lineage(self, class_node: Node) -> Lineage:
        if class_node not in self._lineages:
            # A class may name itself among its bases, where the name is bound twice.
            self._lineages[class_node] = Lineage((class_node,))
            classes, externals, unknown = [], list[External](), list[Node]()
            for base in positional(class_node):
                values = self.bases_named_by(base)
                unknown += [] if values and unwrapped(base).kind != "call" else [base]
                externals += [each for each in values if isinstance(each, External)]
                for above in (self.lineage(each.node) for each in values if isinstance(each, ClassValue)):
                    classes += [each for each in above.classes if each != class_node]
                    externals += above.externals
                    unknown += above.unknown
            # A base that several share comes after the last of them.
            ordered = reversed(dict.fromkeys(reversed(classes)))
            self._lineages[class_node] = Lineage(
                (class_node, *ordered), tuple(dict.fromkeys(externals)), tuple(unknown)
            )
        return self._lineages[class_node]

    def bases_named_by(self, base: Node) -> list[Value]:
        node = unwrapped(base)
        while node.kind == "subscript":
            node = unwrapped(node.children[0])
        if node.kind == "call":
            # Such as `with_metaclass(Meta, Base)`.
            return [each for argument in positional(node) for each in self.of(argument) if isinstance(each, ClassValue)]
        return self.of(node) or [ClassValue(each) for each in self._ty.type_of(node).classes]

    def held_by(self, targets: list[Target], depth: int = _DEPTH) -> list[Value]:
        found: list[Value] = []
        for target in self._names.ends(targets):
            values = self._in_variable(target, depth) if isinstance(target, Variable) else [target]
            if not values:
                return []
            found += values
        return list(dict.fromkeys(found))

    def _in_variable(self, variable: Variable, depth: int) -> list[Value]:
        if variable in self._held:
            return self._held[variable]
        self._held[variable] = []
        found: list[Value] = []
        for declaration in (each for each in variable.declarations if each.kind != "alias"):
            node, value = declaration.node, assigned_value(declaration.node)
            if node.kind == "class_definition":
                found.append(ClassValue(node))
            elif declaration.name_node and (holder := scopes_of(node.source).receiver_class(declaration.name_node)):
                found.append(ClassValue(holder, instance=not takes_its_class(node.owner)))
            elif given := self._entered(declaration, depth) or self._passed_by_decorator(declaration, depth):
                found += given
            elif value and value.kind == "none" and not variable.is_member and len(variable.declarations) > 1:
                continue
            # An annotation outranks the value, and anyone may assign to a member.
            elif value and not node.child("type") and not variable.is_member and (values := self.of(value, depth)):
                found += values
            else:
                return []
        self._held[variable] = found
        return found

    def _entered(self, declaration: Declaration, depth: int) -> list[Value]:
        """The `name` of `with Class() as name`, if the class hands out itself."""
        pattern = declaration.name_node and declaration.name_node.owner
        while pattern and pattern.kind == "as_pattern_target":
            pattern = pattern.owner
        if not (pattern and pattern.kind == "as_pattern" and pattern.owner.kind == "with_item"):
            return []
        statement = next(each for each in pattern.ancestors() if each.kind == "with_statement")
        name = "__aenter__" if statement.code.startswith(b"async") else "__enter__"
        values = self.of(pattern.children[0], depth) if pattern.children[0].kind == "call" else []
        methods = [self.members(each.node, name)[:1] if isinstance(each, ClassValue) else [] for each in values]
        return values if all(found and _returns_itself(found[0]) for found in methods) else []

    def _passed_by_decorator(self, declaration: Declaration, depth: int) -> list[Value]:
        """A bare first parameter, under a decorator from `Callable[Concatenate[Class, P], R]` to `Callable[P, R]`."""
        node, function = declaration.node, declaration.node.owner
        if declaration.kind != "parameter" or node.kind != "identifier" or function.listed("parameters")[:1] != [node]:
            return []
        tokens = filter(None, map(last_name, decorators(function)[-1:]))
        ends = self._names.ends(each for token in tokens for each in self.targets(mention_at(token), depth))
        declared = [each.node for end in variables_among(ends) for each in end.declarations]
        if len(ends) != 1 or len(declared) != 1 or decorators(declared[0]):
            return []
        taken = next((each.child("type") for each in declared[0].listed("parameters")), None)
        found, result = taken and _TAKES_FIRST.match(taken.code), declared[0].child("return_type")
        if not (taken and found and result and re.match(rb"(?:\w+\.)?Callable\[%b," % found[2], result.code)):
            return []
        name = next(each for each in taken.descendants("identifier") if each.start == taken.start + found.start(1))
        values = self.of(name, depth)
        classes = [each.node for each in values if isinstance(each, ClassValue) and not each.instance]
        return [ClassValue(each, instance=True) for each in classes] if len(classes) == len(values) else []

    def _of_call(self, call: Node, depth: int) -> list[Value]:
        callees, arguments = self.of(call.children[0], depth), positional(call)
        if callees == [External("builtins.super")]:
            around = next((e for e in scopes_of(call.source).chain(call) if e.kind == "class_definition"), None)
            classes = self.of(arguments[0], depth) if arguments else [ClassValue(around)] if around else []
            return [ClassValue(each.node, True, True) for each in classes if isinstance(each, ClassValue)]
        if callees == [External("builtins.type")] and len(arguments) == 1:
            return _classes_of(self.of(arguments[0], depth))
        if callee_name(call) in ("import_module", "importorskip") and len(arguments) == 1:
            name = arguments[0].text[1:-1] if arguments[0].kind == "string" else ""
            return [self._names.module(name, call.source)] if name.replace(".", "").isidentifier() else []
        made = [each.node for each in callees if isinstance(each, ClassValue) and not each.instance]
        # `__new__` may return anything.
        is_plain = len(made) == len(callees) and not any(self.members(each, "__new__") for each in made)
        return [ClassValue(each, instance=True) for each in made] if is_plain else []


def _classes_of(values: list[Value]) -> list[Value]:
    found: list[Value] = [ClassValue(each.node) for each in values if isinstance(each, ClassValue) and each.instance]
    return found if len(found) == len(values) else []


def _returns_itself(member: Variable) -> bool:
    method, *others = (each.node for each in member.declarations)
    returned = [each.children[-1] for each in method.descendants("return_statement")]
    is_plain = not (others or decorator_names(method)) and bool(returned)
    return is_plain and all(scopes_of(member.source).receiver_class(each) == member.scope for each in returned)


def takes_its_class(method: Node) -> bool:
    return "classmethod" in decorator_names(method) or defined_name(method) in _CLASS_METHODS
