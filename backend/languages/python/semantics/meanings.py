"""What any mention stands for: by the scopes where they tell, and else by ty.

    cart = Cart()
    cart.total(), load().total()

The first `total` is `Cart`'s member, read from the tree. For the second ty is asked, and no target means "not known",
never "something else".

The tree comes first because ty is slow to ask, knows no private names, and sees nothing in a branch that it takes to be
unreachable. An answer is one step only: it may be an import, which `ends` follows. A keyword may name a parameter, or
the field of a record whose constructor is not written anywhere.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from pando.backend.languages.python.semantics.names import Names
from pando.backend.languages.python.semantics.targets import ClassValue, External, Target, variables_among
from pando.backend.languages.python.semantics.ty_queries import TyQueries
from pando.backend.languages.python.semantics.values import Values
from pando.backend.languages.python.syntax.mentions import Mention, mention_at
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    defined_name,
    is_dunder,
    keyword_parameters,
    last_name,
    positional,
    spelling,
)
from pando.backend.languages.python.syntax.scopes import Variable, declaration_named_by, scopes_of, variable_declared_by
from pando.backend.model.syntax import Node

CONSTRUCTORS = ("__init__", "__new__")
# They pass their keywords on to their first argument.
_BINDERS = ("partial", "partialmethod")
# They copy a record, with the fields that their keywords name changed.
COPIERS = ("replace", "evolve", "_replace")


class Meanings:
    def __init__(self, names: Names, values: Values, ty: TyQueries, may_have_keys: Callable[[], bool]) -> None:
        """`may_have_keys` says whether the program has a `TypedDict` at all. Most have only plain dictionaries."""
        self._may_have_keys = cache(may_have_keys)
        self._names = names
        self._values = values
        self._ty = ty
        self._known: dict[tuple[int, int], list[Target]] = {}

    def of(self, mention: Mention) -> list[Target]:
        """What it stands for directly, which may be an import. Several, for a receiver of a union type."""
        key = (mention.token.id, mention.start)
        if key not in self._known:
            self._known[key] = list(dict.fromkeys(self._plain(mention) or self._typed(mention)))
        return self._known[key]

    def prefetch(self, mentions: Sequence[Mention]) -> None:
        """Ask ty in one go for what `of` would ask it one by one."""
        for role in ("attribute", "keyword"):
            asked = [each for each in mentions if each.role == role and not each.in_string]
            self._ty.prefetch([each for each in asked if not self._plain(each)])

    def declared(self, mention: Mention) -> Variable | None:
        """The variable that it binds, if it is the name of a declaration."""
        declaration = None if mention.in_string else declaration_named_by(mention.token)
        return variable_declared_by(declaration) if declaration else None

    def ends(self, expression: Node) -> list[Target]:
        """What an expression that ends in a name stands for, past all imports."""
        token = last_name(expression)
        return self._names.ends(self.of(mention_at(token))) if token else []

    def callees(self, callee: Node) -> list[Node]:
        """The functions of the project that calling this runs: overloads too, and the constructors of a class."""
        variables = [*variables_among(self.ends(callee)), *self._values.special_methods(callee, CONSTRUCTORS)]
        return [function for variable in variables for function in variable.functions]

    def _plain(self, mention: Mention) -> list[Target]:
        if mention.role in ("name", "path", "attribute"):
            return self._values.targets(mention)
        if mention.role in ("module", "imported"):
            return self._names.named_in_import(mention)
        if mention.role == "slot":
            scope = scopes_of(mention.source).scope_at(mention.token)
            return list(self._values.members(scope, mention.name)[:1]) if scope.kind == "class_definition" else []
        return self._parameters(mention) if mention.role == "keyword" else []

    def _typed(self, mention: Mention) -> list[Target]:
        if mention.role == "keyword":
            return self._ty.definitions(mention) or self._fields(mention)
        if mention.role == "key":
            return self._keys(mention)
        if mention.role != "attribute":
            return []
        is_plain = mention.token.field == "attribute"
        if is_plain and (found := self._ty.definitions(mention)):
            return found
        if mention.name != mention.spelling:
            # A private name is its class's, whatever the receiver.
            holder = next(e for e in scopes_of(mention.source).chain(mention.token) if e.kind == "class_definition")
            return list(self._values.members(holder, mention.name)[:1])
        is_mangled = mention.name.startswith("_") and "__" in mention.name[1:-2]
        if mention.receiver is None or (is_plain and not is_mangled):
            return []
        return self._member_of(self._values.type_of(mention.receiver).classes, mention.name)

    def _member_of(self, classes: Iterable[Node], name: str) -> list[Target]:
        return [member for class_node in classes for member in self._values.members(class_node, name)[:1]]

    def _keys(self, key: Mention) -> list[Target]:
        if key.receiver is None or not self._may_have_keys():
            return []
        if key.token.field == "subscript":
            return self._ty.definitions(key)
        classes = [each for each in self._values.type_of(key.receiver).classes if self.is_kind_of(each, "TypedDict")]
        return self._member_of(classes, key.name)

    def is_kind_of(self, class_node: Node, name: str) -> bool:
        """Whether it derives from a library's class of this name."""
        return any(each.name.endswith(f".{name}") for each in self._values.lineage(class_node).externals)

    def _parameters(self, keyword: Mention) -> list[Target]:
        callee = callee_of(keyword.token.owner.owner)
        if callee is None:
            return []
        names = (each for function in self.callees(callee) for each in keyword_parameters(function))
        taking = [each for each in names if spelling(each) == keyword.name]
        found: list[Target] = [Variable(scopes_of(each.source).scope_at(each), keyword.name) for each in taking]
        # A record's own constructor is made from its fields, and hides one that it inherits.
        return (found and self._own_fields(callee, keyword.name)) or found

    def _own_fields(self, callee: Node, name: str) -> list[Target]:
        for value in self._values.of(callee):
            for each in self._values.lineage(value.node).classes if isinstance(value, ClassValue) else ():
                if Variable(each, "__init__").declarations:
                    break
                if b"dataclass" in (each.child("modifiers") or each.children[0]).code:
                    return list(self._values.members(each, name)[:1])
        return []

    def _fields(self, keyword: Mention) -> list[Target]:
        """A class without a constructor in the project that takes a keyword got that from a decorator or a base."""
        call = keyword.token.owner.owner
        callee = callee_of(call)
        if callee is None:
            return []
        if callee_name(call) in COPIERS and not self.callees(callee):
            copied = copied_by(call)
            classes = list(self._values.type_of(copied).classes) if copied else []
        else:
            made = [each for each in self._values.of(callee) if isinstance(each, ClassValue) and not each.instance]
            classes = [each.node for each in made if not self._values.members(each.node, "__init__")]
        return self._member_of(classes, keyword.name)


def callee_of(call: Node) -> Node | None:
    """What receives a call's keyword arguments. None for those of a class."""
    if callee_name(call) in _BINDERS and (arguments := positional(call)):
        return arguments[0]
    return call.child("function")


def copied_by(call: Node) -> Node | None:
    """The record that a call of one of the `COPIERS` copies."""
    is_method = callee_name(call) == "_replace"
    return call.children[0].child("object") if is_method else next(iter(positional(call)), None)


def is_external(targets: Sequence[Target]) -> bool:
    return bool(targets) and all(isinstance(each, External) for each in targets)


def is_called_by_python(function: Node) -> bool:
    """A special method, other than a constructor."""
    return is_dunder(defined_name(function)) and defined_name(function) not in CONSTRUCTORS
