"""What a rename cannot vouch for: members of libraries, ambient declarations, and files that it cannot follow."""

import re
from collections.abc import Iterator, Sequence
from posixpath import join

from pando.backend.languages.capabilities.unjudged import any_word
from pando.backend.languages.typescript.compiler.checker import IN_COMMENT, is_any
from pando.backend.languages.typescript.compiler.paths import is_code, is_component
from pando.backend.languages.typescript.modules.endings import is_declaration_file
from pando.backend.languages.typescript.modules.resolve import Resolver
from pando.backend.languages.typescript.modules.top_level import AMBIENT_VALUES
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.semantics.file_imports import SPECIFIER
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.occurrences import LITERALS, Occurrence
from pando.backend.languages.typescript.semantics.uncertain import ALIAS_MARKS, is_untied, unresolved_import
from pando.backend.languages.typescript.syntax.declarations import has_modifier, is_member
from pando.backend.languages.typescript.syntax.names import STRINGS, kebab_case, spelling
from pando.backend.model.content import decode_text
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import MISSING, Node

_TEMPLATES = (".vue", ".svelte", ".astro", ".mdx")
_SCRIPT_FILE = re.compile(r"\.([cm]?)jsx?$")
_READERS = ("PropertyAccessExpression", "QualifiedName", "BindingElement")


def refuse_outside_ties(linked: LinkedSymbols) -> None:
    outside = {key for key in linked.keys if isinstance(key, str) and not key.startswith(IN_COMMENT)}
    name = linked.name
    places = [
        each.token.place(f"`{name}` is tied to a declaration in {min(tied).partition('#')[0].rpartition('/')[2]}")
        for each in (linked.occurrences if outside else ())
        if (tied := outside.intersection(each.outer_keys | each.own_keys))
    ]
    summary = f"`{name}` is fixed by code that this change cannot follow."
    hint = "Keep it and add another beside it, or change both sides with compilerCheck false."
    refuse_at(places or list(_described_elsewhere(linked)), "external-symbol", summary, hint)


def _described_elsewhere(linked: LinkedSymbols) -> Iterator[Place]:
    """An ambient declaration and the code that it describes are unrelated to the compiler."""
    tied = (each.token for each in linked.occurrences if linked.touches(each))
    ambient = list(filter(_is_ambient_value, linked.declarations))
    if ambient and not any(_is_assigned(token) for token in tied):
        for node in ambient:
            yield node.place(f"`{linked.name}` is only declared here, and defined elsewhere")
    declared = {each.token.source.path: each.token for each in linked.occurrences if not linked.touches(each)}
    for node in (*linked.exports, *linked.members):
        twin = _SCRIPT_FILE.sub(r".d.\1ts", node.source.path)
        if twin != node.source.path and twin in declared:
            yield declared[twin].place(f"This file declares the `{linked.name}` of {node.source.path}")


def _is_assigned(token: Node) -> bool:
    target = token.owner if token.owner.kind == "PropertyAccessExpression" and token.field == "name" else token
    return target.field == "left" and target.owner.children[1].code in (b"=", b"??=", b"||=")


def _is_ambient_value(node: Node) -> bool:
    value = node.owner if is_member(node) else node
    if value.kind not in AMBIENT_VALUES or has_modifier(value, "ConstKeyword"):
        return False
    is_declared = any(has_modifier(each, "DeclareKeyword") for each in (value, *value.ancestors()) if not each.is_list)
    return is_declared or is_declaration_file(node.source.path)


def refuse_untraced_importers(linked: LinkedSymbols) -> None:
    """A file that imports the symbol's package through built output does not see the symbol."""
    session = linked.session
    homes = {node.source.path for node in (*linked.exports, *linked.members)}
    packages = {
        package.name
        for package in session.layout.packages
        if package.name and package.untraced and any(path.startswith(join(package.folder, "")) for path in homes)
    }
    places = []
    strangers = (each for each in linked.occurrences if not linked.touches(each)) if packages else ()
    for source, token in {each.token.source: each.token for each in strangers if _may_be_imported(each)}.items():
        checker = session.checker_of(source.document_id)
        strings = [(string, spelling(string)) for string in source.root.descendants(*STRINGS)]
        named = [string for string, text in strings if any(f"{text}/".startswith(f"{name}/") for name in packages)]
        for string, module in zip(named, checker.meanings_of_names(named), strict=True):
            if module is None or not module.declarations:
                places.append(token.place(f"`{linked.name}` may come from {string.preview}, whose source is not known"))
    hint = 'Give the package a tsconfig.json with outDir and rootDir, or a "source" condition in its exports.'
    refuse_at(places, "incomplete-coverage", "A package's entry point could not be traced to its source.", hint)


def unresolved_importers(linked: LinkedSymbols, *, checked: bool) -> list[Risk]:
    """Imports of the name from modules that the compiler cannot find. One through a bundler's alias is refused."""
    risks, aliased = [], []
    for each in linked.occurrences if linked.exports and not linked.is_import else ():
        if _may_be_imported(each) and (string := unresolved_import(linked.session, each.token)):
            place = each.token.place(f"`{linked.name}` may come from {string.preview}, which cannot be resolved")
            risks.append(Risk("untied-mention", place))
            aliased += [place] if spelling(string).startswith(ALIAS_MARKS) else []
    if checked:
        hint = "State the bundler's alias under `paths` in tsconfig.json or jsconfig.json, and try again."
        refuse_at(aliased, "incomplete-coverage", "An import could not be followed.", hint)
    return risks


def _may_be_imported(occurrence: Occurrence) -> bool:
    return not any(isinstance(key, int) for key in occurrence.outer_keys)


def unmanaged_mentions(linked: LinkedSymbols, *, checked: bool) -> list[Risk]:
    """Mentions in templates and in opaque source. One that imports the symbol is refused."""
    session = linked.session
    if not (linked.members or linked.exports):
        return []
    word = re.compile(any_word([linked.name]))
    in_markup = re.compile(any_word([linked.name, kebab_case(linked.name)] if linked.members else [linked.name]))
    risks, importers = [], []
    for entry in session.program.manifest:
        if entry.kind != "file" or session.follows(entry) or not (is_code(entry) or entry.name.endswith(_TEMPLATES)):
            continue
        text = decode_text(session.program.content(entry))
        if match := (word if is_code(entry) and not is_component(entry) else in_markup).search(text):
            line = text.count("\n", 0, match.start()) + 1
            if linked.exports and _imports(linked, entry, text):
                importers.append(
                    Place(entry.path, line, f"This file imports `{linked.name}`, and Pando cannot edit it")
                )
            place = Place(entry.path, line, f"`{linked.name}` is mentioned in a file that Pando cannot edit")
            if entry.name.endswith(_TEMPLATES) or not _is_only_imported(linked):
                risks.append(Risk("unmanaged-mention", place))
    if importers and checked:
        raise Refusal(
            "incomplete-coverage",
            f"`{linked.name}` is imported by {importers[0]}, whose references Pando cannot follow.",
            "Make the change with compilerCheck false, then update the listed files as text.",
            places=importers,
        )
    return risks


def _is_only_imported(linked: LinkedSymbols) -> bool:
    """Plain code must import a module's export to use it. A component may be given it."""
    return not linked.members and all(
        linked.session.checker_at(each).module_of(each.source) and b"declare global" not in each.source.text
        for each in linked.exports
    )


def _imports(linked: LinkedSymbols, entry: Entry, text: str) -> bool:
    """Whether a file imports the symbol by name or as part of a namespace, from a module that can supply it."""
    session = linked.session
    suppliers, resolver = linked.dependants(), Resolver(session)
    for match in SPECIFIER.finditer(text):
        clause = text[max(text.rfind(word, 0, match.start() + 6) for word in ("import", "export")) : match.start()]
        if match[0].startswith("from") and "*" not in clause and not re.search(any_word([linked.name]), clause):
            continue
        [found] = resolver.ask_compiler([(entry, "import", match[2])])
        target = session.entry_at(found) if found else None
        # A bundler's alias is unknown to the compiler, and may lead anywhere in the project.
        if target.document_id in suppliers if target else not found and match[2].startswith((".", *ALIAS_MARKS)):
            return True
    return False


def refuse_at(places: Sequence[Place], code: str, summary: str, hint: str) -> None:
    """Refuse if there is any place. The message names the first."""
    if places:
        raise Refusal(code, f"{summary} {places[0]}: {places[0].message}.".lstrip(), hint, places=places)


def refuse_untyped_uses(linked: LinkedSymbols) -> None:
    """While a child is missing, what took its type from it has none, and its members are tied to nothing.

    The repair would tie them again, and nothing would show that the change had passed them by.
    """
    session = linked.session
    incomplete = [entry.document_id for entry in session.program.incomplete]
    if not incomplete or not (linked.members or linked.exports):
        return
    reached = ImportGraph(session).dependants(incomplete)
    has_strangers = not all(map(linked.touches, linked.occurrences))
    places = [
        each.token.place(f"What this `{linked.name}` belongs to is not known while a child is missing")
        for each in linked.occurrences
        if each.token.source.document_id in reached
        if has_strangers and (_reads_unknown(each) or (linked.members and _fills_unknown(linked, each)))
    ]
    hint = "Fill the missing children first, with insert at position fill-child."
    refuse_at(places, "incomplete-coverage", f"Not every use of `{linked.name}` can be found.", hint)


def _reads_unknown(occurrence: Occurrence) -> bool:
    token = occurrence.token
    is_read = token.kind in STRINGS or (token.owner.kind in _READERS and token.field not in ("expression", "left"))
    return is_read and is_untied(occurrence)


def _fills_unknown(linked: LinkedSymbols, occurrence: Occurrence) -> bool:
    """Whether it is the key of a literal that no type is wanted of, or a member of an heir whose base is missing."""
    if occurrence.holder is None:
        return False
    owner = occurrence.holder.owner
    if owner.kind not in LITERALS:
        return any(clause.descendants(MISSING) for clause in owner.listed("heritageClauses"))
    return is_any(linked.session.checker_at(owner).expected_type(owner))
