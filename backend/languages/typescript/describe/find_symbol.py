"""The compiler's symbol for a node, a global name or a module."""

import contextlib
import json
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import Checker, CompilerSymbol
from pando.backend.languages.typescript.compiler.paths import is_code
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.describe.flags import NAMESPACE, TYPE, VALUE, unaliased
from pando.backend.languages.typescript.modules.path_aliases import package_name
from pando.backend.languages.typescript.syntax.declarations import declaration_at
from pando.backend.languages.typescript.syntax.names import IDENTIFIERS, STRINGS
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node

_SYMBOL = CompilerSymbol | None
_PROBE = "pando.probe.mts"


def symbol_at(checker: Checker, node: Node) -> CompilerSymbol | None:
    if node.row == 0:
        method, request = "getSymbolOfSourceFile", {"file": checker.path_of(node.source)}
    elif declaration_at(node):
        method, request = "getSymbolOfDeclarationForChecker", {"location": checker.locations([node])[0]}
    elif node.kind in (*IDENTIFIERS, *STRINGS):
        method, request = "getSymbolAtLocation", {"location": checker.locations([node])[0]}
    else:
        return None
    symbol: CompilerSymbol | None = checker.call(method, _SYMBOL, **request)
    return symbol


def global_named(checker: Checker, name: str) -> list[CompilerSymbol]:
    symbol = checker.call("resolveName", _SYMBOL, name=name, meaning=VALUE | TYPE | NAMESPACE)
    return [symbol] if symbol else []


def exported_as(checker: Checker, name: str) -> list[CompilerSymbol]:
    """By the modules that the program has loaded from outside the project."""
    files = [path for path in checker.call("getSourceFileNames") if not checker.snapshot.entry_at(path)]
    modules = [
        *checker.each("getSymbolOfSourceFile", ({"file": path} for path in files), _SYMBOL),
        *(checker.call("getAmbientModules", list[CompilerSymbol] | None) or ()),
    ]
    requests = ({"symbol": module.reference, "name": name} for module in modules if module)
    exports = unaliased(checker, [each for each in checker.each("getMemberInModuleExports", requests, _SYMBOL) if each])
    return [each for each in exports if each.declarations]


@contextlib.contextmanager
def importing(session: Session, module: str) -> Iterator[tuple[Checker, CompilerSymbol] | None]:
    """A module's symbol, in a program that lasts for the block and has one more file, which imports it."""
    prefix = "import * as probe from "
    for checker, entry in _importers(session, module):
        path = f"{session.layout.path_of(entry).rpartition('/')[0]}/{_PROBE}"
        # Declaration files come along for the modules that they declare.
        roots = [path, *(root for root in checker.project.roots if root.endswith(".d.ts"))]
        with checker.scratch_program(checker.project.to_request(roots), {path: prefix + json.dumps(module)}) as probing:
            if symbol := probing.call("getSymbolAtPosition", _SYMBOL, file=path, position=len(prefix) + 1):
                yield probing, symbol
                return
    yield None


def _importers(session: Session, module: str) -> list[tuple[Checker, Entry]]:
    """Where to import from: the top, and each package whose manifest mentions the module's package."""
    program = session.program
    package = package_name(module).lstrip("@")
    spellings = [f'{each}"'.encode() for each in (package, package.replace("/", "__"))]
    manifests = (entry for entry in program.manifest if entry.name == "package.json" and entry.kind == "file")
    folders = [entry.folder for entry in manifests if any(each in program.content(entry) for each in spellings)]
    code = sorted(filter(is_code, program.manifest.managed), key=lambda entry: entry.path.count("/"))
    found = {}
    for folder in (*folders[:3], ""):
        inside = [entry for entry in code if entry.path.startswith(f"{folder}/".lstrip("/"))]
        # A file that no config lists, such as a tool's settings, may be compiled with other options.
        listed = (entry for entry in inside if session.checker_of(entry.document_id).project.config)
        if entry := next(listed, inside[0] if inside else None):
            found[entry] = session.checker_of(entry.document_id)
    return [(checker, entry) for entry, checker in found.items()]
