"""What Go's tools and libraries make of a name, which its type checker does not know."""

import re
from collections.abc import Iterator

from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.servers.go_libraries import handed_to_libraries
from pando.backend.model.facts import Declaration
from pando.backend.model.risks import Risk

_RUN_BY_TESTING = re.compile(r"TestMain$|(?:Test|Benchmark|Fuzz|Example)(?![a-z])")
# The standard library asks for these through interfaces that have no name, of which gopls knows nothing.
_ASKED_FOR = re.compile(r"Error|Unwrap|Is|As|Timeout|Temporary")
_DIRECTIVE = r"^//(?:export|go:linkname) +{}\b"
# Calls that walk a value's fields by reflection, whichever library they are from.
_ENCODER = re.compile(
    rb"\.(?:(?:Unm|M)arshal\w*|New(?:En|De)coder|(?:Should|Must)?Bind\w*|\w*(?:JSON|XML|YAML)|Decode|StructScan)\("
    rb"|\breflect\.(?:Type|Value)(?:Of|For)\b"
)
_PRINTER = re.compile(rb"%[+#]v")
_FORMATS = rb"json|xml|yaml|toml|bson|msgpack|cbor"
_GIVES_KEY = re.compile(rb'\b(%b|db|form|query|uri|header|mapstructure|env|csv):\\?"[^",\\]' % _FORMATS)
_FORMAT_OF_CALL = re.compile(rb"(?i)%b|gob" % _FORMATS)


def go_risks(linked: LinkedNames, new_name: str) -> Iterator[Risk]:
    if linked.scope:
        return
    for declaration in linked.declarations:
        if reason := _why_found_by_name(declaration, new_name):
            yield Risk("found-by-name", declaration.node.place(reason))
        if declaration.kind == "property" and (declaration.name[0].isupper() or new_name[0].isupper()):
            keyed = _formats_with_key(declaration, new_name)
            yield from _encoders(linked, keyed)
            yield from _libraries(linked, declaration, keyed)
    for source in linked.sources(linked.name):
        for match in re.finditer(_DIRECTIVE.format(linked.name).encode(), source.text, re.MULTILINE):
            yield Risk("found-by-name", source.place(match.start(), f"A directive names `{linked.name}`"))
    yield from _examples(linked)
    yield from _assertions(linked)


def _why_found_by_name(declaration: Declaration, new_name: str) -> str | None:
    names = (declaration.name, new_name)
    if declaration.kind == "method" and any(map(_ASKED_FOR.fullmatch, names)):
        return "The standard library looks for a method of that name"
    if declaration.kind != "function":
        return None
    if not {"init", "main"}.isdisjoint(names):
        return "Go runs `init` and `main` for their names"
    old, new = (match[0] if (match := _RUN_BY_TESTING.match(name)) else None for name in names)
    is_test = declaration.node.source.path.endswith("_test.go")
    return "`go test` runs a function for the beginning of its name" if is_test and old != new else None


def _formats_with_key(field: Declaration, new_name: str) -> set[bytes]:
    """Those for which a tag fixes the key. Even so, only an exported field is encoded."""
    tag = (field.node if field.node.kind == "field_declaration" else field.node.owner).child("tag")
    return set(_GIVES_KEY.findall(tag.code)) if tag and field.name[0].isupper() == new_name[0].isupper() else set()


def _goes_by_name(text: bytes, call: re.Match[bytes], keyed: set[bytes]) -> bool:
    """A call that names no format is taken to read one of the field's tags."""
    qualifier = re.split(rb"\W", text[max(call.start() - 20, 0) : call.start()])[-1]
    named = _FORMAT_OF_CALL.search(qualifier + call[0])
    return named[0].lower() not in keyed if named else not keyed


def _encoders(linked: LinkedNames, keyed: set[bytes]) -> Iterator[Risk]:
    """A value reaches them as `any`, so from the packages that use its type, or from those that these use."""
    files = linked.analysis.files
    for path in sorted(linked.paths | files.used_by(linked.paths)):
        text = files.program.content(files.sources[path])
        match = next((call for call in _ENCODER.finditer(text) if _goes_by_name(text, call, keyed)), None)
        match = match or (None if keyed or path.endswith("_test.go") else _PRINTER.search(text))
        if match and not path.startswith("vendor/"):
            message = f"`{linked.name}` may be the key of what is encoded here, unless a tag gives it one"
            yield Risk("outside-data", linked.analysis.source(path).place(match.start(), message))


def _libraries(linked: LinkedNames, field: Declaration, keyed: set[bytes]) -> Iterator[Risk]:
    """Any may read the name, unless it is named after a format for which a tag gives the key. Tests compare values."""
    analysis, files = linked.analysis, linked.analysis.files
    paths = sorted((linked.paths | files.used_by(linked.paths)) - analysis.left_out.keys())
    sources = [analysis.source(path) for path in paths if not path.endswith("_test.go")]
    for name, library in handed_to_libraries(analysis, field, sources):
        named = _FORMAT_OF_CALL.search(library.encode(errors="replace"))
        if not _ENCODER.match(b".%b(" % name.code) and not (named and named[0].lower() in keyed):
            message = f"`{name.text}` is a library's, and may read the name `{linked.name}` from what it gets here"
            yield Risk("outside-data", name.place(message))


def _examples(linked: LinkedNames) -> Iterator[Risk]:
    """`go test` fails on an example whose name is that of nothing."""
    example = re.compile(rb"^func Example(?:\w+_)?%b(?:_\w+)?\(" % linked.name.encode(), re.MULTILINE)
    files = linked.analysis.files
    for path in sorted(path for path in linked.paths if path.endswith("_test.go") and linked.name[0].isupper()):
        for match in example.finditer(files.program.content(files.sources[path])):
            place = linked.analysis.source(path).place(match.start(), f"This example is named after `{linked.name}`")
            yield Risk("found-by-name", place)


def _assertions(linked: LinkedNames) -> Iterator[Risk]:
    """An interface within a function of another package, as in `x.(interface{ Close() })`, is not in gopls's index."""
    analysis, files = linked.analysis, linked.analysis.files
    if linked.start.kind != "method" or not linked.name[0].isupper():
        return
    for source in analysis.program.sources(files.spelling(linked.name)):
        for other in analysis.engine.declared_in(source).get(linked.name, ()):
            if other not in linked.declarations and _is_of_local_interface(other):
                yield Risk("untied-mention", other.node.place(f"A value may be asked for `{linked.name}` here"))


def _is_of_local_interface(method: Declaration) -> bool:
    return method.node.kind == "method_elem" and any(each.kind == "block" for each in method.node.ancestors())
