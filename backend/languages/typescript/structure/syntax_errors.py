"""What is wrong with the syntax of one text, without its program."""

import re

from pando.backend.languages.typescript.compiler.paths import compiler_name, is_component
from pando.backend.languages.typescript.compiler.process import CompilerProcess
from pando.backend.languages.typescript.components.markup.tree import dialect_of, only_scripts
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.syntax.padding import Padded
from pando.backend.languages.typescript.syntax.raw_tree import byte_offsets
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Source

_ALONE = {"noLib": True, "noResolve": True, "allowJs": True, "types": [], "experimentalDecorators": True}


# The rules of the grammar that the compiler leaves to its checker. Those that depend on the function or loop around
# the code, such as for `await` and `break`, are not here: an edit's next step may well supply it.
_GRAMMAR = {
    *(1123, 1155, 1156, 1182, 1492),  # declarations
    *(1013, 1014, 1015, 1047, 1048, 1049, 1054, 1200, 2462),  # parameters and patterns
    *(1028, 1030, 1042, 1044, 1089, 1184, 1248),  # modifiers
    *(1097, 1098, 1099, 1113, 1172, 1173, 1174, 1175),  # lists and clauses
    *(1091, 1188, 1189, 1190),  # loop variables
    *(1231, 1232, 1233, 1258, 1473, 1474),  # nested imports and exports
    *(1312, 5076),  # expressions
}
_SILENCER = re.compile(rb"@(?=ts-(?:nocheck|ignore|expect-error))")


def syntax_errors(language: TypeScript, source: Source) -> list[tuple[int, str]]:
    """The offset and message of each complaint of the parser, in order."""
    return _complaints(language, source, Padded.of(source).text, "getSyntacticDiagnostics")


def grammar_errors(language: TypeScript, source: Source, other: Source | None) -> list[tuple[int, str]]:
    """The same for the checker's rules. It is spared the top-level statements that the `other` version has too."""
    text = bytearray(_SILENCER.sub(b"_", Padded.of(source).text))
    if other and not (source.missing or other.missing):
        known = {(each.id, each.code) for each in other.root.listed("statements")}
        for statement in source.root.listed("statements"):
            if (statement.id, statement.code) in known:
                text[statement.start : statement.end] = b";".ljust(statement.end - statement.start)
    return _complaints(language, source, bytes(text), "getSemanticDiagnostics", _GRAMMAR)


def _complaints(
    language: TypeScript, source: Source, text: bytes, method: str, codes: set[int] | None = None
) -> list[tuple[int, str]]:
    name = f"/{compiler_name(*dialect_of(source))}"
    text = only_scripts(source, text) if is_component(source) else text

    def ask(process: CompilerProcess) -> list[Json]:
        files = {"kind": "full", "files": {name: text.decode()}}
        programs = [{"rootFiles": [name], "compilerOptions": _ALONE}]
        reply = process.call("createSnapshot", {"fileSystem": files, "createPrograms": programs})
        try:
            scope = {"snapshot": reply["snapshot"], "project": reply["projects"][0]["handle"]}
            return process.call(method, scope) or []
        finally:
            process.call("release", {"snapshot": reply["snapshot"]})

    found = [each for each in language.with_parser(ask) if codes is None or each["code"] in codes]
    if not found:
        return []
    offsets = Padded.of(source).stored(byte_offsets(text))
    return sorted((int(offsets[min(max(each["pos"], 0), len(offsets) - 1)]), each["text"]) for each in found)
