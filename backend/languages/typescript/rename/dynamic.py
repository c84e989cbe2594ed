"""Warnings about code that uses names as data, which no compiler can follow."""

import re
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import Checker, is_any
from pando.backend.languages.typescript.rename.linked_symbols import Component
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


def untied_mentions(component: Component, *, strings: bool) -> list[EditWarning]:
    """Members reached through `any`, and strings that may serve as keys."""
    cautions = []
    for each in component.occurrences if component.members or component.exports else ():
        token = each.token
        if strings and component.members and not component.touches(each) and _is_key_for_any(component, each):
            message = f"`{token.owner.preview}` was left as it is: its object is taken as `any`"
            cautions.append(EditWarning("untied-mention", token.place(message)))
        if not is_untied(each):
            continue
        if token.kind in STRINGS and (strings or token.field == "argumentExpression"):
            cautions.append(EditWarning("untied-mention", token.place(f"The string {token.preview} was left as it is")))
        elif token.owner.kind in ("PropertyAccessExpression", "BindingElement") and token.field != "expression":
            message = f"`{token.owner.preview}` was left as it is: the type that it reads from is not known"
            cautions.append(EditWarning("untied-mention", token.place(message)))
    return cautions


def _is_key_for_any(component: Component, occurrence: Occurrence) -> bool:
    literal = occurrence.holder and occurrence.holder.owner
    is_key = literal is not None and literal.kind == "ObjectLiteralExpression"
    return bool(literal and is_key and is_any(component.session.checker_at(literal).expected_type(literal)))


def computed_uses(component: Component) -> list[EditWarning]:
    message = f"treats member names as data, and may depend on `{component.name}`"
    places = [use.place(f"`{use.preview}` {message}") for use in keyed_uses(component)]
    message = f"`{component.name}` is a key of a dictionary, which may be looked up by a computed key"
    places += [entry.place(message) for entry in _dictionary_entries(component)]
    return [*(EditWarning("computed-key", place) for place in places), *proxied(component)]


def _dictionary_entries(component: Component) -> Iterator[Node]:
    """Members of literals that are taken as a type with an index signature, where no reader need spell them."""
    for occurrence in component.occurrences if component.members else ():
        holder = occurrence.holder
        if holder and holder.owner.kind == "ObjectLiteralExpression" and component.holds(occurrence.outer_keys):
            checker = component.session.checker_at(holder)
            if checker.any_part("getIndexInfosOfType", checker.expected_type(holder.owner)):
                yield holder


def keyed_uses(component: Component) -> Iterator[Node]:
    """Where an object that has the member is indexed by a computed key, listed, or made from parsed text."""
    session, program = component.session, component.session.program
    if component.name.startswith("#") or not (component.members or component.exports):
        return
    entries, modules = dependants_of(component), None
    if not component.members:
        modules = namespace_names(session, entries)
        if not modules:
            return
        texts = ((entry, program.content(entry)) for entry in entries)
        entries = [entry for entry, text in texts if not modules.isdisjoint(_indexed_names(text))]
    for source in program.sources(entries):
        checker = session.checker_of(source.document_id)
        uses = [(use, holder) for use, holder in _uses(checker, source) if modules is None or holder.code in modules]
        types = checker.types_at([holder for _, holder in uses])
        for (use, _), members in zip(uses, checker.properties([(each, component.name) for each in types]), strict=True):
            if any(component.holds(member.keys) for member in members):
                yield use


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


def reflections(component: Component) -> list[EditWarning]:
    """Code that learns the symbol's own name at run time: `.name`, a decorator, `eval`."""
    places = []
    declarations = component.declarations
    for each in component.occurrences if any(node.kind in _FUNCTIONS for node in declarations) else ():
        used = each.token.owner if each.token.field == "name" else each.token
        reader = used.owner
        if (
            reader.kind == "PropertyAccessExpression"
            and reader.children[-1].code == b"name"
            and component.touches(each)
        ):
            read = component.session.meaning_at(reader.children[-1])
            if read and read.is_standard:
                places.append(reader.place(f"`{reader.preview}` may now give the new name"))
    for node in declarations:
        if any(modifier.kind == "Decorator" for modifier in node.listed("modifiers")):
            places.append(node.place(f"The decorator of `{component.name}` may depend on its name"))
        if node.kind == "ClassDeclaration" and (at := node.source.text.find(b"constructor.name")) >= 0:
            places.append(node.source.place(at, "`constructor.name` may now give the new name"))
        places += [each.place(f"`{each.preview}` may now give the new name") for each in _own_names(component, node)]
        if b"eval(" in node.source.text:
            calls = (call for call in node.source.root.descendants("CallExpression") if call.code.startswith(b"eval("))
            places += [call.place(f"`{call.preview}` may use `{component.name}`") for call in calls]
    return [EditWarning("reflected-name", place) for place in places]


def _own_names(component: Component, declaration: Node) -> Iterator[Node]:
    """Where a class or function, or a class that it extends, reads its name without spelling it."""
    value = declaration.child("initializer") or declaration
    if value != declaration and value.child("name"):
        return
    references = []
    if value.kind in ("ClassDeclaration", "ClassExpression"):
        classes = (value, *base_classes(component.session, value))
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
