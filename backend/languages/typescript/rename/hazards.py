"""Renames that compile and keep every reference, and still change what the program does."""

import re
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import is_any
from pando.backend.languages.typescript.rename.coverage import refuse_at
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.syntax.declarations import declaration_at, has_modifier, is_member
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node

_ALWAYS_READ = ("toString", "valueOf", "toLocaleString", "__proto__", "constructor")
_CALLED = ("then", "toJSON")
_ELEMENT_HOOKS = (
    *("connectedCallback", "disconnectedCallback", "adoptedCallback", "attributeChangedCallback"),
    "observedAttributes",
)
_OF_FUNCTIONS = ("name", "length", "prototype")
_COMMONJS_NAMES = ("require", "module", "exports", "__dirname", "__filename")
_ITERATOR = re.compile(rb"Symbol\.(?:asyncI|i)terator")
_STAR_EXPORT = re.compile(rb"export\s*(?:type\s*)?\*\s*from")


def refuse_runtime_names(linked: LinkedSymbols, new_name: str) -> None:
    places = [
        node.place(f"`{name}` is a name that the runtime itself looks up")
        for name in (linked.name, new_name)
        for node in (*linked.members, *linked.exports)
        if is_looked_up(linked, node, name)
    ]
    hint = "Keep such a member and add one beside it, or choose a name that the runtime does not use."
    refuse_at(places, "runtime-name", "", hint)


def is_looked_up(linked: LinkedSymbols, node: Node, name: str) -> bool:
    if not is_member(node):
        if name == "then":
            # `await import(…)` would call it.
            return is_exported(linked, node) and _may_be_called(linked, node)
        is_commonjs = node.source.path.endswith((".cjs", ".cts")) or b"module.exports" in node.source.text
        return name in _COMMONJS_NAMES and name != linked.name and is_commonjs
    if name in _ALWAYS_READ:
        return True
    if name in _CALLED:
        return _may_be_called(linked, node)
    if name in _ELEMENT_HOOKS:
        return bool(node.owner.listed("heritageClauses"))
    if name in _OF_FUNCTIONS and has_modifier(node, "StaticKeyword"):
        return True
    if name == "length":
        return any(each.isdigit() for each in _sibling_names(node))
    if name in ("next", "return", "throw"):
        is_iterator = name == "next" or "next" in _sibling_names(node)
        return is_iterator and _ITERATOR.search(node.source.text) is not None and _may_be_called(linked, node)
    if name in ("done", "value") and _ITERATOR.search(node.source.text):
        return any((found := declaration_at(above)) and found.name == "next" for above in node.ancestors())
    return False


def is_exported(linked: LinkedSymbols, node: Node) -> bool:
    checker = linked.session.checker_at(node)
    exported = checker.export_of(checker.module_of(node.source), linked.name)
    return exported is not None and linked.holds(exported.keys)


def _may_be_called(linked: LinkedSymbols, node: Node) -> bool:
    declaration = declaration_at(node)
    checker = linked.session.checker_at(node)
    type_ = checker.types_at([declaration.name_node if declaration and declaration.name_node else node])[0]
    return is_any(type_) or checker.any_part("getSignaturesOfType", type_, kind=0)


def _siblings(member: Node) -> Iterator[tuple[Node, str]]:
    is_static = has_modifier(member, "StaticKeyword")
    for sibling in member.parent.values if member.parent and member.parent.is_list else ():
        if (found := declaration_at(sibling)) and has_modifier(sibling, "StaticKeyword") == is_static:
            yield sibling, found.name


def _sibling_names(member: Node) -> list[str]:
    return [name for _, name in _siblings(member)]


def refuse_clashes(linked: LinkedSymbols, new_name: str) -> None:
    """The compiler reports neither kind in unchecked JavaScript, nor a hidden export anywhere."""
    places = [
        sibling.place(f"`{new_name}` is already a member here")
        for member in linked.members
        for sibling, name in _siblings(member)
        if name == new_name
    ]
    hint = "Choose a name that is not in use there, or rename the other symbol first."
    refuse_at(places or list(_hidden_exports(linked, new_name)), "binding-changed", "", hint)


def _hidden_exports(linked: LinkedSymbols, new_name: str) -> Iterator[Place]:
    session = linked.session
    for source in session.sources_with(_STAR_EXPORT.search) if linked.exports else ():
        checker = session.checker_of(source.document_id)
        module = checker.module_of(source)
        shown = checker.export_of(module, linked.name)
        if shown is None:
            continue
        stars = [each for each in source.root.descendants("ExportDeclaration") if not each.child("exportClause")]
        if stars and linked.holds(shown.keys) and checker.export_of(module, new_name):
            yield stars[0].place(f"This module would have two exports named `{new_name}`, and one would be hidden")
        specifiers = [specifier for star in stars if (specifier := star.child("moduleSpecifier"))]
        for specifier, target in zip(specifiers, checker.meanings_of_names(specifiers), strict=True):
            offered = checker.export_of(target, linked.name)
            if offered and linked.holds(offered.keys) != linked.holds(shown.keys):
                same = checker.targets([offered, shown])
                if not (same[0] and same[1] and same[0].keys == same[1].keys):
                    yield specifier.place(
                        f"The `{linked.name}` of {specifier.preview} is hidden here, and would be exported"
                    )
