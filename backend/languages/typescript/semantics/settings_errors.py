"""What is wrong with configs and data, as opposed to code, in the form of the compiler's diagnostics."""

import json
from collections.abc import Iterator

from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.compiler.configs import NOT_FOUND, Config, problem
from pando.backend.languages.typescript.compiler.layout import MAPPING_CONFIG
from pando.backend.model.content import decode_text
from pando.backend.model.refusal import Json

_UNPARSABLE, _OUTSIDE_ROOT_DIR, _NO_GLOBAL_TYPE = 5014, 6059, 2318
# These are about emitting, or follow from the options that Pando drops because it emits nothing.
_NOT_APPLICABLE = (5009, 5011, 5055, 5056, 5069, 5096, 6307)


def option_errors(checker: Checker, config: Config, loaded: set[str]) -> Iterator[Json]:
    """Options that contradict each other, or that name types which are not there."""
    found = checker.call("getProgramDiagnostics") or []
    # Asking for the global errors checks every file, so it is done only if the basic types may be missing.
    if not any(path.endswith("/lib.es5.d.ts") for path in loaded):
        found += [raw for raw in checker.call("getGlobalDiagnostics") or () if raw["code"] == _NO_GLOBAL_TYPE]
    for raw in found:
        # Pando leads imports of a sibling package to its source, which the project's own build does not load.
        borrowed = raw["code"] == _OUTSIDE_ROOT_DIR and not any(f"'{path}'" in raw["text"] for path in config.files)
        told_elsewhere = not raw.get("fileName", MAPPING_CONFIG).endswith(MAPPING_CONFIG) or raw["code"] == NOT_FOUND
        if not (told_elsewhere or borrowed or raw["code"] in _NOT_APPLICABLE):
            yield problem(raw["code"], raw["text"])
    if types := checker.project.types_file:
        for raw in checker.call("getSemanticDiagnostics", files=[types.path]) or ():
            yield problem(raw["code"], raw["text"])


def strict_json_errors(content: bytes) -> Iterator[Json]:
    """The compiler lets comments and trailing commas pass, on which the program would fail when it runs."""
    text = decode_text(content)
    try:
        json.loads(text, parse_int=str, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        position = len(text[: getattr(error, "pos", 0)].encode("utf-16-le")) // 2
        yield problem(_UNPARSABLE, f"This is not valid JSON: {getattr(error, 'msg', error)}.", position)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no value")
