"""Uses that cannot be followed: in files that are not read as Python, in broken code, and behind unknown imports."""

import re
from collections.abc import Iterator, Mapping

from pando.backend.languages.python.frameworks.templates import is_template, template_code
from pando.backend.languages.python.project.layout import is_python
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.library_uses import registrars
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.unknown_receivers import escapes_of
from pando.backend.languages.python.semantics.targets import External
from pando.backend.languages.python.syntax.embedded_imports import embedded_imports
from pando.backend.languages.python.syntax.nodes import defined_name, is_docstring
from pando.backend.languages.treesitter.branches import ERROR
from pando.backend.model.content import decode_text, is_binary
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.risks import Risk

_OTHER_CODE = (".pyx", ".pxd", ".pyw", ".wsgi", ".tac")
_PROSE = (".rst", ".md", ".txt", ".doctest")
_RUNS_DOCTESTS = re.compile(rb"doctest[-_]glob|ext\.doctest|DocFileSuite|doctest\.testfile|-m doctest|import testfile")
_SETTINGS = (".toml", ".cfg", ".ini", ".yaml", ".yml", ".conf", ".sh", "Procfile", "Dockerfile", "Makefile")


def coverage_gaps(component: Component, rewritten: Mapping[DocumentId, bytes] | None = None) -> Iterator[EditWarning]:
    """`rewritten` has the templates in which some of the uses have been followed."""
    for source in dict.fromkeys(each.source for each in component.mentions):
        for error in source.root.descendants(ERROR):
            scope = component.variables[0].scope
            if not component.is_local or scope.contains(error) or error.contains(scope):
                message = f"This code cannot be read, in a file that spells `{component.name}`"
                yield hazard("incomplete-coverage", error, message)
    if component.is_local:
        return
    modules = _module_names(component)
    # A script is also imported under that name.
    starts = [*modules, "__main__"] if component.globals else modules
    dotted = re.compile(
        rf"\b(?:{'|'.join(map(re.escape, starts)) or '(?!)'})[.:]{_owners(component)}{component.name}\b"
    )
    for entry in component.analysis.program.manifest:
        if entry.kind == "file" and entry.language != "python" and entry.size <= MAX_SOURCE_BYTES * 4:
            yield from _in_other_file(component, entry, dotted, (rewritten or {}).get(entry.document_id))
            if entry.name.endswith(_PROSE):
                yield from _in_doctests(component, entry, modules)
    for mention in (each for each in component.loose if each.in_string and not is_docstring(each.token)):
        token, imported = mention.token, list(embedded_imports(mention.token.text))
        is_path = len(token.text.split("=")[-1].split()) == 1 and token.kind == "string"
        is_meant = any(map(dotted.search, imported)) or ((is_path or imported) and dotted.search(token.text))
        if is_meant and not component.targets(mention):
            yield hazard("untied-mention", mention, f"`{token.preview}` may be the path by which it is imported")
        elif component.globals and re.search(r"\{[{%]", token.text) and _is_in_tags(component, token.text):
            yield hazard("untied-mention", mention, f"The template `{token.preview}` uses `{component.name}`")
    yield from _unresolved_importers(component, modules)


def _module_names(component: Component) -> set[str]:
    """The last part of the name of each module through which it can be reached."""
    sources = {each.source for each in (*component.globals, *component.members)}
    return {short_name(component.analysis.layout.place_of(source.path)) for source in sources} - {""}


def _owners(component: Component) -> str:
    names = {name.text for each in component.members if (name := each.scope.child("name"))}
    return rf"(?:\w+[.:])*(?:{'|'.join(sorted(names))})\." if names and not component.globals else ""


def _in_other_file(
    component: Component, entry: Entry, dotted: re.Pattern[str], rewritten: bytes | None
) -> Iterator[EditWarning]:
    is_code = is_python(entry) or entry.name.endswith(_OTHER_CODE)
    is_settings = entry.name.endswith(_SETTINGS)
    if not (is_code or is_settings or is_template(entry.path) or "." not in entry.name):
        return
    content = rewritten or component.analysis.program.content(entry)
    is_code = is_code or (content.startswith(b"#!") and b"python" in content[:200].partition(b"\n")[0])
    if not (is_code or is_settings or is_template(entry.path)) or is_binary(content):
        return
    text = decode_text(content)
    # Another file can name a parameter only as a keyword.
    named = re.compile(rf"\b{component.name}\b" + ("" if component.globals or component.members else r"(?=\s*=)"))
    if is_code or is_settings:
        found = (dotted if is_settings else named).search(text)
    elif entry.name.endswith(".ipynb"):
        modules = "|".join(map(re.escape, _module_names(component))) or "(?!)"
        found = named.search(text) if re.search(rf"\b(?:import|from)\b.*\b(?:{modules})\b", text) else None
    else:
        text = template_code(text)
        found = re.search(_in_template(component), text) if component.name in text else None
    if found:
        message = f"`{found[0].strip()}` is in a file that is not renamed with it"
        yield Risk("unmanaged-mention", Place(entry.path, text.count("\n", 0, found.end()) + 1, message))


def _in_doctests(component: Component, entry: Entry, modules: set[str]) -> Iterator[EditWarning]:
    """The examples in a page are code, if the project runs such pages."""
    program = component.analysis.program
    content = program.content(entry)
    if b">>>" not in content or not any(each.encode() in content for each in modules):
        return
    text = decode_text(content)
    found = re.search(rf"(?m)^[ \t]*(?:>>>|\.\.\.) .*\b{component.name}\b", text)
    runners = (each for each in program.manifest if each.kind == "file" and each.name.endswith((".py", *_SETTINGS)))
    if found and any(_RUNS_DOCTESTS.search(program.content(each)) for each in runners):
        line = text.count("\n", 0, found.end()) + 1
        yield Risk("unmanaged-mention", Place(entry.path, line, f"A doctest uses `{component.name}`"))


def _is_in_tags(component: Component, template: str) -> bool:
    return re.search(_in_template(component), template_code(template)) is not None


def _in_template(component: Component) -> str:
    """Objects and modules are passed in. A function gets there through a library, as a filter, a tag or a route."""
    name = re.escape(component.name)
    if component.members or any(escapes_of(component.analysis, each) for each in component.globals):
        return rf"\.{name}\b"
    if component.parameters:
        callees = "|".join(re.escape(defined_name(each.scope)) or "(?!)" for each in component.parameters)
        return rf"\b(?:{callees})\b[^%}}]*\b{name}\s*=(?!=)"
    return rf"""(?:\|\s*|\{{[%{{]-?\s*|\bis\s+|["'](?:[\w.]*\.)?){name}\b""" if registrars(component) else "(?!)"


def _unresolved_importers(component: Component, modules: set[str]) -> Iterator[EditWarning]:
    """An import that nothing here resolves may still find the module, through `sys.path`."""
    analysis, name = component.analysis, component.name
    for mention in (each for each in component.loose if not each.in_string and component.globals):
        owners = [e.name.rpartition(".")[0] for e in component.targets(mention) if isinstance(e, External)]
        if mention.role == "name" and not component.targets(mention):
            owners = [
                each.name for each in analysis.names.starred_modules(mention.source) if isinstance(each, External)
            ]
        for owner in (each for each in owners if each.rstrip("#").rpartition(".")[2] in modules):
            if not analysis.ty.has_member(External(owner), name):
                message = f"`{owner.rstrip('#')}` cannot be resolved, and may be the module that has `{name}`"
                yield hazard("untied-mention", mention, message)
