"""The host's protocol: one JSON object to a line, over a Unix socket.

A client opens with `{hello: version, agent: name or null, events: bool, session: bool}` and gets
`{welcome: pid, progress}` or a refusal. Then `{id, tool, arguments}`, `{id, ask: "tools"}` and
`{id, ask: "prompt", name, client}` each get `{id, result}`, in any order, and `{cancel: id}`
gets nothing. A reply with `confirm: true` carries notices, which count as read after `{confirm: id}` and until
`{cancel: id}`. A client that asked for events also gets `{event}`.
Opening with `{stop: true}` ends any host, and
with `{vacate: bool}` gets a refusal if the workspace is in use; if it is not, true ends the host.

The opening may also have a `fork` to join, which is made if there is none; `mayRename`, if the agent's name is only its
client's; and a `key`, by which a session that connects again is known. A call of the person's may name its own `fork`.
"""

import json
from collections.abc import Iterator
from typing import IO

import msgspec

from pando.backend.model.limits import MAX_REQUEST_BYTES
from pando.backend.model.refusal import Json


def encode(message: Json) -> bytes:
    try:
        return msgspec.json.encode(message) + b"\n"
    except UnicodeEncodeError:
        # Half of a surrogate pair travels as an escape, so that the far side can refuse or mend it.
        return json.dumps(message).encode() + b"\n"


def messages(stream: IO[bytes]) -> Iterator[Json]:
    """Until the stream ends, breaks, or carries something that is not a message."""
    try:
        while (line := stream.readline(MAX_REQUEST_BYTES + 1)).endswith(b"\n"):
            try:
                message = msgspec.json.decode(line)
            except msgspec.DecodeError:
                message = json.loads(line)
            if not isinstance(message, dict):
                return
            yield message
    except (OSError, ValueError, RecursionError):
        return
