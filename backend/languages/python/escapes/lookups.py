"""Code that reaches the members of an object by computed names, or takes all their names as data."""

from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.keys import ANY, Keys
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import External
from pando.backend.languages.python.syntax.nodes import (
    callee_name,
    defined_name,
    enclosing,
    keyword_of,
    last_name,
    literal,
    named_expression,
    positional,
    wrapped,
)
from pando.backend.languages.python.syntax.scopes import scopes_of
from pando.backend.languages.treesitter.description import words
from pando.backend.model.syntax import Node, Source

ACCESSORS = ("getattr", "hasattr", "setattr", "delattr", "getattr_static")
LISTERS = words("vars dir getmembers asdict fields fields_dict get_type_hints get_annotations model_to_dict signature")
LISTINGS = words(
    "__dict__ __annotations__ __members__ __dataclass_fields__ _fields _asdict _member_names_ _member_map_ __slots__"
)
# They list methods too, whether they are given a class or an instance.
_LIST_ALL = ("dir", "getmembers")
# What they take out of an object goes into another of the same class, or is compared with one.
_SYMMETRIC = words("__getstate__ __setstate__ __reduce__ __reduce_ex__ __copy__ __deepcopy__ __eq__ __hash__")
_IGNORE_KEYS = words("bool eval exec get_type_hints timeit __import__")


@dataclass(frozen=True, slots=True)
class Lookup:
    """`keys` are patterns of the names that it can ask for. With `of_all`, it takes whichever are there.

    With `of_values` it takes all that they stand for, and not the names.
    """

    node: Node
    keys: tuple[str, ...]
    finds_methods: bool
    of_all: bool = False
    of_values: bool = False


def builtin_calls(analysis: Analysis, source: Source, *names: str) -> Iterator[Node]:
    for token in (each for name in names for each in scopes_of(source).spelled(name)):
        used = named_expression(token)
        if used.field == "function" and all(isinstance(each, External) for each in analysis.meanings.ends(used)):
            yield used.owner


def lookups_in(analysis: Analysis, flow: Flow) -> Iterator[Lookup]:
    for call in (each.node.owner for each in flow.held if each.depth == 1 and callee_name(each.node.owner) == "map"):
        if (lister := last_name(positional(call)[0])) and lister.text in LISTERS:
            yield Lookup(call, (ANY,), lister.text in _LIST_ALL, of_all=True)
    for held in (each for each in flow.held if not each.depth):
        owner, is_enum = held.node.owner, flow.is_enum and not held.is_instance
        if is_enum and held.node.field == "value" and owner.kind == "subscript":
            yield from lookups_on_mapping(analysis, held.node, finds_methods=False)
        elif is_enum and held.node.field == "object" and owner.children[-1].code == b"__getitem__":
            yield Lookup(owner, (ANY,), False)
        else:
            yield from lookups_on(analysis, held.node, is_instance=held.is_instance)


def lookups_on(analysis: Analysis, subject: Node, *, is_instance: bool) -> Iterator[Lookup]:
    """What the code right around an object does with its names. A name that is spelled out is no look-up."""
    owner = subject.owner
    called, arguments = callee_name(owner), positional(owner)
    if subject.field == "object" and (name := owner.children[-1].text) in LISTINGS:
        mapping = owner.owner if owner.field == "function" else owner
        yield from lookups_on_mapping(analysis, mapping, finds_methods=name == "__dict__" and not is_instance)
    elif called == "reduce" and arguments[2:] == [subject] and arguments[0].code == b"getattr":
        yield Lookup(owner, (ANY,), True)
    elif arguments[:1] != [subject]:
        return
    elif called in (*ACCESSORS, "__setattr__", "__getattribute__") and len(arguments) > 1:
        if literal(arguments[1]) is None:
            yield Lookup(owner, tuple(Keys(analysis).texts(arguments[1])), called not in ("setattr", "__setattr__"))
    elif called in LISTERS and not analysis.meanings.callees(owner.children[0]):
        finds_methods = called in _LIST_ALL or (called == "vars" and not is_instance)
        yield from lookups_on_mapping(analysis, owner, finds_methods=finds_methods)


def lookups_on_mapping(analysis: Analysis, mapping: Node, *, finds_methods: bool) -> Iterator[Lookup]:
    """The same for a mapping of an object's names, such as `vars(box)`."""
    used = wrapped(mapping)
    owner, keys = used.owner, Keys(analysis)
    method = owner.children[-1].text if used.field == "object" and owner.field == "function" else ""
    if owner.kind == "subscript" and used.field == "value":
        yield Lookup(owner, tuple(keys.texts(owner.children[2])), finds_methods and owner.field != "left")
    elif method in ("get", "pop", "setdefault") and (arguments := positional(owner.owner)):
        yield Lookup(owner.owner, tuple(keys.texts(arguments[0])), finds_methods)
    elif owner.kind == "comparison_operator" and owner.children[1].code.endswith(b"in") and used != owner.children[0]:
        yield Lookup(owner, tuple(keys.texts(owner.children[0])), finds_methods)
    elif method == "values" or callee_name(owner) == "len":
        yield Lookup(owner, (), finds_methods, of_values=True)
    elif method == "clear" or callee_name(owner) in _IGNORE_KEYS or _is_between_objects(owner, method):
        return
    elif method == "update":
        given = owner.owner.listed("arguments")
        found = [
            [name] if (name := keyword_of(e)) else keys.items(e.children[-1] if "splat" in e.kind else e) for e in given
        ]
        yield Lookup(owner.owner, tuple(key for some in found for key in some), False)
    else:
        yield Lookup(mapping, (ANY,), finds_methods, of_all=True)


def _is_between_objects(owner: Node, method: str) -> bool:
    """`vars(a) == vars(b)` and `a.__dict__.update(b.__dict__)` come out the same under any names."""
    if defined_name(enclosing(owner, "function_definition") or owner) in _SYMMETRIC:
        return True
    whole = owner.owner if method else owner
    is_pairing = whole.kind in ("comparison_operator", "assignment") or callee_name(whole) == "update"
    return is_pairing and whole.code.count(b"__dict__") + whole.code.count(b"vars(") > 1
