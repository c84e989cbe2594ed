"""The bytes that a request carries."""

import base64

from pando.backend.model.limits import MAX_VALUE_BYTES, MIB
from pando.backend.model.refusal import Refusal, invalid


def from_base64(text: str, field_name: str) -> bytes:
    """Only the one canonical spelling is taken, so that a damaged value is never written."""
    _require_size(len(text) // 4 * 3 - text[-2:].count("="), field_name)
    try:
        content = base64.b64decode(text, validate=True)
    except ValueError:
        content = None
    if content is None or base64.b64encode(content).decode() != text:
        hint = "Use the standard alphabet with + and /, padded with =, and with no spaces or line breaks."
        raise invalid(f"{field_name} is not canonical base64.", hint)
    return content


def from_text(text: str) -> bytes:
    content = text.encode()
    _require_size(len(content), "text")
    return content


def _require_size(size: int, field_name: str) -> None:
    if size > MAX_VALUE_BYTES:
        message = f"{field_name} holds more than {MAX_VALUE_BYTES // MIB} MiB."
        raise Refusal("limit-exceeded", message, "Split the file, or have a shell job produce it.")
