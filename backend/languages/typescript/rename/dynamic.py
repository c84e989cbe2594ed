"""Warnings about code that uses names as data, which no compiler can follow."""

import re
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import Checker, is_any
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.rename.proxies import proxied
from pando.backend.languages.typescript.rename.shapes import dependants_of, namespace_names
from pando.backend.languages.typescript.semantics.occurrences import Occurrence
from pando.backend.languages.typescript.semantics.own_class import base_classes, self_references
from pando.backend.languages.typescript.semantics.uncertain import is_untied
from pando.backend.languages.typescript.syntax.names import STRINGS
from pando.backend.languages.typescript.syntax.uses import key_read_from, unwrapped, uses_of
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node, Source

_LISTERS = (b"JSON.stringify", b"Object.keys", b"Object.entries", b"Object.getOwnPropertyNames", b"Reflect.ownKeys")
_FUNCTIONS = ("FunctionDeclaration", "ClassDeclaration", "MethodDeclaration", "VariableDeclaration")


def untied_mentions(linked: LinkedSymbols, *, strings: bool) -> list[EditWarning]:
    """Members reached through `any`, and strings that may serve as keys."""
    warnings = []
    for each in linked.occurrences if linked.members or linked.exports else ():
        token = each.token
        if strings and linked.members and not linked.touches(each) and _is_key_for_any(linked, each):
            message = f"`{token.owner.preview}` was left as it is: its object is taken as `any`"
            warnings.append(EditWarning("untied-mention", token.place(message)))
        if not is_untied(each):
            continue
        if token.kind in STRINGS and (strings or token.field == "argumentExpression"):
            warnings.append(EditWarning("untied-mention", token.place(f"The string {token.preview} was left as it is")))
        elif token.owner.kind in ("PropertyAccessExpression", "BindingElement") and token.field != "expression":
            message = f"`{token.owner.preview}` was left as it is: the type that it reads from is not known"
            warnings.append(EditWarning("untied-mention", token.place(message)))
    return warnings


def _is_key_for_any(linked: LinkedSymbols, occurrence: Occurrence) -> bool:
    literal = occurrence.holder and occurrence.holder.owner
    if literal is None or literal.kind != "ObjectLiteralExpression":
        return False
    return is_any(linked.session.checker_at(literal).expected_type(literal))


def computed_uses(linked: LinkedSymbols) -> list[EditWarning]:
    message = f"treats member names as data, and may depend on `{linked.name}`"
    places = [use.place(f"`{use.preview}` {message}") for use in keyed_uses(linked)]
    message = f"`{linked.name}` is a key of a dictionary, which may be looked up by a computed key"
    places += [entry.place(message) for entry in _dictionary_entries(linked)]
    return [*(EditWarning("computed-key", place) for place in places), *proxied(linked)]


def _dictionary_entries(linked: LinkedSymbols) -> Iterator[Node]:
    """Members of literals that are taken as a type with an index signature, where no reader need spell them."""
    for occurrence in linked.occurrences if linked.members else ():
        holder = occurrence.holder
        if holder and holder.owner.kind == "ObjectLiteralExpression" and linked.holds(occurrence.outer_keys):
            checker = linked.session.checker_at(holder)
            if checker.any_part("getIndexInfosOfType", checker.expected_type(holder.owner)):
                yield holder


def keyed_uses(linked: LinkedSymbols) -> Iterator[Node]:
    """Where an object that has the member is indexed by a computed key, listed, or made from parsed text."""
    session, program = linked.session, linked.session.program
    if linked.name.startswith("#") or not (linked.members or linked.exports):
        return
    entries, modules = dependants_of(linked), None
    if not linked.members:
        modules = namespace_names(session, entries)
        if not modules:
            return
        texts = ((entry, program.content(entry)) for entry in entries)
        entries = [entry for entry, text in texts if not modules.isdisjoint(_indexed_names(text))]
    for source in program.sources(entries):
        checker = session.checker_of(source.document_id)
        uses = [(use, holder) for use, holder in _uses(checker, source) if modules is None or holder.code in modules]
        types = checker.types_at([holder for _, holder in uses])
        held = linked.is_member_of(checker, types)
        yield from (use for (use, _), has_it in zip(uses, held, strict=True) if has_it)


def _indexed_names(text: bytes) -> set[bytes]:
    """Read backwards from each bracket, which is far quicker than trying every word."""
    indexed = {name[::-1] for name in re.findall(rb"\[([\w$]+)", text[::-1])}
    return indexed.union(re.findall(rb"Object\.(?:keys|entries)\(([\w$]+)", text))


def _uses(checker: Checker, source: Source) -> Iterator[tuple[Node, Node]]:
    """Each use, with the node whose type has the members."""
    root = source.root
    for access in root.descendants("ElementAccessExpression"):
        key = access.child("argumentExpression")
        if key and key.kind not in STRINGS:
            yield access, unwrapped(access.children[0])
    for loop in root.descendants("ForInStatement"):
        yield loop, loop.child("expression") or loop
    parsed = []
    for call in root.descendants("CallExpression"):
        callee = Node(source, call.row + 1).code
        if callee in _LISTERS:
            yield from ((call, unwrapped(argument)) for argument in call.listed("arguments")[:1])
        elif callee == b"JSON.parse" or callee.endswith(b".json"):
            parsed.append(call.owner if call.owner.kind == "AwaitExpression" else call)
    for value, type_ in zip(parsed, checker.types_at(parsed), strict=True):
        if is_any(type_) and value.owner.kind in ("AsExpression", "VariableDeclaration"):
            yield value, value.owner


def reflections(linked: LinkedSymbols) -> list[EditWarning]:
    """Code that learns the symbol's own name at run time: `.name`, a decorator, `eval`."""
    places = []
    declarations = linked.declarations
    for each in linked.occurrences if any(node.kind in _FUNCTIONS for node in declarations) else ():
        used = each.token.owner if each.token.field == "name" else each.token
        reader = used.owner
        if reader.kind == "PropertyAccessExpression" and reader.children[-1].code == b"name" and linked.touches(each):
            read = linked.session.meaning_at(reader.children[-1])
            if read and read.is_standard:
                places.append(reader.place(f"`{reader.preview}` may now give the new name"))
    for node in declarations:
        if any(modifier.kind == "Decorator" for modifier in node.listed("modifiers")):
            places.append(node.place(f"The decorator of `{linked.name}` may depend on its name"))
        if node.kind == "ClassDeclaration" and (at := node.source.text.find(b"constructor.name")) >= 0:
            places.append(node.source.place(at, "`constructor.name` may now give the new name"))
        places += [each.place(f"`{each.preview}` may now give the new name") for each in _own_names(linked, node)]
        if b"eval(" in node.source.text:
            calls = (call for call in node.source.root.descendants("CallExpression") if call.code.startswith(b"eval("))
            places += [call.place(f"`{call.preview}` may use `{linked.name}`") for call in calls]
    return [EditWarning("reflected-name", place) for place in places]


def _own_names(linked: LinkedSymbols, declaration: Node) -> Iterator[Node]:
    """Where a class or function, or a class that it extends, reads its name without spelling it."""
    value = declaration.child("initializer") or declaration
    if value != declaration and value.child("name"):
        return
    references = []
    if value.kind in ("ClassDeclaration", "ClassExpression"):
        classes = (value, *base_classes(linked.session, value))
        references = [each for class_ in classes for each in self_references(class_)]
    elif value.kind in ("FunctionDeclaration", "FunctionExpression"):
        references = [each for each in value.descendants("MetaProperty") if each.code.startswith(b"new")]
    for use in (use for each in references for use in uses_of(each)):
        # `constructor.name` in a class's own file has its warning already.
        is_told = (
            use.source == value.source and value.kind == "ClassDeclaration" and b"constructor.name" in use.owner.code
        )
        if key_read_from(use) == "name" and not is_told:
            yield use.owner
