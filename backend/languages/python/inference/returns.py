"""What the functions of one source plainly return or yield."""

from collections import defaultdict
from dataclasses import dataclass

from pando.backend.languages.python.inference.inserted_names import ANY, TYPING, type_of
from pando.backend.languages.python.syntax.nodes import decorator_names, parameter_name
from pando.backend.languages.python.syntax.padding import Insertion
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.languages.treesitter.description import first_child
from pando.backend.model.syntax import Node, Source

# Another function answers the calls of these.
_PLACEHOLDERS = frozenset({"abstractmethod", "overload", "singledispatch", "singledispatchmethod"})


@dataclass(frozen=True, slots=True)
class Result:
    """`value` is the type of what a function returns or, in a generator, yields. It holds once `bindings` are made."""

    value: str
    bindings: tuple[Insertion, ...]
    generator: str | None

    def annotation(self, *, is_overridden: bool) -> str:
        value = f"{self.value} | {ANY}" if is_overridden else self.value
        return self.generator.format(value) if self.generator else value


def results_of(source: Source) -> dict[Node, Result]:
    """For each function that gives a value, annotated or not."""
    scopes, exits = scopes_of(source), defaultdict(list)
    for node in source.root.descendants("return_statement", "yield"):
        exits[scopes.scope_at(node)].append(node)
    results = {function: _result(function, nodes) for function, nodes in exits.items()}
    return {function: result for function, result in results.items() if result}


def is_inferred(function: Node) -> bool:
    """Whether a function's body is what says its type."""
    if function.child("return_type") or _PLACEHOLDERS.intersection(decorator_names(function)):
        return False
    # ty takes an unannotated constructor to make an instance, which is more than its body would tell.
    name, first = function.child("name"), next(map(parameter_name, function.listed("parameters")), None)
    is_of_metaclass = first is not None and first.code != b"self"
    if name is None or name.code == b"__new__" or (name.code == b"__call__" and is_of_metaclass):
        return False
    return not any(map(_is_given_to_a_field, scopes_of(function.source).spelled(name.text)))


def _is_given_to_a_field(token: Node) -> bool:
    """As in `title = property(_title)`. ty panics if the type of a Django model's attribute depends on the model."""
    is_given = token.role == "argument" or (token.owner.kind == "keyword_argument" and token.field == "value")
    holder = scopes_of(token.source).scope_at(token)
    return is_given and holder.kind == "class_definition" and b"django" in token.source.text


def is_generator(function: Node) -> bool:
    scopes = scopes_of(function.source)
    return any(scopes.scope_at(node) == function for node in function.descendants("yield"))


def _result(function: Node, exits: list[Node]) -> Result | None:
    if function.kind != "function_definition":
        return None
    yields = [node for node in exits if node.kind == "yield"]
    # `global` is put before the statement, so that must be a simple one.
    if any(node.owner.kind != "expression_statement" or first_child(node, "from_keyword") for node in yields):
        return None
    types, bindings = [], list[Insertion]()
    for node in yields or exits:
        value = node.children[-1]
        if value.kind in ("return_keyword", "yield_keyword", "none"):
            types.append("None")
            continue
        name = f"_pando_result_{node.row}"
        statement = node.owner if yields else node
        bindings += [(statement.start, f"global {name}; "), (value.start, f" ({name} := ("), (value.end, "))")]
        types.append(type_of(name))
    if not bindings:
        return None
    if not yields and not _always_leaves(function):
        types.append("None")
    generator = None
    if yields:
        is_async = first_child(function, "async_keyword")
        generator = f"{TYPING}.AsyncGenerator[{{}}, {ANY}]" if is_async else f"{TYPING}.Generator[{{}}, {ANY}, {ANY}]"
    return Result(" | ".join(dict.fromkeys(types)), tuple(bindings), generator)


def _always_leaves(holder: Node) -> bool:
    """Whether its block plainly ends in `return` or `raise`. In doubt it does not, which only adds `None`."""
    statements = holder.listed("statements")
    if not statements:
        return False
    last = statements[-1]
    clauses = [child for child in last.children if child.kind in ("elif_clause", "else_clause", "except_clause")]
    if last.kind == "if_statement" and not any(clause.kind == "else_clause" for clause in clauses):
        return False
    if last.kind in ("if_statement", "try_statement", "with_statement"):
        return all(map(_always_leaves, [last, *clauses]))
    return last.kind in ("return_statement", "raise_statement")
