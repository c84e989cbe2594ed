"""Code that finds a name through a string: `getattr`, `locals()`, `eval`, format fields and the like."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.escapes.keys import ANY, Keys, may_be
from pando.backend.languages.python.escapes.labels import is_label
from pando.backend.languages.python.escapes.lookups import (
    ACCESSORS,
    LISTERS,
    Lookup,
    lookups_in,
    lookups_on,
    lookups_on_mapping,
)
from pando.backend.languages.python.escapes.sources import flow_from
from pando.backend.languages.python.frameworks.libraries import is_third_party, third_party_bases
from pando.backend.languages.python.frameworks.model_strings import is_migration
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.library_uses import registrars
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.unknown_receivers import escapes_of
from pando.backend.languages.python.semantics.targets import External
from pando.backend.languages.python.syntax.mentions import Mention
from pando.backend.languages.python.syntax.nodes import (
    SEQUENCES,
    callee_name,
    is_docstring,
    literal,
    named_expression,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node, Source

_GETTERS = ("attrgetter", "methodcaller")
_EVALUATORS = ("eval", "exec", "timeit")
_OWN_MODULE = b"sys.modules[__name__]"
_OPEN_FIELD = re.compile(rb"\{[\w.\[\]]*\.$")
_QUERY = r"[-+=^@]?(?:\w+(?:__|\.))*{}(?:(?:__|\.)\w+)*"


def dynamic_uses(component: Component, new: str) -> Iterator[EditWarning]:
    """A look-up on what has the name is a risk if its key may be that. One on any value needs a string that fits."""
    name = component.name
    yield from _in_scopes(component, new)
    if not (component.members or component.globals):
        return
    is_method = all(each.node.kind == "function_definition" for each in component.declarations)
    unknown = set[Source]()
    for lookup, is_certain in (*_of_instances(component), *_of_modules(component)):
        if component.members and is_method and not lookup.finds_methods:
            continue
        node, keys = lookup.node, [key for key in lookup.keys if is_certain or _is_telling(key)]
        if lookup.of_all and is_certain:
            if not is_label(component.analysis, node):
                yield hazard("reflected-name", node, f"`{node.preview}` has the name `{name}` as a key")
        elif may_be(keys, name):
            yield hazard("computed-key", node, f"`{node.preview}` may reach `{name}` by a computed name")
        elif may_be(filter(_is_telling, keys), new):
            yield hazard("computed-key", node, f"`{node.preview}` may begin to reach it as `{new}`")
        elif may_be(lookup.keys, name):
            unknown.add(node.source)
    for mention in (each for each in component.loose if each.in_string and not component.targets(each)):
        if finding := _string(component, mention, mention.source in unknown):
            yield finding


def _is_telling(key: str) -> bool:
    """One letter, or an underscore, fits too many names to mean anything by itself."""
    return ANY not in key or re.search(r"\w\w", key) is not None


def _string(component: Component, mention: Mention, may_be_looked_up: bool) -> EditWarning | None:
    name, token, text = component.name, mention.token, mention.source.text
    before = text[token.start : mention.start].rpartition(b"\n")[2]
    if is_docstring(token):
        is_example = before.lstrip().startswith((b">>>", b"...")) and (before.endswith(b".") or not component.members)
        return hazard("untied-mention", mention, f"A doctest uses `{name}`") if is_example else None
    if component.members and (callee_name(token.owner) in _GETTERS or _OPEN_FIELD.search(before)):
        return hazard("untied-mention", mention, f"`{token.preview}` reads `{name}` from a value of any type")
    if callee_name(token.owner) in _EVALUATORS:
        return hazard("untied-mention", mention, f"`{token.owner.preview}` runs code that spells `{name}`")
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
    classes = [*own, *(each.scope for each in component.members)]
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


def _builtin_calls(component: Component, source: Source, *names: str) -> Iterator[Node]:
    for token in (each for name in names for each in scopes_of(source).spelled(name)):
        used = named_expression(token)
        if used.field == "function" and all(isinstance(e, External) for e in component.analysis.meanings.ends(used)):
            yield used.owner


def _in_scopes(component: Component, new: str) -> Iterator[EditWarning]:
    """`locals()` makes the names of a scope into data, and `eval` reads them."""
    spelled = re.compile(rb"\b(?:%b|%b)\b" % (component.name.encode(), new.encode()))
    for variable in component.variables:
        scopes = scopes_of(variable.source)
        for call in _builtin_calls(component, variable.source, "locals", "vars", "dir", "eval", "exec"):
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
    yield from ((each, True) for each in lookups_in(analysis, flow))
    for call in (
        each for source in analysis.spelling(_GETTERS) for each in _builtin_calls(component, source, *_GETTERS)
    ):
        for key in (each for each in positional(call)[:1] if literal(each) is None):
            yield Lookup(call, tuple(Keys(analysis).texts(key)), True), False
    for source in analysis.spelling([*ACCESSORS, *LISTERS, "__dict__"]):
        calls = _builtin_calls(component, source, *ACCESSORS, *LISTERS)
        subjects = [each for call in calls for each in positional(call)[:1] if not any(map(literal, positional(call)))]
        subjects += [
            each.owner.children[0] for each in scopes_of(source).spelled("__dict__") if each.field == "attribute"
        ]
        for subject in (each for each in subjects if not flow.reaches(each)):
            known = analysis.values.type_of(subject)
            is_ours = any(each.scope in known.classes for each in component.members)
            if is_ours or (known.vague and not known.is_module):
                yield from ((each, is_ours) for each in lookups_on(analysis, subject, is_instance=True))


def _of_modules(component: Component) -> Iterator[tuple[Lookup, bool]]:
    analysis = component.analysis
    for variable in component.globals:
        source, scopes = variable.source, scopes_of(variable.source)
        own = _builtin_calls(component, source, "locals", "vars", "dir")
        mappings = [call for call in own if scopes.scope_at(call).row == 0 and not positional(call)]
        for call in (*_builtin_calls(component, source, "globals"), *mappings):
            yield from ((each, True) for each in lookups_on_mapping(analysis, call, finds_methods=True))
        modules = [each for each in source.root.descendants("subscript") if each.code == _OWN_MODULE]
        flow = flow_from(analysis, [*modules, *(named_expression(e.token) for e in escapes_of(analysis, variable))])
        yield from ((each, True) for each in lookups_in(analysis, flow))
        # One within a mapping is a template's context, and the templates are searched.
        for call in (call for held, call in flow.handed if not held.depth):
            if is_third_party(analysis, call) or callee_name(call) in ("from_object", "loadTestsFromModule"):
                yield Lookup(call, (ANY,), True), True
    for source in analysis.spelling(["import_module", "__import__"]) if component.globals else ():
        for subject in (each for call in _builtin_calls(component, source, "getattr") for each in positional(call)[:1]):
            yield from ((each, False) for each in lookups_on(analysis, subject, is_instance=False))
