"""The names that a file can use without importing them: globals, and what a framework imports for it."""

import re
from collections.abc import Sequence

from pando.backend.languages.capabilities.unjudged import UnjudgedFile
from pando.backend.languages.typescript.compiler.paths import is_code, is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.modules.endings import is_declaration_file, stem
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.unjudged.imports import WORD
from pando.backend.model.content import decode_text
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within
from pando.backend.model.syntax import Node

_DECLARED = re.compile(r"\b(?:const|let|var|function\*?|class|interface|type|enum|namespace)\s+([\w$]+)")
_EXPORTED = re.compile(rf"\bexport\s+(?:\w+\s+)*?(?:{_DECLARED.pattern}|(?:const\s*)?\{{([^}}]*)\}})")
_AUGMENTATION = re.compile(rb"declare\s+(?:global|module)\b")
# With one of these packages, a component uses exports without importing them.
_AUTO_IMPORTERS = ("nuxt", "unplugin-auto-import", "unimport", "wxt", "astro-auto-import")


def declares_globals(session: Session, entry: Entry) -> bool:
    content = session.program.content(entry)
    is_script = is_declaration_file(entry.path) and not re.search(rb"(?m)^(?:import|export)\b", content)
    return is_script or (is_code(entry) and _AUGMENTATION.search(content) is not None)


def names_without_import(session: Session, suppliers: Sequence[Entry]) -> set[str]:
    """What of these modules a file can use by spelling it: globals, and exports that a framework imports for it."""
    graph, names = ImportGraph(session), set[str]()
    automatic = _automatic_folders(session)
    for entry in filter(is_code, suppliers):
        if graph.may_declare_globals(entry.document_id):
            pattern = _DECLARED.pattern if declares_globals(session, entry) else f"(?m)^{_DECLARED.pattern}"
            names.update(re.findall(pattern, decode_text(session.program.content(entry))))
        elif any(is_within(entry.path, folder) for folder in automatic):
            text = decode_text(session.program.content(entry))
            names.update(word for groups in _EXPORTED.findall(text) for word in WORD.findall(" ".join(groups)))
            # A default export goes by its file's name: `use-cart.ts` gives `useCart`.
            if "export default" in text:
                names.add(re.sub(r"[-_.](\w)", lambda match: match[1].upper(), stem(entry.name)))
    return names - {"as", "type", "default"}


def is_imported_automatically(session: Session, declaration: Node) -> bool:
    source = declaration.source
    return not is_component(source) and any(is_within(source.path, folder) for folder in _automatic_folders(session))


def _automatic_folders(session: Session) -> list[str]:
    return [
        package.folder
        for package in session.layout.packages
        for field in ("dependencies", "devDependencies")
        if isinstance(listed := package.description.get(field), dict) and listed.keys() & _AUTO_IMPORTERS
    ]


def spells_any(file: UnjudgedFile, names: set[str]) -> bool:
    return file.code.family == "ts" and not names.isdisjoint(WORD.findall(file.read()))
