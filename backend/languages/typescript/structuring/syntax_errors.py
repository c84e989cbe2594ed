"""The parser's complaints about one text, without its program."""

from pando.backend.languages.typescript.compiler.paths import compiler_name
from pando.backend.languages.typescript.compiler.process import CompilerProcess
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.syntax.padding import Padded
from pando.backend.languages.typescript.syntax.raw_tree import byte_offsets
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Source

_ALONE = {"noLib": True, "noResolve": True, "allowJs": True, "types": [], "experimentalDecorators": True}


def syntax_errors(language: TypeScript, source: Source) -> list[tuple[int, str]]:
    """The offset and message of each, in order."""
    name, text = f"/{compiler_name(source.path, source.language)}", Padded.of(source).text

    def ask(process: CompilerProcess) -> list[Json]:
        files = {"kind": "full", "files": {name: text.decode()}}
        programs = [{"rootFiles": [name], "compilerOptions": _ALONE}]
        reply = process.call("createSnapshot", {"fileSystem": files, "createPrograms": programs})
        try:
            scope = {"snapshot": reply["snapshot"], "project": reply["projects"][0]["handle"]}
            return process.call("getSyntacticDiagnostics", scope) or []
        finally:
            process.call("release", {"snapshot": reply["snapshot"]})

    found = language.with_parser(ask)
    if not found:
        return []
    offsets = Padded.of(source).stored(byte_offsets(text))
    return sorted((int(offsets[min(max(each["pos"], 0), len(offsets) - 1)]), each["text"]) for each in found)
