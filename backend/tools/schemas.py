"""The JSON Schema that a tool advertises: flat, and free of references, which some clients cannot follow."""

from typing import Any

import msgspec

from pando.backend.model.refusal import Json
from pando.backend.tools.requests import Request


def advertised_schema(model: type[Request]) -> Json:
    schema = msgspec.json.schema(model)
    flat: Json = _inline(schema, schema.pop("$defs"))
    return flat


def _inline(schema: Json, definitions: Json) -> Json:
    if "$ref" in schema:
        # A model's docstring is for readers of the code.
        target = {
            key: value for key, value in definitions[schema["$ref"].rpartition("/")[2]].items() if key != "description"
        }
        return _inline({**target, **{key: value for key, value in schema.items() if key != "$ref"}}, definitions)
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        return _inline({**choices[0], **{key: value for key, value in schema.items() if key != "anyOf"}}, definitions)
    flat: dict[str, Any] = {}
    for key, value in schema.items():
        if key == "properties":
            flat[key] = {name: _inline(each, definitions) for name, each in value.items()}
        elif key == "anyOf":
            flat[key] = [_inline(choice, definitions) for choice in choices]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            flat[key] = _inline(value, definitions)
        elif key == "pattern":
            flat[key] = value.replace("\\Z", "$")
        elif key not in ("title", "discriminator") and value is not None and value != [] and value != ():
            flat[key] = value
    return flat
