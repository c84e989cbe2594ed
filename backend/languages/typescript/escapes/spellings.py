"""Code that spells a member's name with no type to tie it, where the member can get to.

    catch (error) { (error as { code?: string }).code }      a vague read: it counts if a holder ever escapes
    omit(user, "secret");  expect(user).toEqual({ id: 1 })    a name beside a holder, in one call

A name that is neither, such as `console.log("size")`, is taken for a word like any other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import is_any
from pando.backend.languages.typescript.escapes.holding import Holding, are_vague
from pando.backend.languages.typescript.escapes.libraries import origin_of_callee
from pando.backend.languages.typescript.semantics.flow_sites import CASTS
from pando.backend.languages.typescript.semantics.occurrences import Occurrence, resolve, subject_of_string
from pando.backend.languages.typescript.semantics.uncertain import is_read, is_untied
from pando.backend.languages.typescript.syntax.grammar import ACCESSES
from pando.backend.languages.typescript.syntax.names import STRINGS, tokens_spelling
from pando.backend.languages.typescript.syntax.uses import unwrapped, uses_of, wrapped
from pando.backend.model.limits import MAX_HOLDING_DEPTH
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

_TEXTS = (*STRINGS, "TemplateHead", "TemplateMiddle", "TemplateTail")
_CARRIERS = (
    *("ObjectLiteralExpression", "ArrayLiteralExpression", "PropertyAssignment", "ShorthandPropertyAssignment"),
    *("MethodDeclaration", "SpreadAssignment", "SpreadElement", "TemplateSpan", "TemplateExpression", "JsxExpression"),
)
_CALLS = ("CallExpression", "NewExpression")


def vague_reads(holding: Holding) -> list[Risk]:
    """Reads of the name from a value whose type is not known, or is only claimed by a cast."""
    linked = holding.linked
    if not linked.is_held:
        return []
    risks = []
    for each in linked.occurrences:
        if not linked.touches(each) and (read := _read_at(each)) and _may_be_holder(holding, each, read[1]):
            message = f"`{read[0].preview}` was left as it is: the type that it reads from is not known"
            risks.append(Risk("untied-mention", each.token.place(message)))
    return risks


def vague_reads_of_new_name(holding: Holding, new_name: str) -> Iterator[Risk]:
    """They find nothing in a holder today, and would find the member."""
    session = holding.linked.session
    for source in session.sources_spelling(new_name) if holding.linked.members else ():
        for each in resolve(session.checker_at(source.root), tokens_spelling(source, [new_name])):
            if (read := _read_at(each)) and _may_be_holder(holding, each, read[1]):
                yield Risk("untied-mention", each.token.place(f"`{read[0].preview}` may then find this member"))


def _read_at(occurrence: Occurrence) -> tuple[Node, Node] | None:
    """The code that picks the name, and the value or pattern that it is picked from."""
    token, owner = occurrence.token, occurrence.token.owner
    if token.kind in STRINGS and owner.kind != "LiteralType" and (subject := subject_of_string(token)):
        return owner, subject
    if token.field == "name" and owner.owner.kind == "ObjectLiteralExpression":
        # A later spread would overwrite it.
        later = (each for each in owner.owner.listed("properties") if each.start > owner.start)
        return next(((owner.owner, each.children[-1]) for each in later if each.kind == "SpreadAssignment"), None)
    if not is_read(token):
        return None
    if owner.kind == "BindingElement":
        return owner, owner.owner.owner.child("initializer") or owner.owner
    return owner, owner.children[0]


def _may_be_holder(holding: Holding, occurrence: Occurrence, subject: Node) -> bool:
    value = _before_casts(holding, subject)
    if value == subject and not is_untied(occurrence):
        return False
    if holding.among([value]):
        return True
    return holding.may_be_held_by(value) and holding.escapes


def _before_casts(holding: Holding, value: Node) -> Node:
    """Also those that a variable got its value through."""
    value = unwrapped(value)
    meaning = holding.linked.session.meaning_at(value) if value.kind == "Identifier" else None
    for declaration in meaning.declarations[:1] if meaning else ():
        given = declaration.child("initializer") if declaration.kind == "VariableDeclaration" else None
        if given and given.source == value.source and (given.kind in CASTS or _is_vague(holding, given)):
            return unwrapped(given)
    return value


def _is_vague(holding: Holding, value: Node) -> bool:
    checker = holding.linked.session.checker_at(value)
    return value.kind != "ObjectLiteralExpression" and are_vague(checker, [checker.type_at(value)])[0]


def names_beside_holders(holding: Holding) -> Iterator[Risk]:
    """Strings and untyped keys that a call gets together with a holder, and keys of literals taken as `any`."""
    linked = holding.linked
    if not linked.is_held:
        return
    spelled: defaultdict[Source, list[Node]] = defaultdict(list)
    for each in linked.occurrences:
        if not linked.holds(each.outer_keys) and _is_loose(each):
            spelled[each.token.source].append(each.token)
    for source in linked.sources:
        for token in (*spelled[source], *(_texts_with_key(source, linked.name) if holding.is_listed else ())):
            if _may_fill_holder(holding, token) or any(_meets_holder(holding, use) for use in _arguments_with(token)):
                said = f"`{token.owner.preview}`" if token.kind == "Identifier" else f"The string {token.preview}"
                yield Risk("untied-mention", token.place(f"{said} was left as it is, and may mean `{linked.name}`"))
    yield from _in_snapshot_files(holding)


def _is_loose(occurrence: Occurrence) -> bool:
    """A string that is a value, or the key of a literal that no declared type asks for."""
    if occurrence.holder:
        asked_for = any(tie == "reference" for tie, _ in occurrence.ties)
        return occurrence.holder.owner.kind == "ObjectLiteralExpression" and not asked_for
    token = occurrence.token
    return token.kind in STRINGS and is_untied(occurrence) and not subject_of_string(token)


def _may_fill_holder(holding: Holding, token: Node) -> bool:
    """Whether it is the key of a literal that loses its type, and may then be taken for a holder."""
    literal = token.owner.owner
    if token.field != "name" or literal.kind != "ObjectLiteralExpression" or not holding.linked.members:
        return False
    checker, outer = holding.linked.session.checker_at(token), wrapped(literal)
    wanted = checker.types_of("getContextualType", [literal, outer])
    if not are_vague(checker, wanted[:1])[0]:
        return False
    if outer.role == "argument":
        return any(holding.in_types(checker, [wanted[1], checker.type_at(outer.owner)], 0))
    return holding.in_types(checker, wanted[1:], 0)[0] or (
        is_any(wanted[1]) and holding.meets(token.source) and holding.escapes
    )


def _texts_with_key(source: Source, name: str) -> list[Node]:
    """Longer strings that have the name as printed data, a path or a template would: `"name":`, `a.name`, `{name}`."""
    word = re.escape(name.encode())
    key = re.compile(
        rb"""["'{,]\s*%b\\?["']?:|\{\{?\s*%b\s*[}.]|^.[\w$.\[\]]*(?<![\w$])%b(?:[.[][\w$.\[\]]*)?.$""" % ((word,) * 3)
    )
    tokens = dict.fromkeys(source.token_at(found.start()) for found in re.finditer(word, source.text))
    return [each for each in tokens if each.kind in _TEXTS and len(each.code) > len(name) + 2 and key.search(each.code)]


def _arguments_with(value: Node) -> Iterator[Node]:
    """Each argument or JSX attribute that carries a token, or a local variable that has it."""
    while (value := wrapped(value)).owner.kind in _CARRIERS:
        value = value.owner
    if value.field == "initializer" and value.owner.kind == "VariableDeclaration":
        yield from (each for use in uses_of(value) if use != value for each in _arguments_with(use))
    elif value.owner.kind == "JsxAttribute":
        yield value.owner
    elif value.role == "argument" or value.field == "argumentExpression":
        yield value


def _meets_holder(holding: Holding, argument: Node) -> bool:
    user = argument.owner
    if user.kind == "JsxAttributes":
        values = [inner.children[1] for each in user.listed("properties") if each != argument for inner in _given(each)]
        return bool(holding.among(values, 1))
    if user.kind not in _CALLS:
        return bool(holding.among([unwrapped(user.children[0])])) or _is_escaped(holding, user.children[0])
    beside = [unwrapped(each) for each in user.listed("arguments") if each != argument]
    earlier = [unwrapped(each) for each in _earlier_arguments(user)]
    origin = origin_of_callee(holding.linked.session, user) if beside or earlier else None
    if origin == "library":
        found = holding.among([*beside, *earlier], MAX_HOLDING_DEPTH if holding.is_listed else 0)
        return bool(found) or any(_is_escaped(holding, each) for each in earlier)
    return origin == "project" and bool(holding.among(beside, 1))


def _given(attribute: Node) -> list[Node]:
    value = attribute.child("initializer")
    return [value] if value and value.kind == "JsxExpression" and len(value.children) > 2 else []


def _is_escaped(holding: Holding, value: Node) -> bool:
    return (
        bool(holding.linked.members) and _is_vague(holding, value) and holding.may_be_held_by(value) and holding.escapes
    )


def _earlier_arguments(call: Node) -> list[Node]:
    """The `x` of `expect(x).not.toEqual(…)`."""
    link = call.child("expression")
    while link and link.kind in ACCESSES:
        link = link.children[0]
    return link.listed("arguments") if link and link.kind == "CallExpression" else []


def _in_snapshot_files(holding: Holding) -> Iterator[Risk]:
    """A test runner keeps what `toMatchSnapshot` printed in `__snapshots__`, beside the test."""
    program, name = holding.linked.session.program, holding.linked.name
    for source in holding.sources if holding.linked.members else ():
        folder, slash, file_name = source.path.rpartition("/")
        kept = program.manifest.by_path.get(f"{folder}{slash}__snapshots__/{file_name}.snap")
        if kept and f'"{name}":'.encode() in program.content(kept):
            for call in source.root.descendants("CallExpression"):
                printed = _earlier_arguments(call) if call.children[0].code.endswith(b"toMatchSnapshot") else []
                if holding.among(printed, MAX_HOLDING_DEPTH):
                    yield Risk("untied-mention", call.place(f"Its snapshot in {kept.path} has `{name}`"))
