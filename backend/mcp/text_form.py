"""The text of a tool's result, for the clients that show a model `content`."""

import json
import re
from typing import Any

from pando.backend.model.refusal import Json

# One client shows a model whole lines only, up to a budget, and so nothing of a reply that is one long line.
_LINE_CHARACTERS = 2000
_STRING_CHARACTERS = 20_000
_ESCAPE = re.compile(r"\\.")


def compact(result: Any) -> str:
    return json.dumps(result, ensure_ascii=False, separators=(",", ":"))


def text_form(tool: str, result: Json) -> str:
    """JSON, except that a command's output stands as it is, above one line with the other fields."""
    output = result.get("text")
    if tool != "shell" or not isinstance(output, str) or "nextOffset" in result:
        return _in_lines(result)
    status = compact({key: value for key, value in result.items() if key != "text"})
    return output.removesuffix("\n") + "\n" + status if output else status


def _in_lines(value: Any) -> str:
    """What is long has one item to a line. It stays strict JSON unless a string is itself too long for a line."""
    text = compact(value)
    if len(text) <= _LINE_CHARACTERS:
        return text
    if isinstance(value, dict):
        return "{" + ",\n".join(f"{compact(key)}:{_in_lines(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",\n".join(map(_in_lines, value)) + "]"
    if len(text) <= _STRING_CHARACTERS:
        return text
    lines = _ESCAPE.sub(lambda escape: "\n" if escape[0] == "\\n" else escape[0], text).split("\n")
    width = _STRING_CHARACTERS
    return "\n".join(line[at : at + width] for line in lines for at in range(0, len(line) or 1, width))
