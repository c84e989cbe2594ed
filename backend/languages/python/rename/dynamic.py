"""Code that finds a name through a string: `getattr`, `locals()`, `eval`, format fields and the like."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.escapes.keys import Keys, is_telling, may_be
from pando.backend.languages.python.escapes.labels import is_label
from pando.backend.languages.python.escapes.lookups import (
    ACCESSORS,
    LISTERS,
    Lookup,
    builtin_calls,
    lookups_in,
    lookups_on,
)
from pando.backend.languages.python.escapes.unseen import may_arrive
from pando.backend.languages.python.frameworks.libraries import third_party_bases
from pando.backend.languages.python.frameworks.model_strings import is_migration
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.library_uses import registrars
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.module_lookups import lookups_on_module
from pando.backend.languages.python.rename.records import is_printed_by_field
from pando.backend.languages.python.syntax.mentions import Mention, statement_of
from pando.backend.languages.python.syntax.nodes import (
    DEFINITIONS,
    SEQUENCES,
    callee_name,
    decorator_names,
    enclosing,
    is_docstring,
    literal,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node, Source

_GETTERS = ("attrgetter", "methodcaller")
_EVALUATORS = ("eval", "exec", "timeit")
_RUN_CODE = (*_EVALUATORS, "Timer", "repeat", "runctx")
# A class that has one of these may handle its own members' names as data.
_HAS_NAMES_AS_DATA = re.compile(rb"__dict__|\bvars\(|def __[gs]etattr\w*__|\b_fields_\b")
# Stands for the new name where there is none: no code spells it.
NO_NAME = "\0"
_OPEN_FIELD = re.compile(rb"\{(?:[^{}]*[\w\])])?\.$")
_QUERY = r"[-+=^@]?(?:\w+(?:__|\.))*{}(?:(?:__|\.)\w+)*"


def dynamic_uses(component: Component, new: str) -> Iterator[EditWarning]:
    """A look-up on what has the name is a risk if its key may be that. One on any value needs a string that fits."""
    name = component.name
    yield from _in_scopes(component, new)
    if not (component.members or component.globals):
        return
    nodes = [each.node for each in component.declarations]
    # A cached property keeps its value in the instance, under its own name.
    is_method = all(e.kind == "function_definition" and "cached_property" not in decorator_names(e) for e in nodes)
    # The files with a look-up of which too little is known, and those of them that list an object's names.
    unknown, listing = set[Source](), set[Source]()
    for lookup, is_certain in (*_of_instances(component), *_of_modules(component)):
        if component.members and is_method and not lookup.finds_methods:
            continue
        node, keys = lookup.node, [key for key in lookup.keys if is_certain or is_telling(key)]
        if lookup.of_values:
            scope = enclosing(node, "function_definition") or node.source.root
            is_named = b".__name__" in scope.code and any(each.kind in DEFINITIONS for each in nodes)
            if is_certain and (new == NO_NAME or is_named):
                yield hazard("reflected-name", node, f"`{node.preview}` has `{name}` among its values")
        elif lookup.of_all and is_certain:
            if not is_label(component.analysis, node):
                yield hazard("reflected-name", node, f"`{node.preview}` has the name `{name}` as a key")
        elif may_be(keys, name):
            yield hazard("computed-key", node, f"`{node.preview}` may reach `{name}` by a computed name")
        elif may_be(filter(is_telling, keys), new):
            yield hazard("computed-key", node, f"`{node.preview}` may begin to reach it as `{new}`")
        elif may_be(lookup.keys, name):
            unknown.add(node.source)
            listing.update([node.source] if lookup.of_all else [])
    for mention in (each for each in component.loose if each.in_string and not component.targets(each)):
        # A string that indexes a mapping goes no further.
        is_spent = mention.role == "key" and mention.token.field != "key"
        may_be_used = mention.source in (listing if is_spent else unknown) or _is_beside_a_hook(component, mention)
        if finding := _string(component, mention, may_be_used):
            yield finding


def _is_beside_a_hook(component: Component, mention: Mention) -> bool:
    """Whether it is in a module that serves names through `__getattr__`, or in the member's class that has the like."""
    if component.globals:
        return bool(Variable(mention.source.root, "__getattr__").declarations)
    return any(each.contains(mention.token) and _HAS_NAMES_AS_DATA.search(each.code) for each in component.classes)


def _is_run(string: Node) -> bool:
    call = string.owner.owner if string.owner.kind == "keyword_argument" else string.owner
    return callee_name(call) in _RUN_CODE or (call.kind == "call" and call.children[0].code == b"compile")


def _string(component: Component, mention: Mention, may_be_looked_up: bool) -> EditWarning | None:
    name, token, text = component.name, mention.token, mention.source.text
    before = text[token.start : mention.start].rpartition(b"\n")[2]
    if is_docstring(token):
        is_example = before.lstrip().startswith((b">>>", b"...")) and (before.endswith(b".") or not component.members)
        return hazard("untied-mention", mention, f"A doctest uses `{name}`") if is_example else None
    if component.members and (callee_name(token.owner) in _GETTERS or _OPEN_FIELD.search(before)):
        return hazard("untied-mention", mention, f"`{token.preview}` reads `{name}` from a value of any type")
    is_listed = statement_of(token).code.startswith((b"__match_args__", b"__slots__"))
    if is_listed and any(each.contains(token) for each in component.classes):
        return hazard("untied-mention", mention, f"`{token.preview}` lists `{name}` for its class")
    if _is_run(token):
        return hazard("untied-mention", mention, f"`{token.preview}` is run as code, and spells `{name}`")
    is_key = _is_key(component)
    if (may_be_looked_up or is_key) and before.endswith((b"{", b"%(", b"$", b"[")) and token.kind == "string":
        return hazard("untied-mention", mention, f"`{token.preview}` may be filled with `{name}` by name")
    if _may_ask_a_registry(component, mention):
        return hazard("found-by-name", mention, f"`{token.preview}` may find it under the name that a library took")
    if _may_tell_a_library(component, mention):
        return hazard("untied-mention", mention, f"`{token.preview}` may name it to the library that its class is from")
    if literal(token) != name or (mention.role == "attribute" and mention.receiver):
        return None
    if _may_be_its_key(component, mention):
        return hazard("untied-mention", mention, f'"{name}" may be a key of a value that has this member')
    return (
        hazard("untied-mention", mention, f'The string "{name}" may be used to look it up')
        if may_be_looked_up
        else None
    )


def _may_tell_a_library(component: Component, mention: Mention) -> bool:
    """As in `list_display = ["total"]`, `order_by("-shop__total")` and `Nested("Line")`."""
    token, analysis = mention.token, component.analysis
    if mention.role != "text" or not re.fullmatch(_QUERY.format(re.escape(component.name)), literal(token) or ""):
        return False
    own = [each.node for each in component.declarations if each.kind == "class"]
    # Libraries are told of a class by its bare name in declarations. In a function, that is only a word.
    is_a_word = literal(token) == component.name and enclosing(token, "function_definition") is not None
    classes = [*([] if is_a_word else own), *(each.scope for each in component.members)]
    return not is_migration(token.source.path) and any(third_party_bases(analysis, each) for each in classes)


def _may_ask_a_registry(component: Component, mention: Mention) -> bool:
    """As in `url_for("shop.home")`, `HANDLERS["home"]` and `invoke(cli, ["home"])`."""
    token, name = mention.token, component.name
    if is_migration(token.source.path) or not re.fullmatch(rf"(?:[\w.]*\.)?{re.escape(name)}", literal(token) or ""):
        return False
    used = token.owner if token.owner.kind in (*SEQUENCES, "keyword_argument") else token
    if used.field != "subscript" and (used.role != "argument" or callee_name(used.owner) == "print"):
        return False
    # A decorator that is given the name does not take the function's.
    filing = registrars(component)
    return bool(filing) and not any(literal(e) == name for each in filing for e in each.descendants("string"))


def _is_key(component: Component) -> bool:
    return any(component.analysis.meanings.is_kind_of(each.scope, "TypedDict") for each in component.members)


def _may_be_its_key(component: Component, mention: Mention) -> bool:
    analysis, receiver = component.analysis, mention.receiver
    if receiver and set(analysis.values.type_of(receiver).classes) & set(component.classes):
        return True
    if not _is_key(component):
        return False
    return receiver is None or receiver.kind == "dictionary" or analysis.values.type_of(receiver).vague


def _in_scopes(component: Component, new: str) -> Iterator[EditWarning]:
    """`locals()` makes the names of a scope into data, and `eval` reads them."""
    spelled = re.compile(rb"\b(?:%b|%b)\b" % (component.name.encode(), new.encode()))
    for variable in component.variables:
        scopes = scopes_of(variable.source)
        for call in builtin_calls(component.analysis, variable.source, "locals", "vars", "dir", "eval", "exec"):
            arguments, scope = positional(call), scopes.scope_at(call)
            if callee_name(call) in _EVALUATORS:
                if len(arguments) != 1 or scopes.find(variable.name, call) != variable:
                    continue
                if spelled.search(arguments[0].code):
                    yield hazard("untied-mention", call, f"`{call.preview}` spells the name")
                elif literal(arguments[0]) is None:
                    yield hazard("computed-key", call, f"`{call.preview}` can see the name")
            elif not arguments and not variable.is_global and _is_local_of(component, variable, scope):
                yield hazard("reflected-name", call, f"`{call.preview}` has the name `{component.name}` as a key")


def _is_local_of(component: Component, variable: Variable, scope: Node) -> bool:
    """A function's locals include those of the functions around it that it uses."""
    is_free = variable.scope.contains(scope) and any(scope.contains(each.token) for each in component.held)
    return scope == variable.scope or (is_free and not variable.is_member)


def _of_instances(component: Component) -> Iterator[tuple[Lookup, bool]]:
    """Each look-up on what may have the member, and whether it is known to be on such an object."""
    if not component.members:
        return
    analysis, flow = component.analysis, component.flow
    is_record = any(is_printed_by_field(analysis, each.scope) for each in component.members)
    yield from ((each, True) for each in lookups_in(analysis, flow))
    for call in (
        each for source in analysis.spelling(_GETTERS) for each in builtin_calls(component.analysis, source, *_GETTERS)
    ):
        for key in (each for each in positional(call)[:1] if literal(each) is None):
            statement = statement_of(call)
            is_applied = any(held.is_instance and statement.contains(held.node) for held in flow.held)
            yield Lookup(call, tuple(Keys(analysis).texts(key)), True), is_applied
    for source in analysis.spelling([*ACCESSORS, *LISTERS, "__dict__"]):
        calls = builtin_calls(component.analysis, source, *ACCESSORS, *LISTERS)
        subjects = [each for call in calls for each in positional(call)[:1] if not any(map(literal, positional(call)))]
        subjects += [
            each.owner.children[0] for each in scopes_of(source).spelled("__dict__") if each.field == "attribute"
        ]
        for subject in (each for each in subjects if not flow.reaches(each)):
            known = analysis.values.type_of(subject)
            is_ours = any(each.scope in known.classes for each in component.members)
            # Only a record has fields.
            takes_it = is_record or callee_name(subject.owner) not in ("asdict", "fields", "fields_dict", "signature")
            is_ours = is_ours or (takes_it and may_arrive(analysis, flow, subject))
            if is_ours or (known.vague and not known.is_module):
                yield from ((each, is_ours) for each in lookups_on(analysis, subject, is_instance=is_ours))


def _of_modules(component: Component) -> Iterator[tuple[Lookup, bool]]:
    analysis = component.analysis
    for source in dict.fromkeys(each.source for each in component.globals):
        yield from ((each, True) for each in lookups_on_module(analysis, source))
    for source in analysis.spelling(["import_module", "__import__"]) if component.globals else ():
        for subject in (
            each for call in builtin_calls(component.analysis, source, "getattr") for each in positional(call)[:1]
        ):
            yield from ((each, False) for each in lookups_on(analysis, subject, is_instance=False))
