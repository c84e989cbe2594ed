"""Code that finds a name through a string: `getattr`, `locals()`, `eval`, format fields and the like."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.rename.conventions import name_readers, registrars
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.unknown_receivers import escapes_of
from pando.backend.languages.python.semantics.meanings import is_external
from pando.backend.languages.python.semantics.targets import External
from pando.backend.languages.python.syntax.mentions import STRING_TOKENS, Mention, mention_at, statement_of
from pando.backend.languages.python.syntax.nodes import (
    SEQUENCES,
    assigned_value,
    callee_name,
    decorators,
    is_docstring,
    keyword,
    literal,
    named_expression,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of, variable_at
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node, Source

_ACCESSORS = ("getattr", "hasattr", "setattr", "delattr")
_LISTERS = ("vars", "dir", "getmembers", "asdict", "fields")
_GETTERS = ("attrgetter", "methodcaller")
_EVALUATORS = ("eval", "exec", "timeit")
_OWN_MODULE = b"sys.modules[__name__]"
_OPEN_FIELD = re.compile(rb"\{[\w.\[\]]*\.$")
_AFFIXES = re.compile(r"(\w*)(?:%s|\{\w*\}|$)(\w*)")


def dynamic_uses(component: Component, new: str) -> Iterator[EditWarning]:
    """A computed look-up is a warning. Together with a string that could be its key, it is a refusal."""
    name = component.name
    yield from _in_scopes(component, new)
    lookups = []
    for node, is_certain in (*_of_instances(component), *_of_modules(component)):
        keys = _listed_keys(node)
        if keys is None:
            lookups.append((node, is_certain))
        for spelled in sorted({name, new} & (keys or set())):
            yield hazard("runtime-name", node, f'`{node.preview}` is given the name "{spelled}"')
    for node, is_certain in lookups:
        if is_certain:
            yield hazard("computed-key", node, f"`{node.preview}` may reach `{name}` by a computed name")
        for spelled in (each for each in (name, new) if _is_built_for(node, each)):
            yield hazard("runtime-name", node, f"`{node.preview}` can build the name `{spelled}`")
    if not (component.members or component.globals):
        return
    reached_in = {node.source for node, _ in lookups}
    is_reached = bool(component.members) and any(is_certain for _, is_certain in lookups)
    for mention in (each for each in component.loose if each.in_string and not component.targets(each)):
        if finding := _string(component, mention, is_reached or mention.source in reached_in):
            yield finding
    for mention in (each for each in component.loose if each.role == "keyword" and is_reached):
        callee = mention.token.owner.owner.children[0]
        if not component.targets(mention) and not is_external(component.analysis.meanings.ends(callee)):
            yield hazard("runtime-name", mention, f"`{name}=` may be stored as the attribute of that name")


def _string(component: Component, mention: Mention, may_be_looked_up: bool) -> EditWarning | None:
    name, token, text = component.name, mention.token, mention.source.text
    before = text[token.start : mention.start].rpartition(b"\n")[2]
    if is_docstring(token):
        is_example = before.lstrip().startswith((b">>>", b"..."))
        return hazard("untied-mention", mention, f"A doctest uses `{name}`") if is_example else None
    if component.members and (callee_name(token.owner) in _GETTERS or _OPEN_FIELD.search(before)):
        return hazard("matched-by-shape", mention, f"`{token.preview}` reads `{name}` from a value of any type")
    if callee_name(token.owner) in _EVALUATORS:
        return hazard("runtime-name", mention, f"`{token.owner.preview}` runs code that spells `{name}`")
    if may_be_looked_up and before.endswith((b"{", b"%(")) and token.kind == "string":
        return hazard("runtime-name", mention, f"`{token.preview}` may be filled with `{name}` by name")
    if _may_ask_a_registry(component, mention):
        message = f"`{token.preview}` may find it under the name that its decorator took"
        return hazard("runtime-name", mention, message)
    if _is_expected_message(component, mention):
        message = f"`{token.preview}` may be compared with a message in which a decorator puts the name"
        return hazard("runtime-name", mention, message)
    if literal(token) != name or (mention.role == "attribute" and mention.receiver):
        return None
    if _may_be_its_key(component, mention):
        return hazard("matched-by-shape", mention, f'"{name}" is a key of a value that may have this member')
    code = "runtime-name" if may_be_looked_up else "untied-mention"
    return hazard(code, mention, f'The string "{name}" may be used to look it up')


def _may_ask_a_registry(component: Component, mention: Mention) -> bool:
    """As in `url_for("shop.home")`, `HANDLERS["home"]` and `invoke(cli, ["home"])`."""
    token, name = mention.token, component.name
    if not re.fullmatch(rf"(?:[\w.]*\.)?{re.escape(name)}", literal(token) or ""):
        return False
    used = token.owner if token.owner.kind in (*SEQUENCES, "keyword_argument") else token
    if used.field != "subscript" and (used.role != "argument" or callee_name(used.owner) == "print"):
        return False
    # A decorator that is given the name does not take the function's.
    filing = registrars(component)
    return bool(filing) and not any(literal(e) == name for each in filing for e in each.descendants("string"))


def _is_expected_message(component: Component, mention: Mention) -> bool:
    """As in `assert "'close' needs a connection" in str(error)`, if the name is quoted there."""
    token, text = mention.token, mention.source.text
    is_quoted = literal(token) != component.name and text[mention.start - 1 : mention.start] in (b"'", b'"', b"`")
    if not is_quoted or text[mention.end : mention.end + 1] not in (b"'", b'"', b"`"):
        return False
    is_pattern = token.owner.kind == "keyword_argument" and token.owner.children[0].code == b"match"
    is_compared = token.owner.kind == "comparison_operator" and statement_of(token).kind == "assert_statement"
    return (is_pattern or is_compared) and len(name_readers(component)) > len(registrars(component))


def _may_be_its_key(component: Component, mention: Mention) -> bool:
    analysis, receiver = component.analysis, mention.receiver
    if receiver and set(analysis.values.type_of(receiver).classes) & set(component.classes):
        return True
    if not any(analysis.meanings.is_kind_of(each.scope, "TypedDict") for each in component.members):
        return False
    return receiver is not None and (receiver.kind == "dictionary" or analysis.values.type_of(receiver).vague)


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
                    yield hazard("runtime-name", call, f"`{call.preview}` spells the name")
                elif literal(arguments[0]) is None:
                    yield hazard("reflected-name", call, f"`{call.preview}` can see the name")
            elif not arguments and not variable.is_global and _is_local_of(component, variable, scope):
                yield hazard("runtime-name", call, f"`{call.preview}` has the name `{component.name}` as a key")


def _is_local_of(component: Component, variable: Variable, scope: Node) -> bool:
    """A function's locals include those of the functions around it that it uses."""
    is_free = variable.scope.contains(scope) and any(scope.contains(each.token) for each in component.held)
    return scope == variable.scope or (is_free and not variable.is_member)


def _of_instances(component: Component) -> Iterator[tuple[Node, bool]]:
    """Each computed look-up on what may have the member, and whether it is known to."""
    analysis = component.analysis
    for source in analysis.spelling([*_ACCESSORS, *_LISTERS, "__dict__"]) if component.members else ():
        found = [
            (call, arguments[0])
            for call in _builtin_calls(component, source, *_ACCESSORS, *_LISTERS)
            if (arguments := positional(call)) and (len(arguments) == 1 or literal(arguments[1]) is None)
        ]
        found += [
            (e.owner, e.owner.children[0]) for e in scopes_of(source).spelled("__dict__") if e.field == "attribute"
        ]
        for node, receiver in found:
            known = analysis.values.type_of(receiver)
            is_ours = any(each in component.classes for each in known.classes)
            if is_ours or (known.vague and not known.is_module):
                yield node, is_ours


def _of_modules(component: Component) -> Iterator[tuple[Node, bool]]:
    for variable in component.globals:
        source, scopes = variable.source, scopes_of(variable.source)
        yield from ((call.owner, True) for call in _builtin_calls(component, source, "globals"))
        for call in _builtin_calls(component, source, "locals", "vars", "dir"):
            if scopes.scope_at(call).row == 0 and not positional(call):
                yield call.owner, True
        yield from ((each.owner, True) for each in source.root.descendants("subscript") if each.code == _OWN_MODULE)
        yield from ((each.node, False) for each in Variable(source.root, "__getattr__").declarations)
        yield from ((named_expression(e.token).owner, True) for e in escapes_of(component.analysis, variable))
    analysis = component.analysis
    for source in analysis.spelling(["import_module", "__import__"]) if component.globals else ():
        calls = _builtin_calls(component, source, "getattr")
        yield from ((call, False) for call in calls if any(literal(each) is None for each in positional(call)[1:2]))


def _listed_keys(lookup: Node) -> set[str] | None:
    """All that the name in a `getattr` can be, if a `for` or a `parametrize` spells that out."""
    key = next(iter(positional(lookup)[1:2]), None) if callee_name(lookup) in _ACCESSORS else None
    variable = variable_at(key) if key else None
    if variable is None or variable.is_global or variable.is_member or len(variable.declarations) != 1:
        return None
    tokens = scopes_of(variable.source).spelled(variable.name)
    if any(each.owner.kind == "augmented_assignment" and variable.scope.contains(each) for each in tokens):
        return None
    declaration, values = variable.declarations[0], None
    if declaration.kind == "parameter":
        marks = (each for each in decorators(variable.scope) if callee_name(each) == "parametrize")
        for arguments in (positional(each) for each in marks if not keyword(each, "indirect")):
            if len(arguments) == 2 and literal(arguments[0]) == variable.name:
                values = arguments[1]
    elif declaration.name_node and declaration.name_node.owner.kind in ("for_statement", "for_in_clause"):
        values = declaration.name_node.owner.child("right")
    if values is None or values.kind not in SEQUENCES:
        return None
    texts = [literal(each) for each in values.listed("elements")]
    return {text for text in texts if text} if all(text and text.isidentifier() for text in texts) else None


def _is_built_for(lookup: Node, name: str) -> bool:
    """Whether its key is put together from a beginning or an ending that this name has."""
    keys = positional(lookup)[1:2] or [each for each in [lookup.child("subscript")] if each]
    for token in [each for key in keys for each in key.descendants("identifier")]:
        variable = variable_at(token) if mention_at(token).role == "name" else None
        keys += filter(None, (assigned_value(each.node) for each in (variable.declarations if variable else ())))
    pieces = [each for key in keys for each in key.descendants(*STRING_TOKENS) if each.size == 1 and each != key]
    for piece in pieces:
        found = _AFFIXES.fullmatch(literal(piece) or piece.text)
        for affix in (each for each in (found.groups() if found else ()) if each and each != name):
            rests = {name.removeprefix(affix), name.removesuffix(affix)} - {name}
            # One letter, or an underscore, fits too many names to mean anything by itself.
            if rests and (len(affix) > 1 or rests & set(map(literal, lookup.source.root.descendants("string")))):
                return True
    return False
