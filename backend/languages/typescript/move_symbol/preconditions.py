"""What can move at all, and whether the target is a place where it means the same."""

import re

from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.components.markup.tree import dialect_of, is_javascript
from pando.backend.languages.typescript.effects.call_syntax import expando_owner, is_directive
from pando.backend.languages.typescript.modules.endings import is_declaration_file
from pando.backend.languages.typescript.modules.graph import JSX, ModuleGraph
from pando.backend.languages.typescript.modules.mentions import leading_text, loading_calls
from pando.backend.languages.typescript.modules.top_level import (
    TopLevel,
    is_erased,
    is_reference,
    member_read,
    names_declared_by,
    statement_of,
)
from pando.backend.languages.typescript.move_symbol.move import Move
from pando.backend.languages.typescript.semantics.jsx import jsx_pragmas
from pando.backend.languages.typescript.syntax.declarations import is_per_instance, is_svelte_prop
from pando.backend.languages.typescript.syntax.grammar import CLASSES, FUNCTIONS
from pando.backend.languages.typescript.syntax.names import tokens_spelling
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import EditWarning, Place, Refusal
from pando.backend.model.syntax import Node

_OPTIONS = {
    JSX: ("jsx", "jsxFactory", "jsxFragmentFactory", "jsxImportSource"),
    ("Decorator",): ("experimentalDecorators", "emitDecoratorMetadata"),
    CLASSES: ("useDefineForClassFields",),
}
_TYPE_TAG = re.compile(rb"@(?:type|param|returns?|template|satisfies)\s*\{")


def units_of_symbol(graph: ModuleGraph, symbol: Symbol) -> tuple[str, list[Node]]:
    """The symbol's name at the top of its file, and the statements and declarators that make it up."""
    top, first = graph.top(symbol.source.document_id), symbol.declarations[0].node
    if first.row == 0:
        raise _unmovable(first, "This is a whole file", "Move it with move-entry.")
    if symbol.kind == "alias":
        raise _unmovable(
            first, f"This `{symbol.name}` only imports or re-exports", "Give the symbol that it stands for."
        )
    exported = top.exports["default"].local if first.kind == "ExportAssignment" else None
    name = exported or symbol.name
    units = top.declared.get(name, [])
    for node in (each.node for each in symbol.declarations):
        if node.source.document_id != top.source.document_id:
            raise _unmovable(node, f"`{name}` is also declared in this other file", "Join its declarations first.")
        declarator = next(each for each in (node, *node.ancestors()) if "Binding" not in each.kind and not each.is_list)
        if not units or not (exported or declarator in units or expando_owner(statement_of(node)) == name):
            raise _unmovable(node, f"`{name}` is not declared at the top level", "Move it with insert.")
    for unit in units:
        if len(names_declared_by(unit)) > 1:
            raise _unmovable(unit, f"One pattern declares `{name}` and others", "Give it a declaration of its own.")
    if any((unit.child("initializer") or unit).kind in (*FUNCTIONS, *CLASSES) for unit in units):
        units = [*units, *(statement for statement in top.statements if expando_owner(statement) == name)]
    return name, sorted(units, key=lambda unit: unit.row)


def admit(move: Move) -> None:
    for top in (move.old, move.new):
        _require_module(move.graph, top)
    old, new = move.old.source, move.new.source
    code = [unit for unit in move.units if not is_erased(unit)]
    elements = [each for unit in code for each in unit.descendants(*JSX)]
    problem = None
    if is_javascript(new) and not is_javascript(old):
        problem = move.units[0].place("This is TypeScript, and the target is JavaScript")
    elif is_javascript(old) != is_javascript(new) and any(_TYPE_TAG.search(old.text, *span) for span in move.spans):
        problem = move.units[0].place("TypeScript would ignore the types in its comments")
    elif is_declaration_file(old.path) != is_declaration_file(new.path) and not move.graph.is_type(move.origin):
        problem = move.units[0].place("A value cannot pass between a declaration file and code that runs")
    elif elements and not is_javascript(new) and not dialect_of(new)[0].endswith(".tsx"):
        problem = elements[0].place("The target cannot hold JSX")
    elif is_component(new) and (not move.new.statements or is_per_instance(move.new.statements[-1])):
        problem = new.root.place("What the script of a component's instance declares cannot be imported")
    elif any(map(is_svelte_prop, move.units)):
        problem = move.units[0].place("It is a member of the component")
    if problem:
        raise move.refusal("file-mismatch", [problem])
    places = [*_differing_settings(move, code), *_ties_to_file(move)] if code else []
    places += [
        unit.place("Each instance of the component has its own, and they would share one")
        for unit in code
        if is_per_instance(unit) and not _is_constant(unit)
    ]
    move.obstacles += [EditWarning("file-mismatch", place) for place in places]


def _is_constant(unit: Node) -> bool:
    value = unit.child("initializer") or unit
    is_fixed = unit.kind != "VariableDeclaration" or unit.owner.code.startswith(b"const")
    return is_fixed and (
        value.kind in (*FUNCTIONS, "EnumDeclaration") or (value.size == 1 and value.kind != "Identifier")
    )


def _unmovable(node: Node, message: str, hint: str) -> Refusal:
    place = node.place(message)
    return Refusal("not-movable", f"{place}: {message}.", hint, places=[place])


def _require_module(graph: ModuleGraph, top: TopLevel) -> None:
    source = top.source
    if is_component(source):
        return
    assignments = [each for each in top.statements if each.kind == "ExportAssignment" and each.children[1].code == b"="]
    has_syntax = bool(source.root.descendants("ImportDeclaration", "ExportKeyword"))
    if assignments or (
        source.language == "js" and not has_syntax and re.search(rb"\b(?:exports|require)\b", source.text)
    ):
        node = (assignments or top.statements or [source.root])[0]
        raise _unmovable(node, "This file is CommonJS", "Convert it to import and export first, or use insert.")
    if top.statements and not has_syntax and graph.session.meaning_at(source.root) is None:
        raise _unmovable(top.statements[0], "This file is a script, whose names are global", "Add `export {}` first.")


def _differing_settings(move: Move, code: list[Node]) -> list[Place]:
    resolver = move.graph.resolver
    entries = [move.graph.entry(each) for each in (move.home, move.target)]
    old, new = map(resolver.options, entries)
    places = [
        found[0].place(f"The target is compiled with another `{option}`")
        for kinds, options in _OPTIONS.items()
        for option in options
        if old.get(option) != new.get(option) and (found := [e for unit in code for e in unit.descendants(*kinds)])
    ]
    has_jsx = any(unit.descendants(*JSX) for unit in code)
    if has_jsx and jsx_pragmas(move.old.source.text) != jsx_pragmas(move.new.source.text):
        places.append(code[0].place("The two files have different @jsx comments"))
    ours, theirs = (
        {each.children[0].text[1:-1] for each in top.statements if is_directive(each)} - {"use strict"}
        for top in (move.old, move.new)
    )
    places += [code[0].place(f'Only one of the two files says "{each}"') for each in sorted(ours ^ theirs)]
    if entries[1].language == "js" and resolver.format_of(entries[0]) != resolver.format_of(entries[1]):
        places.append(code[0].place("One of the two files is an ES module, and the other CommonJS"))
    return places


def _ties_to_file(move: Move) -> list[Place]:
    """Code that asks where it is. Paths that it builds from a fixed text are followed instead."""
    source = move.old.source
    same_folder = move.graph.entry(move.home).folder == move.graph.entry(move.target).folder
    calls = [(kind, argument) for kind, argument in loading_calls(source) if move.travels(move.home, argument.start)]
    followed = {argument.owner for _, argument in calls if same_folder or leading_text(argument)}
    tied = [argument for kind, argument in calls if argument.owner not in followed and kind != "mock"]
    for unit in move.units:
        for meta in unit.descendants("MetaProperty"):
            member = meta.owner.children[-1].code if member_read(meta) else b""
            is_free = member in (b"env", b"resolve", b"glob") or (member == b"dirname" and same_folder)
            if meta.code.startswith(b"import") and not is_free and meta.owner.owner not in followed:
                tied.append(meta.owner if member else meta)
    names = {"__filename", "module", "exports", *(() if same_folder else ("__dirname",))}
    tokens = [each for each in tokens_spelling(source, names) if each.kind == "Identifier" and is_reference(each)]
    if tokens:
        uses = move.uses(move.old, [name for name in names if not move.old.binds(name)])
        tied += [token for some in uses.values() for token in some if move.travels(move.home, token.start)]
    return [node.place(f"`{node.preview}` depends on the file that holds it") for node in tied]
