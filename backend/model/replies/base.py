"""The base of every reply and event, and the way to and from JSON."""

from typing import TypeVar

import msgspec

from pando.backend.model.refusal import Json, Refusal


class Reply(msgspec.Struct, rename="camel", omit_defaults=True):
    """Fields are camelCase on the wire, and IDs are decimal strings.

    A field that has its default is left out. So `title: str | None` may be null, and `title: str = ""` may be absent.
    """


R = TypeVar("R", bound=Reply)


def to_wire(reply: Reply) -> Json:
    wire: Json = msgspec.to_builtins(reply)
    return wire


def read_reply(kind: type[R], wire: Json) -> R:
    try:
        return msgspec.convert(wire, kind)
    except msgspec.ValidationError as error:
        hint = "A Lua filter may have changed it. `pando scripts` lists the filters."
        raise Refusal("filter-failed", f"The host's reply cannot be read: {error}.", hint) from error
