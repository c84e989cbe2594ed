"""Running source under any Node, which need know neither types nor the project's path aliases.

The compiler emits each file that the entry leads to and says what each specifier means. caller.cjs then serves that
code under the sources' own paths, so dependencies, `__dirname` and stack traces are as they should be.
"""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pando.backend.languages.capabilities.call_function import Calling
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.paths import is_component, is_managed
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.compiler.types_file import NODE_MODULE_KINDS
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.graph import ModuleGraph
from pando.backend.languages.typescript.modules.resolve import COMMONJS, ES_MODULE, Resolver
from pando.backend.languages.typescript.semantics.diagnostics import locate
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Place, Refusal
from pando.backend.model.replies.jobs import EndpointCall

_SHARED_SCRIPTS = ("caller_loading.cjs", "caller_hooks.cjs")
_ES2022, _AUTOMATIC_JSX = 9, 4
_JSX_LEFT_AS_IT_IS = (None, 1, 3)
_DECLARATIONS = re.compile(r"\.d(\.[^./]+)?\.[cm]?ts$")
_NEEDS_TO_BE_A_MODULE = re.compile(rb"import\.meta\b|^(?:(?:export )?(?:const|let|var) [^=]*= |for )?await\b", re.M)
_FOR_RUNNING: Json = {
    "allowJs": True,
    "outDir": "/emitted",
    "rootDir": "/",
    "sourceMap": True,
    **dict.fromkeys(("declaration", "inlineSourceMap", "importHelpers", "rewriteRelativeImportExtensions"), False),
}

_Imports = dict[Entry, dict[str, str]]


class TypeScriptCalling(Calling):
    language: TypeScript

    def caller(self, program: Program, entry: Entry, name: str) -> EndpointCall:
        if not can_run(entry):
            why = "is a component, which only its framework runs" if is_component(entry) else "only declares"
            raise Refusal("invalid-request", f"{entry.path} {why}.", "Name the file that has the function.")
        modules = self.language.within(program, lambda session: modules_from(session, entry))
        return node_call("caller.cjs", {"entry": entry.path, "name": name, "modules": modules})


def node_call(script: str, plan: Json) -> EndpointCall:
    files = {name: Path(__file__).with_name(name).read_text("utf-8") for name in (script, *_SHARED_SCRIPTS)}
    return EndpointCall(["node", "--enable-source-maps"], script, files | {"plan.json": json.dumps(plan)})


def can_run(entry: Entry) -> bool:
    return is_managed(entry) and not is_component(entry) and not _DECLARATIONS.search(entry.path)


def modules_from(session: Session, entry: Entry) -> Json:
    graph = ModuleGraph(session)
    imports = imports_from(graph, entry)
    groups: defaultdict[Checker, list[Entry]] = defaultdict(list)
    for each in imports:
        groups[session.checker_of(each.document_id)].append(each)
    module = _module_kind(graph.resolver, entry, imports)
    return {
        each.path: {"code": code, "imports": imports[each]}
        for checker, entries in groups.items()
        for each, code in _emitted(checker, entries, module)
    }


def imports_from(graph: ModuleGraph, entry: Entry) -> _Imports:
    """Every source that the entry leads to, with the files of the project that its specifiers stand for."""
    found: _Imports = {}
    pending = [entry]
    while pending:
        if (each := pending.pop()) not in found:
            targets = ((mention.text, target) for mention, target in graph.mentions_in(each.document_id).items())
            files = {text: target.entry for text, target in targets if target and target.entry}
            found[each] = {text: file.path for text, file in files.items() if not _DECLARATIONS.search(file.path)}
            pending += filter(can_run, files.values())
    return found


def _module_kind(resolver: Resolver, entry: Entry, imports: _Imports) -> int:
    """For code that was written for a bundler, CommonJS is the more forgiving, where it can say what the code says."""
    texts = map(resolver.session.program.content, imports)
    is_module = resolver.format_of(entry) == ES_MODULE or any(map(_NEEDS_TO_BE_A_MODULE.search, texts))
    return ES_MODULE if is_module else COMMONJS


def _options(given: Json, module: int) -> Json:
    options = given | _FOR_RUNNING | {"target": min(given.get("target", _ES2022), _ES2022)}
    if given.get("module") not in NODE_MODULE_KINDS:
        options["module"] = module
    if given.get("jsx") in _JSX_LEFT_AS_IT_IS:
        options["jsx"] = _AUTOMATIC_JSX
    return options


def _emitted(checker: Checker, entries: list[Entry], module: int) -> Iterator[tuple[Entry, str]]:
    by_name = {checker.snapshot.layout.path_of(entry): entry for entry in entries}
    _refuse_bad_syntax(checker, by_name)
    program = {"rootFiles": list(by_name), "compilerOptions": _options(checker.project.options, module)}
    with checker.scratch_program(program) as emitter:
        outputs = emitter.call("getJavaScriptEmit", files=list(by_name))["outputFiles"]
    maps = {each["fileName"]: each["text"] for each in outputs if each["fileName"].endswith(".map")}
    for each in outputs:
        if entry := each["fileName"] not in maps and by_name.get(each["sourceFileName"]):
            source_map = json.loads(maps[f"{each['fileName']}.map"]) | {"sourceRoot": "", "sources": [entry.name]}
            inline = base64.b64encode(json.dumps(source_map).encode()).decode()
            code = each["text"].removeprefix("\ufeff").rpartition("//# sourceMappingURL=")[0]
            yield entry, f"{code}//# sourceMappingURL=data:application/json;base64,{inline}"


def _refuse_bad_syntax(checker: Checker, by_name: dict[str, Entry]) -> None:
    """The compiler would emit its guess at what was meant."""
    for error in checker.call("getSyntacticDiagnostics", files=list(by_name)) or ():
        for found in locate(checker.snapshot, by_name[error["fileName"]], [error]):
            place = Place(found.path, found.line, found.message)
            raise Refusal("invalid-syntax", f"{place}: {found.message}", "Correct it, and run again.", places=[place])
