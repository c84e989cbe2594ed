"""The text of a tool's result, for the clients that show a model `content`."""

import json

from pando.backend.model.refusal import Json


def compact(result: Json) -> str:
    return json.dumps(result, ensure_ascii=False, separators=(",", ":"))


def text_form(tool: str, result: Json) -> str:
    """JSON, except that a command's output stands as it is, above one line with the other fields."""
    output = result.get("text")
    if tool != "shell" or not isinstance(output, str) or "nextOffset" in result:
        return compact(result)
    status = compact({key: value for key, value in result.items() if key != "text"})
    return output.removesuffix("\n") + "\n" + status if output else status
