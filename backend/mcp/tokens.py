"""Bearer tokens for HTTP. Each is the workspace's signature on an agent's name, or on no name."""

import contextlib
import hmac
import os
import secrets
import tempfile

from pando.backend.model import base64url
from pando.backend.model.durable import make_durable
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations

# No name has this character.
_NAMELESS = "\0"


class Tokens:
    """They stay valid until the file `http-secret` in the workspace's folder is deleted."""

    def __init__(self, locations: Locations) -> None:
        path = locations.folder / "http-secret"
        try:
            if not path.exists():
                # Linked into place whole, so that two servers that start together agree.
                with tempfile.NamedTemporaryFile(dir=locations.folder) as draft, contextlib.suppress(FileExistsError):
                    draft.write(secrets.token_bytes(32))
                    draft.flush()
                    make_durable(draft.fileno())
                    os.link(draft.name, path)
            self._secret = path.read_bytes()
        except OSError as error:
            raise Refusal(
                "store-unavailable", f"{path} cannot be used: {error.strerror}.", "Check its mode."
            ) from error

    def issue(self, name: str) -> str:
        """An empty name leaves the naming to the client. Each such token differs, and so tells its holder apart."""
        return self._signed(name or _NAMELESS + secrets.token_hex(8))

    def name_in(self, token: str) -> str | None:
        """None if the token is not one of this workspace's."""
        try:
            text = base64url.decode(token.partition(".")[2]).decode()
        except ValueError:
            return None
        is_valid = hmac.compare_digest(self._signed(text).encode(), token.encode())
        return text.partition(_NAMELESS)[0] if is_valid else None

    def _signed(self, text: str) -> str:
        signature = hmac.digest(self._secret, text.encode(), "sha256")
        return f"pando_{base64url.encode(signature)}.{base64url.encode(text.encode())}".rstrip(".")
