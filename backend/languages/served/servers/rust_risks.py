"""What Rust's macros, its linker and its documentation tests make of a name, which the compiler does not mind."""

import re
from collections.abc import Iterator

from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.names import offsets_of, words_in
from pando.backend.languages.served.servers.rust_names import BUILT_IN_ATTRIBUTES, STRINGS, names_in_format
from pando.backend.languages.treesitter.description import words
from pando.backend.model.facts import Declaration
from pando.backend.model.refusal import Place
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

_TYPES = ("struct_item", "enum_item", "union_item")
_NAMELESS_DERIVES = words("Clone Copy Debug Default Eq Error Hash Ord PartialEq PartialOrd")
_NAMELESS_ATTRIBUTES = BUILT_IN_ATTRIBUTES | words("async_trait export_name link_name main")
_DERIVED = re.compile(r"\bderive\(([^)]*)\)")
_DEBUGGED = re.compile(rb"\{[^{}]*:[^{}]*\?\}")
_ANY_DEBUG = re.compile(r"\b(?:dyn|impl) [\w:+ ]*\b(?:Debug|Error)\b")
# Their text is read only when the program has failed.
_FAILING = re.compile(r"(?:debug_)?assert|panic|unreachable|todo|unimplemented")
_DOC_LINE = re.compile(rb"^[ \t]*//[/!](.*)", re.MULTILINE)
_FENCE = re.compile(rb"\s*(?:```|~~~)(.*)")
_RUN = re.compile(rb"(?:[\s,]|rust|no_run|should_panic|edition\d+)*")
_INCLUDED_DOC = re.compile(rb'doc\s*=\s*include_str!\("(?:[^"]*/)?([^"/]+)"')


def rust_risks(linked: LinkedNames, new_name: str) -> Iterator[Risk]:
    yield from _made_text(linked)
    if linked.scope:
        return
    for declaration in linked.declarations:
        yield from _found_by_name(declaration, new_name)
        if holder := _type_named_by(declaration):
            yield from _derived(linked, declaration, holder)
    if linked.start.kind in ("class", "enum"):
        for source in linked.analysis.program.sources(linked.analysis.files.spelling("type_name")):
            for mention in linked.analysis.engine.mentions(source, "type_name"):
                if source.text.startswith(b"::<", mention.end):
                    yield Risk("reflected-name", mention.place("This may give the name of the type"))
    if any(map(_is_public, linked.declarations)):
        yield from _examples(linked)


def _found_by_name(declaration: Declaration, new_name: str) -> Iterator[Risk]:
    node = declaration.node
    if declaration.kind == "function" and "main" in (declaration.name, new_name) and node.owner.row == 0:
        yield Risk("found-by-name", node.place("A program starts at `main`"))
    if node.owner.kind == "foreign_mod_item" and b"link_name" not in node.code:
        yield Risk("found-by-name", node.place("The linker finds it by its name"))
    holders = [node, node.owner] if declaration.kind == "method" else [] if node.role == "member" else [node]
    for attribute in (each for holder in holders for each in holder.listed("modifiers")):
        path = re.findall(r"\w+", re.split(r"[(=]", attribute.text.replace("unsafe(", ""))[0])
        # What follows a `derive` on a type is that macro's, and does not replace the type.
        if _NAMELESS_ATTRIBUTES.isdisjoint(path) and not _derives(node):
            yield Risk("found-by-name", attribute.place(f"This attribute may publish the name `{declaration.name}`"))


def _type_named_by(declaration: Declaration) -> Node | None:
    """The struct or enum of which it is the name, a field or a variant."""
    node = declaration.node
    if declaration.kind not in ("class", "enum", "enum-member") and node.kind != "field_declaration":
        return None
    return next((each for each in (node, *node.ancestors()) if each.kind in _TYPES), None)


def _derives(item: Node) -> dict[str, Node]:
    listed = ((each, names) for each in item.listed("modifiers") for names in _DERIVED.findall(each.text))
    return {name: attribute for attribute, names in listed for name in re.findall(r"(\w+)\s*(?:,|$)", names)}


def _derived(linked: LinkedNames, declaration: Declaration, holder: Node) -> Iterator[Risk]:
    derives = _derives(holder)
    has_key = any(
        re.search(rb"\b(?:rename|name)\s*=|\bskip\s*[,)]", x.code) for x in declaration.node.listed("modifiers")
    )
    for name in sorted(derives.keys() - _NAMELESS_DERIVES) if declaration.node != holder and not has_key else ():
        yield Risk("outside-data", derives[name].place(f"`{name}` may make a key or a word of `{linked.name}`"))
    # An enum's own name is not in its debugging text.
    if "Debug" in derives and declaration.kind != "enum" and (name_node := holder.child("name")):
        for place in _printed(linked.analysis, name_node.text):
            yield Risk("reflected-name", place)


def _printed(analysis: Analysis, type_name: str) -> Iterator[Place]:
    """Each `{:?}` whose call has a value that is of this type, holds one, or is of a type that is not known there."""
    program = analysis.program
    entries = [entry for entry in analysis.files.sources.values() if _DEBUGGED.search(program.content(entry))]
    for source in program.sources(entries):
        for string in source.nodes(source.table.of_kind(*STRINGS)):
            if not _DEBUGGED.search(string.code) or string.owner.kind != "token_tree" or _FAILING.match(_macro(string)):
                continue
            values = [each for each in string.owner.descendants("identifier", "self", ")") if each.row > string.row]
            offsets = [*(each.start for each in values), *(each.start for each in names_in_format(string))]
            is_unknown = any(_ANY_DEBUG.search(analysis.hover(source, offset)) for offset in offsets)
            if is_unknown or _may_hold(analysis, analysis.types_at(source.path, offsets), type_name):
                yield string.place(f"This may print a `{type_name}` with the names of its parts")


def _may_hold(analysis: Analysis, types: list[Declaration], type_name: str) -> bool:
    if any(each.kind in ("type-parameter", "interface") for each in types):
        return True
    # A type that spells `dyn` may hold any other.
    holders = [type_name, "dyn"]
    for name in holders:
        for source in analysis.program.sources(analysis.files.spelling(name)):
            declared = (each for each in analysis.engine.declarations(source) if each.kind in ("class", "enum", "type"))
            holders += (each.name for each in declared if each.name not in holders and name in words_in(each.node.code))
    return any(each.name in holders for each in types)


def _macro(token: Node) -> str:
    """The name of the innermost macro that is called with it."""
    text = token.source.text
    for tree in (each for each in token.ancestors() if each.kind == "token_tree"):
        if match := re.search(rb"(\w+)!\s*\Z", text[max(tree.start - 80, 0) : tree.start]):
            return match[1].decode()
    return ""


def _made_text(linked: LinkedNames) -> Iterator[Risk]:
    analysis = linked.analysis
    quoting = {"stringify", "dbg"} | {
        each.name
        for source in analysis.program.sources(analysis.files.spelling("stringify"))
        for each in analysis.engine.declarations(source)
        if each.node.kind == "macro_definition" and b"stringify" in each.node.code
    }
    for mention in linked.mentions:
        if (macro := _macro(mention.token)) in quoting:
            yield Risk("reflected-name", mention.place(f"`{macro}!` may make a text of `{linked.name}`"))


def _is_public(declaration: Declaration) -> bool:
    """A variant is as public as its enum, and a trait's item as the trait."""
    node = declaration.node
    is_own = node.kind != "enum_variant" and node.owner.kind != "trait_item"
    item = node if is_own else next(each for each in node.ancestors() if each.kind in ("enum_item", "trait_item"))
    return node.kind == "macro_definition" or any(each.code == b"pub" for each in item.children)


def _examples(linked: LinkedNames) -> Iterator[Risk]:
    """`cargo test` compiles the code in documentation, as a user of the crate."""
    analysis, message = linked.analysis, f"An example in the documentation spells `{linked.name}`"
    program, included = analysis.program, set[bytes]()
    for entry in analysis.files.sources.values():
        included.update(_INCLUDED_DOC.findall(program.content(entry)))
    pages = [
        each for each in program.manifest if each.kind == "file" and each.name.encode(errors="replace") in included
    ]
    for entry in (*analysis.files.spelling(linked.name), *pages):
        fence = None
        for number, whole in enumerate(program.content(entry).split(b"\n"), 1):
            line = whole if entry in pages else doc[1] if (doc := _DOC_LINE.match(whole)) else b""
            if opening := _FENCE.match(line):
                fence = opening if fence is None else None
            elif fence and _RUN.fullmatch(fence[1]) and any(at >= 0 for at in offsets_of(linked.name, line)):
                yield Risk("unseen-code", Place(entry.path, number, message))
