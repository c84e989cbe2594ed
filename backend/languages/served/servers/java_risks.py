"""What Java's reflection, its runtime and its frameworks make of a name, which the compiler does not mind."""

import re
from collections.abc import Iterator

from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.servers.java_flows import TYPES, Flow, framework_annotations
from pando.backend.languages.served.servers.java_project import package_of
from pando.backend.languages.treesitter.description import words
from pando.backend.model.facts import Declaration
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

_CALLED_BY_THE_RUNTIME = words(
    "main readObject writeObject readObjectNoData readResolve writeReplace serialVersionUID serialPersistentFields"
)
_TEST_CLASS = re.compile(r"Test.*|.*(?:Tests?|TestCase|IT)")
_GIVES_NAME = re.compile(rb'^[\w@.\s]+\(\s*"|\b(?:name|value|path)\s*=\s*"')
_LOOKS_UP = re.compile(
    rb"\b(?:get(?:Declared)?(?:Method|Field)|find(?:Virtual|Static|[GS]etter|VarHandle)|newUpdater|forName|loadClass)\("
)
_LISTS = {
    "property": re.compile(rb"\bget(?:Declared)?Fields\("),
    "method": re.compile(rb"\bget(?:Declared)?Methods\(|\bmethod\.getName\(|\bgetBeanInfo\("),
    "parameter": re.compile(rb"\bgetRecordComponents\("),
}
_ENCODES = re.compile(
    rb"\b(?:ObjectMapper|JsonMapper|Gson(?:Builder)?|JAXBContext|Yaml|Jsonb|Object(?:In|Out)putStream)\b"
)
_ACCESSOR = re.compile(r"(?:get|set|is)[A-Z]")
_CLASS_NAME = r"(?:\b{}\.class|\bgetClass\(\))\s*\.get(?:Simple|Canonical|Type)?Name\("
# The package of an import that is not from Java's core.
_IMPORTED = re.compile(
    rb"\bimport\s+(?:static\s+)?(?!static\b|java\.(?:lang|util|n?io|math|net|text|time)\.)([a-z]\w*(?:\.[a-z]\w*)*)\."
)


def java_risks(linked: LinkedNames, new_name: str) -> Iterator[Risk]:
    for declaration in linked.declarations:
        yield from _annotated(linked, declaration)
        if not linked.scope:
            if reason := _why_found_by_name(declaration, new_name):
                yield Risk("found-by-name", declaration.node.place(reason))
            yield from _reflected(linked, declaration)
            yield from _printed(linked, declaration)
            yield from _handed_over(linked, declaration)
    if not linked.scope:
        yield from _strings(linked)


def _why_found_by_name(declaration: Declaration, new_name: str) -> str | None:
    names, text = (declaration.name, new_name), declaration.node.source.text
    if declaration.kind in ("method", "property") and not _CALLED_BY_THE_RUNTIME.isdisjoint(names):
        return "Java's runtime looks for a member of that name"
    if any(each.code == b"native" for each in declaration.node.listed("modifiers")):
        return "A native method is found by its name"
    is_test = _is_test(declaration.node.source.path, text)
    if is_test and declaration.kind == "class" and len({bool(_TEST_CLASS.fullmatch(name)) for name in names}) > 1:
        return "A build finds its tests by the beginning or the end of a class's name"
    is_unmarked = is_test and declaration.kind == "method" and b"@Test" not in text
    if is_unmarked and (len({name.startswith("test") for name in names}) > 1 or "suite" in names):
        return "JUnit 3 finds tests by their names"
    return None


def _holder(declaration: Declaration) -> Node:
    """The type of which it is a member."""
    around = (
        each for each in declaration.node.ancestors() if each.kind.endswith("_declaration") and each.child("name")
    )
    return next(around, declaration.node)


def _is_key(declaration: Declaration) -> bool:
    """Whether an encoder would write its name."""
    node = declaration.node
    if declaration.kind == "property":
        return {b"static", b"transient"}.isdisjoint(each.code for each in node.owner.listed("modifiers"))
    if declaration.kind == "method":
        return bool(_ACCESSOR.match(declaration.name))
    return declaration.kind == "enum-member" or node.owner.kind == "record_declaration"


def _annotated(linked: LinkedNames, declaration: Declaration) -> Iterator[Risk]:
    """An annotation that is given a name does not go by the declaration's."""
    node = declaration.node
    own = framework_annotations(node.owner if node.kind == "variable_declarator" else node)
    if any(_GIVES_NAME.search(each.code) for each in own) or (linked.scope and declaration.kind != "parameter"):
        return
    for annotation in (*own, *(framework_annotations(_holder(declaration)) if _is_key(declaration) else ())):
        message = f"`{annotation.text.partition('(')[0]}` may go by the name `{declaration.name}`"
        yield Risk("found-by-name", annotation.place(message))


def _reflected(linked: LinkedNames, declaration: Declaration) -> Iterator[Risk]:
    """Any file can be handed the value."""
    is_type = declaration.kind in TYPES
    reads = re.compile(_CLASS_NAME.format(linked.name).encode()) if is_type else _LISTS.get(declaration.kind)
    wanted = [("reflected-name", reads), ("outside-data", _ENCODES if _is_key(declaration) else None)]
    for entry in linked.analysis.files.sources.values():
        for code, pattern in wanted:
            if pattern and (match := pattern.search(linked.analysis.program.content(entry))):
                place = linked.analysis.source(entry.path).place(
                    match.start(), f"This may read the name `{linked.name}`"
                )
                yield Risk(code, place)


def _strings(linked: LinkedNames) -> Iterator[Risk]:
    """A class's full name anywhere; a plain name in an annotation, or in a program that looks members up."""
    analysis, name = linked.analysis, re.escape(linked.name)
    naming = re.compile(rf'"(?:[\w.$]+[.$#])?{name}(?:\$[\w$]+)?"')
    is_type = any(each.kind in TYPES for each in linked.declarations)
    looks_up = any(_LOOKS_UP.search(analysis.program.content(each)) for each in analysis.files.sources.values())
    # To Java a `$` is a letter, so the index of words does not have the name in "Outer$Inner".
    spelled = linked.name.encode()
    entries = [each for each in analysis.files.sources.values() if spelled in analysis.program.content(each)]
    for source in analysis.program.sources(entries):
        for token in source.nodes(source.table.of_kind("string_literal")):
            if naming.fullmatch(token.text):
                in_annotation = any(each.kind == "annotation" for each in token.ancestors())
                if looks_up or in_annotation or (is_type and "." in token.text):
                    yield Risk("reflected-name", token.place(f"A string names `{linked.name}`"))


def _printed(linked: LinkedNames, declaration: Declaration) -> Iterator[Risk]:
    """An enum's constant is its own text, and a record's text has its name and those of its components."""
    holder = declaration.node if declaration.kind == "class" else _holder(declaration)
    is_shown = holder.kind == "record_declaration" and declaration.kind in ("class", "parameter")
    if is_shown or declaration.kind == "enum-member":
        for text in _flow(linked, declaration, holder, through_fields=False).texts:
            yield Risk("reflected-name", text.place(f"This text may spell `{linked.name}`"))


def _handed_over(linked: LinkedNames, declaration: Declaration) -> Iterator[Risk]:
    """A library can read the keys of whatever it gets. Tests hand values over to compare them."""
    if _is_key(declaration) and _imports_library(linked.analysis):
        for node in _flow(linked, declaration, _holder(declaration), through_fields=True).exits:
            if not _is_test(node.source.path, node.source.text):
                message = f"A library may read the name `{linked.name}` from what it gets here"
                yield Risk("outside-data", node.place(message))


def _flow(linked: LinkedNames, declaration: Declaration, holder: Node, *, through_fields: bool) -> Flow:
    start = [linked.analysis.engine.declaration_at(holder), declaration if declaration.kind == "enum-member" else None]
    return Flow(linked.analysis, filter(None, start), through_fields=through_fields)


def _imports_library(analysis: Analysis) -> bool:
    texts = {path: analysis.program.content(entry) for path, entry in analysis.files.sources.items()}
    own = {package_of(text).encode() for text in texts.values()}
    return any(set(_IMPORTED.findall(text)) - own for path, text in texts.items() if not _is_test(path, text))


def _is_test(path: str, text: bytes) -> bool:
    return b"junit" in text or b"testng" in text or "src/test/" in path
