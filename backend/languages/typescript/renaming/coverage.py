"""What a rename cannot vouch for: members of libraries, files without a tree, and mentions tied to nothing."""

import re

from pando.backend.languages.typescript.compiler.paths import is_code, speakable
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.renaming.component import Component
from pando.backend.languages.typescript.semantics.imports import SPECIFIER, ImportGraph
from pando.backend.languages.typescript.syntax.names import STRINGS
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Caution, Place, Refusal
from pando.backend.model.text import decode_loosely

_TEMPLATES = (".vue", ".svelte", ".astro", ".mdx")
_MEMBER_KINDS = ("property", "method", "accessor", "enum-member")


def refuse_outside_ties(component: Component, name: str) -> None:
    outside = {key for key in component.keys if isinstance(key, str) and not key.startswith("comment#")}
    places = [
        each.token.place(f"`{name}` is tied to a declaration in {min(tied).partition('#')[0].rpartition('/')[2]}")
        for each in component.occurrences
        if (tied := outside.intersection(each.outer_keys | each.own_keys))
    ]
    if places:
        raise Refusal(
            "external-symbol",
            f"`{name}` is spelled as code outside the managed source requires. {places[0]}: {places[0].message}.",
            "Keep the name, or add a member of the new name beside it.",
            places=places,
        )


def untied_mentions(component: Component, symbol: Symbol) -> list[Caution]:
    """Members reached through `any`, and strings that may serve as keys."""
    if not _is_reachable(symbol):
        return []
    cautions = []
    for each in component.occurrences:
        token = each.token
        if each.outer_keys:
            continue
        if token.kind in STRINGS:
            cautions.append(Caution("untied-mention", token.place(f"The string {token.preview} was left as it is")))
        elif token.owner.kind in ("PropertyAccessExpression", "BindingElement") and token.field != "expression":
            message = f"`{token.owner.preview}` was left as it is: the type that it reads from is not known"
            cautions.append(Caution("untied-mention", token.place(message)))
    return cautions


def _is_reachable(symbol: Symbol) -> bool:
    """Whether other files can get at it: as a member, or because it is not local to a function."""
    if symbol.kind in _MEMBER_KINDS:
        return True
    at_top = (each.node for each in symbol.declarations)
    return any(not any(above.kind in ("Block", "Parameter") for above in (node, *node.ancestors())) for node in at_top)


def unmanaged_mentions(session: Session, symbol: Symbol, *, checked: bool) -> list[Caution]:
    """Mentions in templates and in opaque source. One that imports the symbol is refused."""
    if not _is_reachable(symbol):
        return []
    word = re.compile(rf"(?<![\w$]){re.escape(symbol.name)}(?![\w$])")
    cautions, importers = [], []
    for entry in session.program.manifest:
        if entry.kind != "file" or entry.language or not (is_code(entry) or entry.name.endswith(_TEMPLATES)):
            continue
        text = decode_loosely(session.program.content(entry))
        if match := word.search(text):
            line = text.count("\n", 0, match.start()) + 1
            if symbol.kind not in _MEMBER_KINDS and _imports(session, entry, text, symbol):
                importers.append(
                    Place(entry.path, line, f"This file imports `{symbol.name}`, and Pando cannot edit it")
                )
            place = Place(entry.path, line, f"`{symbol.name}` is mentioned in a file that Pando cannot edit")
            cautions.append(Caution("unmanaged-mention", place))
    if importers and checked:
        raise Refusal(
            "incomplete-coverage",
            f"`{symbol.name}` is imported by {importers[0]}, whose references Pando cannot follow.",
            "Rename it with compilerCheck false, then update the listed files as text.",
            places=importers,
        )
    return cautions


def _imports(session: Session, entry: Entry, text: str, symbol: Symbol) -> bool:
    """Whether a file imports the symbol by name or as part of a namespace, from a module that can supply it."""
    homes = {declaration.node.source.document_id for declaration in symbol.declarations}
    suppliers: set[DocumentId] = ImportGraph(session).dependants(homes)
    config = session.layout.nearest_config(entry.folder)
    options = config.options if config else session.checkers[0].project.options
    resolver = session.process.call("createModuleResolver", {"compilerOptions": options})
    folder = f"{session.layout.root}/{speakable(entry.folder)}".rstrip("/")
    try:
        for match in SPECIFIER.finditer(text):
            clause = text[max(text.rfind(word, 0, match.start() + 6) for word in ("import", "export")) : match.start()]
            if match[0].startswith("from") and "*" not in clause and symbol.name not in re.findall(r"[\w$]+", clause):
                continue
            request = {"snapshot": session.snapshot, "resolver": resolver, "containingDirectory": folder}
            found = session.process.call("resolveModuleName", request | {"moduleName": match[2]}).get("resolvedModule")
            target = session.entry_at(found["resolvedFileName"]) if found else None
            # A bundler's alias is unknown to the compiler, and may lead anywhere in the project.
            if (
                target.document_id in suppliers
                if target
                else not found and match[2].startswith((".", "@/", "~", "$", "#"))
            ):
                return True
        return False
    finally:
        session.process.call("releaseModuleResolver", {"resolver": resolver})
