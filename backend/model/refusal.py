"""The one way in which Pando says no."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from pando.backend.model.limits import MAX_PLACE_CHARACTERS, MAX_REFUSAL_CHARACTERS, PAGE_SIZE
from pando.backend.model.text import clip, printable

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Place:
    """A spot in the program that a refusal or a warning points at."""

    path: str
    line: int
    message: str

    def to_wire(self) -> Json:
        return {"path": printable(self.path), "line": self.line, "message": clip(self.message, MAX_PLACE_CHARACTERS)}

    def __str__(self) -> str:
        return f"{printable(self.path)}:{self.line}"


class Refusal(Exception):
    """A request was not carried out, and nothing changed.

    `code` is a stable kebab-case word, `message` says why and `hint` says what to try. `details` are further
    fields of the refusal object, already in wire form; their `places`, if any, say more of the same places. One that
    came over the wire may have fewer `places` than its `place_count`.
    """

    def __init__(
        self,
        code: str,
        message: str,
        hint: str,
        *,
        places: Sequence[Place] = (),
        details: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = printable(message)
        self.hint = printable(hint)
        self.places = tuple(places)
        self.place_count = len(places)
        self.details = dict(details or {})

    @property
    def explanation(self) -> str:
        return f"{self.message} {self.hint}"

    def to_wire(self) -> Json:
        message = clip(self.message, MAX_REFUSAL_CHARACTERS)
        wire: Json = {"code": self.code, "message": message, "hint": self.hint, **self.details}
        if self.places:
            shown = self.places[:PAGE_SIZE]
            wire["places"] = self.details.get("places", [place.to_wire() for place in shown])[: len(shown)]
            wire["placeCount"] = self.place_count
        return wire

    @staticmethod
    def from_wire(wire: Json) -> "Refusal":
        details = {key: value for key, value in wire.items() if key not in ("code", "message", "hint")}
        refusal = Refusal(wire["code"], wire["message"], wire["hint"], details=details)
        # An output filter may have given them any shape.
        with contextlib.suppress(msgspec.ValidationError):
            refusal.places = msgspec.convert(wire.get("places", ()), tuple[Place, ...])
            refusal.place_count = msgspec.convert(wire.get("placeCount", len(refusal.places)), int)
        return refusal

    def to_result(self) -> Json:
        return {"status": "refused", "refusal": self.to_wire()}


def invalid(message: str, hint: str) -> Refusal:
    return Refusal("invalid-request", message, hint)


def unless_refused(result: Json) -> Json:
    """A tool's result, with a refusal raised."""
    if result.get("status") == "refused":
        raise Refusal.from_wire(result["refusal"])
    return result


def cancelled_before_commit() -> Refusal:
    return Refusal("cancelled", "The call was cancelled before its commit.", "Nothing was changed.")


@dataclass(frozen=True, slots=True)
class EditWarning:
    """A remark on an applied change, for a receipt's `warnings`. What may alter behaviour is a `Risk` instead."""

    code: str
    place: Place
