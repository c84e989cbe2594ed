"""What Java's reflection, its runtime and its frameworks make of a name, which the compiler does not mind."""

import re
from collections.abc import Iterator

from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.names import words_in
from pando.backend.languages.treesitter.description import first_child, words
from pando.backend.model.facts import Declaration
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

TYPES = ("class", "interface", "enum")
_CALLED_BY_THE_RUNTIME = words(
    "main readObject writeObject readObjectNoData readResolve writeReplace serialVersionUID serialPersistentFields"
)
_TEST_CLASS = re.compile(r"Test.*|.*(?:Tests?|TestCase|IT)")
_NAMELESS = re.compile(
    r"Override|Deprecated|Suppress\w*|SafeVarargs|FunctionalInterface|Nullable|No[nt][Nn]ull|Check\w+|Generated|\w*Test"
    r"|Before\w*|After\w*|Disabled|Ignore|DisplayName|Nested|Tag|RunWith|ExtendWith|Mock|Rule|TempDir|VisibleForTesting"
)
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
_SELECTIONS = words("field_access method_invocation object_creation_expression")
_PRINTS = re.compile(r"print\w*|format\w*|append|valueOf|toString|log|info|warn|debug|error")


def java_risks(linked: LinkedNames, new_name: str) -> Iterator[Risk]:
    for declaration in linked.declarations:
        yield from _annotated(linked, declaration)
        if not linked.scope:
            if reason := _why_found_by_name(declaration, new_name):
                yield Risk("found-by-name", declaration.node.place(reason))
            yield from _reflected(linked, declaration)
            yield from _printed(linked, declaration)
    if not linked.scope:
        yield from _strings(linked)


def _why_found_by_name(declaration: Declaration, new_name: str) -> str | None:
    names, text = (declaration.name, new_name), declaration.node.source.text
    if declaration.kind in ("method", "property") and not _CALLED_BY_THE_RUNTIME.isdisjoint(names):
        return "Java's runtime looks for a member of that name"
    if any(each.code == b"native" for each in declaration.node.listed("modifiers")):
        return "A native method is found by its name"
    is_test = b"junit" in text or b"testng" in text or "src/test/" in declaration.node.source.path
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


def _gives_name(modifier: Node) -> bool:
    name = modifier.child("name")
    return bool(name and not _NAMELESS.fullmatch(name.text.rpartition(".")[2]) and _GIVES_NAME.search(modifier.code))


def _annotated(linked: LinkedNames, declaration: Declaration) -> Iterator[Risk]:
    """An annotation that is given a name does not go by the declaration's."""
    node = declaration.node
    own = (node.owner if node.kind == "variable_declarator" else node).listed("modifiers")
    if any(map(_gives_name, own)) or (linked.scope and declaration.kind != "parameter"):
        return
    for modifier in (*own, *(_holder(declaration).listed("modifiers") if _is_key(declaration) else ())):
        name = modifier.child("name")
        if name and not _NAMELESS.fullmatch(name.text.rpartition(".")[2]):
            yield Risk("found-by-name", modifier.place(f"`@{name.text}` may go by the name `{declaration.name}`"))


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
    if not (name := holder.child("name")) or not (is_shown or declaration.kind == "enum-member"):
        return
    analysis = linked.analysis
    sources = analysis.program.sources(analysis.files.spelling(name.text))
    values = {name.text, *(each for source in sources for each in _having_type(linked, source, name.text))}
    for value in sorted(values):
        for source in analysis.program.sources(analysis.files.spelling(value)):
            for mention in analysis.engine.mentions(source, value):
                if _is_made_text(mention.token, is_type=value == name.text):
                    yield Risk(
                        "reflected-name", mention.place(f"The text of a `{name.text}` may spell `{linked.name}`")
                    )


def _having_type(linked: LinkedNames, source: Source, type_name: str) -> Iterator[str]:
    """The names of the variables and methods whose type spells it, or whose value does where it is `var`."""
    for declaration in linked.analysis.engine.declarations(source):
        node = declaration.node
        written = (node.owner if node.kind == "variable_declarator" else node).child("type")
        if written and type_name in words_in(node.code if written.code == b"var" else written.code):
            yield declaration.name


def _is_made_text(name: Node, *, is_type: bool) -> bool:
    value = name
    # From `a` to `b.a` or `b.a()`, and from a type to `Type.CONSTANT`, `Type.values()` or `new Type()`.
    if name.field in (("object", "type") if is_type else ("name", "field")) and name.owner.kind in _SELECTIONS:
        value = name.owner
        if is_type and (called := value.child("name")) and called.text == "valueOf":
            return True
    around = value.owner
    if around.kind == "binary_expression":
        return first_child(around, "+") is not None
    called = around.child("name") if around.kind == "method_invocation" else None
    if called is None or called == value:
        return False
    return bool(_PRINTS.fullmatch(called.text)) if value.role == "argument" else called.text in ("name", "toString")
