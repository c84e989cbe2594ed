"""Reading a project's settings, where a file may be absent or malformed and a value of the wrong type."""

import contextlib
import tomllib
from typing import Any

from pando.backend.languages.interface import Program
from pando.backend.model.content import decode_text


def text_at(program: Program, path: str) -> str:
    entry = program.manifest.by_path.get(path)
    return decode_text(program.content(entry)) if entry and entry.kind == "file" else ""


def parse_toml(text: str) -> dict[str, Any] | None:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    return None


def table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
