"""What a rename cannot vouch for: members of libraries, ambient declarations, and files that it cannot follow."""

import re
from collections.abc import Iterator, Sequence
from posixpath import join

from pando.backend.languages.capabilities.unjudged import any_word
from pando.backend.languages.typescript.compiler.checker import IN_COMMENT
from pando.backend.languages.typescript.compiler.paths import is_code, speakable
from pando.backend.languages.typescript.modules.endings import is_declaration_file
from pando.backend.languages.typescript.modules.top_level import AMBIENT_VALUES
from pando.backend.languages.typescript.rename.linked_symbols import Component
from pando.backend.languages.typescript.semantics.imports import SPECIFIER, ImportGraph
from pando.backend.languages.typescript.semantics.occurrences import Occurrence
from pando.backend.languages.typescript.semantics.uncertain import ALIAS_MARKS, unresolved_import
from pando.backend.languages.typescript.syntax.declarations import has_modifier, is_member
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.model.content import decode_text
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import EditWarning, Place, Refusal
from pando.backend.model.syntax import Node

_TEMPLATES = (".vue", ".svelte", ".astro", ".mdx")
_SCRIPT_FILE = re.compile(r"\.([cm]?)jsx?$")


def refuse_outside_ties(component: Component) -> None:
    outside = {key for key in component.keys if isinstance(key, str) and not key.startswith(IN_COMMENT)}
    name = component.name
    places = [
        each.token.place(f"`{name}` is tied to a declaration in {min(tied).partition('#')[0].rpartition('/')[2]}")
        for each in component.occurrences
        if (tied := outside.intersection(each.outer_keys | each.own_keys))
    ]
    summary = f"`{name}` is fixed by code that this change cannot follow."
    hint = "Keep it and add another beside it, or change both sides with compilerCheck false."
    refuse_at(places or list(_described_elsewhere(component)), "external-symbol", summary, hint)


def _described_elsewhere(component: Component) -> Iterator[Place]:
    """An ambient declaration and the code that it describes are unrelated to the compiler."""
    tied = (each.token for each in component.occurrences if component.touches(each))
    if not any(_is_assigned(token) for token in tied):
        for node in filter(_is_ambient_value, component.declarations):
            yield node.place(f"`{component.name}` is only declared here, and defined elsewhere")
    declared = {each.token.source.path: each.token for each in component.occurrences if not component.touches(each)}
    for node in (*component.exports, *component.members):
        twin = _SCRIPT_FILE.sub(r".d.\1ts", node.source.path)
        if twin != node.source.path and twin in declared:
            yield declared[twin].place(f"This file declares the `{component.name}` of {node.source.path}")


def _is_assigned(token: Node) -> bool:
    target = token.owner if token.owner.kind == "PropertyAccessExpression" and token.field == "name" else token
    return target.field == "left" and target.owner.children[1].code in (b"=", b"??=", b"||=")


def _is_ambient_value(node: Node) -> bool:
    value = node.owner if is_member(node) else node
    if value.kind not in AMBIENT_VALUES or has_modifier(value, "ConstKeyword"):
        return False
    is_declared = any(has_modifier(each, "DeclareKeyword") for each in (value, *value.ancestors()) if not each.is_list)
    return is_declared or is_declaration_file(node.source.path)


def refuse_untraced_importers(component: Component) -> None:
    """A file that imports the symbol's package through built output does not see the symbol."""
    session = component.session
    homes = {node.source.path for node in (*component.exports, *component.members)}
    packages = {
        package.name
        for package in session.layout.packages
        if package.name and package.untraced and any(path.startswith(join(package.folder, "")) for path in homes)
    }
    places = []
    strangers = (each for each in component.occurrences if not component.touches(each)) if packages else ()
    for source, token in {each.token.source: each.token for each in strangers if _may_be_imported(each)}.items():
        checker = session.checker_of(source.document_id)
        strings = [(string, spelling(string)) for string in source.root.descendants(*STRINGS)]
        named = [string for string, text in strings if any(f"{text}/".startswith(f"{name}/") for name in packages)]
        for string, module in zip(named, checker.meanings_of_names(named), strict=True):
            if module is None or not module.declarations:
                places.append(
                    token.place(f"`{component.name}` may come from {string.preview}, whose source is not known")
                )
    hint = 'Give the package a tsconfig.json with outDir and rootDir, or a "source" condition in its exports.'
    refuse_at(places, "incomplete-coverage", "A package's entry point could not be traced to its source.", hint)


def unresolved_importers(component: Component, *, checked: bool) -> list[EditWarning]:
    """Imports of the name from modules that the compiler cannot find. One through a bundler's alias is refused."""
    cautions, aliased = [], []
    for each in component.occurrences if component.exports else ():
        if _may_be_imported(each) and (string := unresolved_import(component.session, each.token)):
            place = each.token.place(f"`{component.name}` may come from {string.preview}, which cannot be resolved")
            cautions.append(EditWarning("untied-mention", place))
            aliased += [place] if spelling(string).startswith(ALIAS_MARKS) else []
    if checked:
        hint = "State the bundler's alias under `paths` in tsconfig.json or jsconfig.json, and try again."
        refuse_at(aliased, "incomplete-coverage", "An import could not be followed.", hint)
    return cautions


def _may_be_imported(occurrence: Occurrence) -> bool:
    return not any(isinstance(key, int) for key in occurrence.outer_keys)


def unmanaged_mentions(component: Component, *, checked: bool) -> list[EditWarning]:
    """Mentions in templates and in opaque source. One that imports the symbol is refused."""
    session = component.session
    if not (component.members or component.exports):
        return []
    word = re.compile(any_word([component.name]))
    cautions, importers = [], []
    for entry in session.program.manifest:
        if entry.kind != "file" or entry.language or not (is_code(entry) or entry.name.endswith(_TEMPLATES)):
            continue
        text = decode_text(session.program.content(entry))
        if match := word.search(text):
            line = text.count("\n", 0, match.start()) + 1
            if component.exports and _imports(component, entry, text):
                importers.append(
                    Place(entry.path, line, f"This file imports `{component.name}`, and Pando cannot edit it")
                )
            place = Place(entry.path, line, f"`{component.name}` is mentioned in a file that Pando cannot edit")
            cautions.append(EditWarning("unmanaged-mention", place))
    if importers and checked:
        raise Refusal(
            "incomplete-coverage",
            f"`{component.name}` is imported by {importers[0]}, whose references Pando cannot follow.",
            "Make the change with compilerCheck false, then update the listed files as text.",
            places=importers,
        )
    return cautions


def _imports(component: Component, entry: Entry, text: str) -> bool:
    """Whether a file imports the symbol by name or as part of a namespace, from a module that can supply it."""
    session = component.session
    homes = {node.source.document_id for node in component.declarations}
    suppliers: set[DocumentId] = ImportGraph(session).dependants(homes)
    config = session.layout.nearest_config(entry.folder)
    options = config.options if config else session.checkers[0].project.options
    resolver = session.process.call("createModuleResolver", {"compilerOptions": options})
    folder = f"{session.layout.root}/{speakable(entry.folder)}".rstrip("/")
    try:
        for match in SPECIFIER.finditer(text):
            clause = text[max(text.rfind(word, 0, match.start() + 6) for word in ("import", "export")) : match.start()]
            if (
                match[0].startswith("from")
                and "*" not in clause
                and component.name not in re.findall(r"[\w$]+", clause)
            ):
                continue
            request = {"snapshot": session.number, "resolver": resolver, "containingDirectory": folder}
            found = session.process.call("resolveModuleName", request | {"moduleName": match[2]}).get("resolvedModule")
            target = session.entry_at(found["resolvedFileName"]) if found else None
            # A bundler's alias is unknown to the compiler, and may lead anywhere in the project.
            if target.document_id in suppliers if target else not found and match[2].startswith((".", *ALIAS_MARKS)):
                return True
        return False
    finally:
        session.process.call("releaseModuleResolver", {"resolver": resolver})


def refuse_at(places: Sequence[Place], code: str, summary: str, hint: str) -> None:
    """Refuse if there is any place. The message names the first."""
    if places:
        raise Refusal(code, f"{summary} {places[0]}: {places[0].message}.".lstrip(), hint, places=places)
