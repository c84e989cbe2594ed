"""The JSON Schema that a tool advertises.

It is flat and free of references, which some clients cannot follow; and brief, since every agent carries the whole
list in its context. The server enforces the full rules.
"""

from functools import cache
from typing import Any

import msgspec

from pando.backend.model.refusal import Json
from pando.backend.model.requests import Request

_KEPT = ("type", "description", "enum", "const", "required", "default", "maximum", "maxItems")
_WORTH_NAMING_BYTES = 110
# Gemini CLI adds this to every schema, to order its own calls, and then passes it on.
_CLIENT_FIELDS = ("wait_for_previous",)


@cache
def advertised_schema(model: type[Request]) -> Json:
    """Every client asks for it with its first call. Do not change the result."""
    schema = msgspec.json.schema(model)
    return _Flattener(schema.pop("$defs")).flatten(schema, "") | {"additionalProperties": False}


def without_client_fields(arguments: Any) -> Any:
    if not isinstance(arguments, dict):
        return arguments
    return {name: value for name, value in arguments.items() if name not in _CLIENT_FIELDS}


class _Flattener:
    def __init__(self, definitions: Json) -> None:
        self._definitions = definitions
        self._first_uses: dict[bytes, str] = {}

    def flatten(self, schema: Json, name: str) -> Json:
        """`name` is that of the field. A long shape that was spelled out for an earlier field points back to it."""
        schema = self._resolved(schema)
        shape = msgspec.json.encode({key: value for key, value in schema.items() if key != "default"})
        if ("properties" in schema or "enum" in schema) and len(shape) > _WORTH_NAMING_BYTES:
            if shape in self._first_uses:
                kind = "object" if "properties" in schema else "string"
                return {"type": kind, "description": f"Like {self._first_uses[shape]}"}
            self._first_uses[shape] = name
        flat: Json = {"type": "string"} if "enum" in schema else {}
        flat |= {key: schema[key] for key in _KEPT if schema.get(key)}
        if "properties" in schema:
            flat["properties"] = {key: self.flatten(each, key) for key, each in schema["properties"].items()}
        if "items" in schema:
            flat["items"] = self.flatten(schema["items"], name)
        if "anyOf" in schema:
            flat["anyOf"] = [self.flatten(each, name) for each in schema["anyOf"] if each != {"type": "null"}]
        return flat

    def _resolved(self, schema: Json) -> Json:
        """Without its reference, and without the null that only stands for an absent field."""
        choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
        if "$ref" in schema:
            # A model's docstring is for readers of the code.
            inner = self._definitions[schema["$ref"].rpartition("/")[2]] | {"description": None}
        elif len(choices) == 1:
            inner = choices[0]
        else:
            return schema
        return self._resolved(inner | {key: value for key, value in schema.items() if key not in ("$ref", "anyOf")})
