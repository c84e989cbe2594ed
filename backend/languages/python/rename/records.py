"""Fields whose names are also keys of data: where a record leaves the program, comes into it, or is read by key."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.escapes.calls import arguments_for
from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.escapes.keys import may_be
from pando.backend.languages.python.escapes.lookups import lookups_on_mapping
from pando.backend.languages.python.escapes.sources import flow_of
from pando.backend.languages.python.frameworks.libraries import is_third_party, third_party_bases
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.meanings import is_external
from pando.backend.languages.python.syntax.nodes import (
    assigned_value,
    callee_name,
    decorator_names,
    defined_name,
    enclosing,
    keyword,
    keyword_of,
    literal,
    positional,
    unwrapped,
)
from pando.backend.languages.python.syntax.scopes import scopes_of, variable_at
from pando.backend.languages.treesitter.description import words
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node

_RECORD_MAKERS = words("dataclass define frozen mutable s attrs")
_PRINTED_BASES = re.compile(r".*\.(?:NamedTuple|TypedDict|BaseModel|BaseSettings|Struct|SQLModel)")
# The functions that read or fill any object's attributes by name.
_BY_NAME = words("dump safe_dump parse_args parse_known_args populate_obj")
# Those of the standard library that do so for a mapping.
_BY_KEY = words("dumps format_map substitute safe_substitute urlencode writerow writerows execute executemany")
# A library's members of a record that do nothing with its field names.
_NAMELESS = words("copy model_copy model_rebuild")
_FILLED_FROM_OUTSIDE = re.compile(r"argparse\.Namespace|optparse\.Values|.*\.BaseSettings")
_MAKE_MAPPINGS = words("dict list tuple sorted copy deepcopy")


def is_printed_by_field(analysis: Analysis, class_node: Node) -> bool:
    lineage = analysis.values.lineage(class_node)
    is_made = any(not _RECORD_MAKERS.isdisjoint(decorator_names(each)) for each in lineage.classes)
    return is_made or any(_PRINTED_BASES.fullmatch(each.name) for each in lineage.externals)


def stored_by_pickle(flow: Flow, name: str) -> Iterator[EditWarning]:
    """What is only pickled to be read back on the spot is a copy."""
    for _, call in flow.handed:
        if re.match(rb"(?:\w*pickle|dill|joblib)\.dumps?\(", call.code):
            scope = enclosing(call, "function_definition") or call.source.root
            if callee_name(call) == "dump" or b"loads(" not in scope.code:
                yield hazard("outside-data", call, f"`{call.preview}` stores the name `{name}`")


def as_outside_data(component: Component) -> Iterator[EditWarning]:
    analysis, name = component.analysis, component.name
    fields = [
        each for each in component.members if any(e.node.kind != "function_definition" for e in each.declarations)
    ]
    if not fields:
        return
    yield from stored_by_pickle(component.flow, name)
    for held, call in component.flow.handed:
        has_encoder = callee_name(call) == "dumps" and (keyword(call, "default") or keyword(call, "cls"))
        is_encoded = has_encoder or callee_name(call) in ("encode", "iterencode")
        # A parser's first argument is the command line.
        is_parsed = callee_name(call).startswith("parse_") and positional(call)[:1] == [held.node]
        is_by_name = is_encoded or (callee_name(call) in _BY_NAME and not is_parsed)
        if held.is_instance and is_by_name and b"pickle" not in call.children[0].code:
            yield hazard("outside-data", call, f"`{call.preview}` reads or fills `{name}` by its name")
    for call in (held.node.owner for held in component.flow.held if not held.depth):
        if callee_name(call) == "from_object":
            yield hazard("outside-data", call, f"`{call.preview}` reads or fills `{name}` by its name")
    for field in fields:
        declared = [each.node for each in scopes_of(field.source).lexical_declarations(field)]
        if not declared:
            continue
        if component.flow.is_enum:
            # Such as SQLAlchemy's `Enum` and Click's `Choice`.
            for call in (call for held, call in component.flow.handed if not (held.is_instance or held.depth)):
                if is_third_party(analysis, call):
                    yield hazard("outside-data", call, f"`{call.preview}` may store or take `{name}` by its name")
            continue
        for mention in analysis.spelled(defined_name(field.scope)) if name.isupper() else ():
            if mention.in_string and callee_name(call := mention.token.owner) == "from_object":
                yield hazard("outside-data", call, f"`{call.preview}` reads or fills `{name}` by its name")
        for base in filter(_FILLED_FROM_OUTSIDE.fullmatch, sorted(component.flow.bases)):
            yield hazard("outside-data", declared[0], f"{base} fills `{name}` from outside, by its name")
        if analysis.meanings.is_kind_of(field.scope, "TypedDict"):
            yield from _as_key(component)
        yield from _from_outside(component, field.scope)
        if is_printed_by_field(analysis, field.scope) and declared[0].child("type"):
            yield from _through_libraries(component)
        elif library := _declares_with(analysis, field.scope, declared[0]):
            message = f"{library} names a column or a key of its data after `{name}`"
            yield hazard("outside-data", declared[0], message)


def _declares_with(analysis: Analysis, class_node: Node, declaration: Node) -> str | None:
    """The library's base, for the like of `title = models.CharField()`."""
    value, bases = assigned_value(declaration), third_party_bases(analysis, class_node)
    is_field = (
        value
        and value.kind == "call"
        and re.search(r"Field|Column|_column|Key$|^relationship|Serializer|Filter", callee_name(value))
    )
    is_made_by_them = (
        value and value.kind == "call" and is_third_party(analysis, value) and callee_name(value)[:1].isupper()
    )
    return bases[0] if bases and (is_field or is_made_by_them or b"Mapped[" in declaration.code) else None


def _through_libraries(component: Component) -> Iterator[EditWarning]:
    """Also by way of the records that have this one as a field."""
    analysis, name, flows, holders = component.analysis, component.name, [component.flow], set[Node]()
    for flow in flows:
        for holder in [each for each in flow.records if each not in holders and is_printed_by_field(analysis, each)]:
            holders.add(holder)
            flows.append(flow_of(analysis, analysis.descendants([holder])))
        for held, call in flow.handed:
            is_within = held.depth or flow is not component.flow
            if is_third_party(analysis, call) or (is_within and callee_name(call) == "asdict"):
                yield hazard("outside-data", call, f"`{call.preview}` may read or fill `{name}` by its name")
        for held in (each for each in flow.held if not each.depth and any(map(_is_model, flow.bases))):
            used = held.node.owner
            if held.node.field == "object" and used.field == "function" and used.children[-1].text not in _NAMELESS:
                if not analysis.meanings.callees(used) and flow.lacks(used.children[-1].text):
                    yield hazard("outside-data", used, f"`{used.preview}` may read or fill `{name}` by its name")
            elif flow is not component.flow and held.node.field == "function" and b"**" in used.code:
                yield hazard("outside-data", used, f"`{used.preview}` may fill `{name}` by its name")


def _is_model(base: str) -> bool:
    return bool(_PRINTED_BASES.fullmatch(base)) and not base.startswith("typing")


def _as_key(component: Component) -> Iterator[EditWarning]:
    """A typed dictionary is a plain one, so any use of it without a spelled key may go by the keys."""
    name, flow = component.name, component.flow
    for held in (each for each in flow.held if each.is_instance and not each.depth):
        if use := _use_of_keys(component, held):
            yield hazard("computed-key", use, f"`{use.preview}` may go by the key `{name}`")
    for held, call in flow.handed:
        if held.is_instance and callee_name(call) in _BY_KEY:
            yield hazard("outside-data", call, f"`{call.preview}` goes by the key `{name}`")
    for mention in (each for each in component.loose if not component.targets(each)):
        if mention.role == "keyword" and callee_name(mention.token.owner.owner) in ("dict", "update"):
            yield hazard("untied-mention", mention, f"`{name}=` may make this key")


def _use_of_keys(component: Component, held: Held) -> Node | None:
    node, owner = held.node, held.node.owner
    method = owner.children[-1].text if node.field == "object" else ""
    is_iterated = owner.kind in ("for_statement", "for_in_clause", "binary_operator") and node.field == "right"
    is_spread = owner.kind == "dictionary_splat" and owner.role == "argument" and not _takes_the_same(component, owner)
    is_listed = callee_name(owner) in ("list", "sorted", "set", "tuple", "join") and node.role == "argument"
    if method in ("keys", "items") or is_spread or is_listed or (is_iterated and owner.children[1].code != b"|"):
        return owner
    for lookup in lookups_on_mapping(component.analysis, node, finds_methods=False):
        held_here = any(lookup.node.contains(each.token) and literal(each.token) for each in component.held)
        if not (lookup.of_all or held_here) and may_be(lookup.keys, component.name):
            return lookup.node
    return None


def _takes_the_same(component: Component, splat: Node) -> bool:
    """A call of the class, or of a function with `**options: Unpack[…]`."""
    callee = splat.owner.children[0]
    functions = component.analysis.meanings.callees(callee)
    is_unpacked = bool(functions) and all(
        b"Unpack[" in e.listed("parameters")[-1].code for e in functions if e.listed("parameters")
    )
    return is_unpacked or Held(callee) in component.flow.held


def _from_outside(component: Component, class_node: Node) -> Iterator[EditWarning]:
    """An annotation only claims that what a library returns has the keys."""
    analysis, classes = component.analysis, [*component.analysis.descendants([class_node]), *component.flow.records]
    is_mapping = analysis.meanings.is_kind_of(class_node, "TypedDict")
    if not (is_mapping or analysis.spelling(["parse_args", "parse_known_args"])):
        return
    for use in (use for each in dict.fromkeys(classes) for use in analysis.references_to(each)):
        for value in _values_declared_by(analysis, use.token):
            source = _library_result(analysis, value, 4)
            if source and (is_mapping or callee_name(source) in _BY_NAME):
                message = f"`{source.preview}` is taken to have `{component.name}`"
                yield hazard("outside-data", source, message)


def _values_declared_by(analysis: Analysis, token: Node) -> list[Node]:
    for node in token.ancestors():
        if callee_name(node) == "cast":
            return positional(node)[1:]
        if node.kind == "type" and node.owner.kind == "assignment":
            variable = variable_at(node.owner.children[0])
            declared = [each.node for each in variable.declarations] if variable else [node.owner]
            return list(filter(None, map(assigned_value, declared)))
        if node.field == "return_type":
            return [each.children[-1] for each in node.owner.descendants("return_statement", "yield")]
        if node.role == "parameter":
            return arguments_for(analysis, node) or []
        if node.role in ("statement", "member"):
            break
    return []


def _library_result(analysis: Analysis, expression: Node, depth: int) -> Node | None:
    node, parts = unwrapped(expression), list[Node]()
    if node.kind == "call":
        functions, callee = analysis.meanings.callees(node.children[0]), node.children[0]
        if functions:
            parts = [each.children[-1] for one in functions for each in one.descendants("return_statement")]
        elif callee_name(node) in (*_MAKE_MAPPINGS, "get", "pop"):
            parts = [*callee.children[:1], *(e for e in node.listed("arguments") if not keyword_of(e))]
        elif is_external(ends := analysis.meanings.ends(callee)) or not ends:
            return node
    elif node.kind in ("subscript", "list_comprehension"):
        parts = [node.child("value") or node.child("body") or node]
    elif node.kind in ("await", "dictionary_splat", "list", "dictionary"):
        parts = node.listed("elements") or node.listed("properties") or node.children[-1:]
    elif variable := variable_at(node):
        bound = (each.node for each in variable.declarations)
        parts = list(filter(None, (assigned_value(each) or each.owner.child("right") for each in bound)))
    return next(filter(None, (_library_result(analysis, each, depth - 1) for each in parts if depth)), None)
