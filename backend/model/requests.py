"""Request models, and turning a client's arguments into one or into a refusal that names the field."""

import difflib
import re
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_NAME_BYTES
from pando.backend.model.refusal import invalid
from pando.backend.model.text import clip

Id = Annotated[str, msgspec.Meta(pattern=r"^[1-9][0-9]*\Z")]
FolderId = Annotated[str, msgspec.Meta(pattern=r"^(root|[1-9][0-9]*)\Z")]
Count = Annotated[int, msgspec.Meta(ge=0)]
EntryName = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME_BYTES)]
Mode = Annotated[str, msgspec.Meta(pattern=r"^[0-7]{4}\Z")]
ResultId = Annotated[str, msgspec.Meta(pattern=r"^result_[0-9a-f-]{36}\Z")]

_DEEPEST = 64
_SURROGATE = re.compile("[\ud800-\udfff]")
_PLAIN_WORDS = {
    r"`str` matching regex '\^\[1-9\]\[0-9\]\*\\+Z'": 'an ID, which is a decimal string such as "42"',
    r"`(\w+) \| null`": r"`\1`",
    "Object contains unknown field": "Unknown field",
    "Object missing required field": "Missing field",
    r"`\$\.": "`",
}


class Request(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="camel", omit_defaults=True):
    """Fields are camelCase on the wire. One that may be left out is `X | None = None`, and may not be sent as null.

    Rules that span fields go in `__post_init__`, which raises ValueError. `nullable` names the keys that may be null,
    or hold nulls, at any depth.
    """

    nullable: ClassVar[frozenset[str]] = frozenset()

    @property
    def is_change(self) -> bool:
        """Whether it may change a fork's head or folder. From its first such request an agent holds that fork."""
        return False

    @property
    def is_idle(self) -> bool:
        """Whether it only waits for or watches something else, so that indexing need not give way to it."""
        return False


R = TypeVar("R", bound=Request)


def optional_id(text: str | None) -> int | None:
    return None if text is None else parse_id(text)


def read_request(model: type[R], arguments: Any, tool: str) -> R:
    hint = f'Call pando-guide with topic "{"start" if tool == "pando-guide" else tool}" for the request\'s form.'
    try:
        return msgspec.convert(_plain(arguments, "", model.nullable, 0), model)
    except ValueError as error:
        message = str(error)
        for pattern, words in _PLAIN_WORDS.items():
            message = re.sub(pattern, words, message)
        if unknown := re.match(r"Unknown field `(.*?)`", message):
            close = difflib.get_close_matches(unknown[1], _field_names(msgspec.inspect.type_info(model)), 1)
            if close == [unknown[1]]:
                hint = f"`{close[0]}` belongs in another part of the request. {hint}"
            elif close:
                hint = f"Did you mean `{close[0]}`? {hint}"
        raise invalid(f"{clip(message, 400).removesuffix('.')}.", hint) from error


def _plain(value: Any, path: str, nullable: frozenset[str] | None, depth: int) -> Any:
    """JSON Schema's reading of the value: 1.0 is an integer, and null is not the same as absent."""
    if depth > _DEEPEST:
        raise ValueError(f"The request is nested more than {_DEEPEST} deep")
    if isinstance(value, dict):
        return {
            _plain(key, path, None, depth): _plain(
                item, f"{path}.{key}", None if nullable is None or key in nullable else nullable, depth + 1
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_plain(item, f"{path}[{position}]", nullable, depth + 1) for position, item in enumerate(value)]
    if value is None and nullable is not None:
        raise ValueError(f"`{path.lstrip('.') or 'arguments'}` may not be null; leave it out instead")
    if isinstance(value, str) and not value.isascii() and _SURROGATE.search(value):
        raise ValueError(f"`{path.lstrip('.')}` holds half of a surrogate pair, which is not text")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _field_names(shape: Any) -> list[str]:
    if isinstance(shape, msgspec.inspect.StructType):
        return [name for each in shape.fields for name in (each.encode_name, *_field_names(each.type))]
    inner = getattr(shape, "types", None) or [getattr(shape, "item_type", None) or getattr(shape, "type", None)]
    return [name for each in inner if each for name in _field_names(each)]
