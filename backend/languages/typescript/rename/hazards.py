"""Renames that compile and keep every reference, and still change what the program does."""

import re
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import is_any
from pando.backend.languages.typescript.rename.coverage import refuse_at
from pando.backend.languages.typescript.rename.linked_symbols import Component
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


def refuse_runtime_names(component: Component, new_name: str) -> None:
    places = [
        node.place(f"`{name}` is a name that the runtime itself looks up")
        for name in (component.name, new_name)
        for node in (*component.members, *component.exports)
        if is_looked_up(component, node, name)
    ]
    hint = "Keep such a member and add one beside it, or choose a name that the runtime does not use."
    refuse_at(places, "runtime-name", "", hint)


def is_looked_up(component: Component, node: Node, name: str) -> bool:
    if not is_member(node):
        if name == "then":
            # `await import(…)` would call it.
            return is_exported(component, node) and _may_be_called(component, node)
        is_commonjs = node.source.path.endswith((".cjs", ".cts")) or b"module.exports" in node.source.text
        return name in _COMMONJS_NAMES and name != component.name and is_commonjs
    if name in _ALWAYS_READ:
        return True
    if name in _CALLED:
        return _may_be_called(component, node)
    if name in _ELEMENT_HOOKS:
        return bool(node.owner.listed("heritageClauses"))
    if name in _OF_FUNCTIONS and has_modifier(node, "StaticKeyword"):
        return True
    if name == "length":
        return any(each.isdigit() for each in _sibling_names(node))
    if name in ("next", "return", "throw"):
        is_iterator = name == "next" or "next" in _sibling_names(node)
        return is_iterator and _ITERATOR.search(node.source.text) is not None and _may_be_called(component, node)
    if name in ("done", "value") and _ITERATOR.search(node.source.text):
        return any((found := declaration_at(above)) and found.name == "next" for above in node.ancestors())
    return False


def is_exported(component: Component, node: Node) -> bool:
    checker = component.session.checker_at(node)
    exported = checker.export_of(checker.module_of(node.source), component.name)
    return exported is not None and component.holds(exported.keys)


def _may_be_called(component: Component, node: Node) -> bool:
    declaration = declaration_at(node)
    checker = component.session.checker_at(node)
    type_ = checker.types_at([declaration.name_node if declaration and declaration.name_node else node])[0]
    return is_any(type_) or checker.any_part("getSignaturesOfType", type_, kind=0)


def _siblings(member: Node) -> Iterator[tuple[Node, str]]:
    is_static = has_modifier(member, "StaticKeyword")
    for sibling in member.parent.values if member.parent and member.parent.is_list else ():
        if (found := declaration_at(sibling)) and has_modifier(sibling, "StaticKeyword") == is_static:
            yield sibling, found.name


def _sibling_names(member: Node) -> list[str]:
    return [name for _, name in _siblings(member)]


def refuse_clashes(component: Component, new_name: str) -> None:
    """The compiler reports neither kind in unchecked JavaScript, nor a hidden export anywhere."""
    places = [
        sibling.place(f"`{new_name}` is already a member here")
        for member in component.members
        for sibling, name in _siblings(member)
        if name == new_name
    ]
    hint = "Choose a name that is not in use there, or rename the other symbol first."
    refuse_at(places or list(_hidden_exports(component, new_name)), "binding-changed", "", hint)


def _hidden_exports(component: Component, new_name: str) -> Iterator[Place]:
    session = component.session
    for source in session.sources_with(_STAR_EXPORT.search) if component.exports else ():
        checker = session.checker_of(source.document_id)
        module = checker.module_of(source)
        shown = checker.export_of(module, component.name)
        if shown is None:
            continue
        stars = [each for each in source.root.descendants("ExportDeclaration") if not each.child("exportClause")]
        if stars and component.holds(shown.keys) and checker.export_of(module, new_name):
            yield stars[0].place(f"This module would have two exports named `{new_name}`, and one would be hidden")
        specifiers = [specifier for star in stars if (specifier := star.child("moduleSpecifier"))]
        for specifier, target in zip(specifiers, checker.meanings_of_names(specifiers), strict=True):
            offered = checker.export_of(target, component.name)
            if offered and component.holds(offered.keys) != component.holds(shown.keys):
                same = checker.targets([offered, shown])
                if not (same[0] and same[1] and same[0].keys == same[1].keys):
                    yield specifier.place(
                        f"The `{component.name}` of {specifier.preview} is hidden here, and would be exported"
                    )
