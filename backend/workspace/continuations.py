"""Continuations that a client can hold but not forge. They survive a restart."""

import hmac
import secrets
from typing import Any

import msgspec

from pando.backend.model import base64url
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.workspace import Workspace

_SIGNATURE_BYTES = 16


class Continuations:
    """A continuation opens only for the `subject` that it was sealed for, such as a query less its paging fields."""

    def __init__(self, workspace: Workspace) -> None:
        database = workspace.store.database
        if database.setting("continuation-key") is None:
            database.set_setting("continuation-key", secrets.token_hex(32))
        self._key = bytes.fromhex(database.setting("continuation-key"))

    def seal(self, subject: object, position: object) -> str:
        body = msgspec.msgpack.encode(position)
        return base64url.encode(self._sign(subject, body) + body)

    def open(self, subject: object, continuation: str) -> Any:
        """The position that was sealed."""
        try:
            data = base64url.decode(continuation)
        except ValueError:
            data = b""
        signature, body = data[:_SIGNATURE_BYTES], data[_SIGNATURE_BYTES:]
        if base64url.encode(data) != continuation or not hmac.compare_digest(signature, self._sign(subject, body)):
            raise Refusal(
                "invalid-request",
                "The continuation was not issued for this request.",
                "Send the request that returned it, with the continuation unchanged; or leave it out to start over.",
            )
        return msgspec.msgpack.decode(body)

    def _sign(self, subject: object, body: bytes) -> bytes:
        message = msgspec.msgpack.encode([subject, body], order="sorted")
        return hmac.digest(self._key, message, "sha256")[:_SIGNATURE_BYTES]
