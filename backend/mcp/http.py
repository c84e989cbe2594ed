"""MCP over streamable HTTP, on loopback only."""

import contextlib
import secrets
import socket

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pando.backend.mcp.outbox import Outbox
from pando.backend.mcp.server import HAS_SESSION, OUTBOX, SESSION_KEY, TOKEN, TOKEN_NAME, Bridge
from pando.backend.mcp.tokens import Tokens
from pando.backend.model.limits import MAX_REQUEST_BYTES
from pando.backend.model.refusal import Refusal

_SESSION_HEADER = "mcp-session-id"


def listen(port: int) -> socket.socket:
    """Port 0 picks a free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise Refusal(
            "port-unavailable", f"Port {port} cannot be used: {error.strerror}.", "Choose another."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_http(bridge: Bridge, listener: socket.socket, tokens: Tokens) -> None:
    hosts = [f"{host}:{listener.getsockname()[1]}" for host in ("127.0.0.1", "localhost")]
    # The library's default lets in any page that is served from this machine.
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=[f"http://{host}" for host in hosts])
    app = bridge.server.streamable_http_app(transport_security=security, max_request_body_size=MAX_REQUEST_BYTES)
    settings = uvicorn.Config(
        _Guard(_Sessions(_Exchanges(app), bridge), tokens, bridge.name),
        log_level="warning",
        timeout_graceful_shutdown=2,
        ws="none",
    )
    try:
        uvicorn.Server(settings).run([listener])
    finally:
        bridge.close()


class _Exchanges:
    """Gives each request an outbox. The library lets a call go on after its connection has dropped."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        outbox = Outbox()

        async def receive_watching() -> Message:
            message = await receive()
            if message["type"] == "http.disconnect":
                outbox.close()
            return message

        async def send_watching(message: Message) -> None:
            awaited = outbox.awaited
            await send(message)
            # Progress and pings share the stream with the one reply. Inside a string these quotes would be escaped.
            if awaited and b'"result":' in message.get("body", b""):
                outbox.note_written(awaited[0])

        with contextlib.closing(outbox):
            await self._app({**scope, OUTBOX: outbox}, receive_watching, send_watching)


class _Sessions:
    """Tells the bridge which session a request is of, and when that ends.

    The library names a session only in its answer to the first request. Many clients leave without a DELETE, and are
    missed when their stream of notifications closes.
    """

    def __init__(self, app: ASGIApp, bridge: Bridge) -> None:
        self._app = app
        self._bridge = bridge
        self._keys: dict[str, str] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        known = self._keys.get(Headers(scope=scope).get(_SESSION_HEADER, ""))
        key, is_accepted = known or secrets.token_hex(8), False

        async def note(message: Message) -> None:
            nonlocal is_accepted
            if message["type"] == "http.response.start":
                is_accepted = message["status"] == 200
                if is_accepted and (session := Headers(raw=message["headers"]).get(_SESSION_HEADER)):
                    self._keys[session] = key
            await send(message)

        try:
            await self._app({**scope, HAS_SESSION: bool(known), SESSION_KEY: key}, receive, note)
        finally:
            if is_accepted and scope["method"] in ("GET", "DELETE"):
                self._bridge.end_session(key)


class _Guard:
    """A server with a name takes only that name's token. One without takes any of the workspace's."""

    def __init__(self, app: ASGIApp, tokens: Tokens, name: str | None) -> None:
        self._app = app
        self._tokens = tokens
        self._name = name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan":
            scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
            name = self._tokens.name_in(token.strip()) if scheme.lower() == "bearer" else None
            if name is None or self._name not in (None, name):
                hint = "Send the header `Authorization: Bearer TOKEN` with the token that `pando serve` printed."
                refusal = Refusal("unauthorized", "The request has no valid token.", hint)
                app = JSONResponse(refusal.to_result(), 401, {"WWW-Authenticate": "Bearer"})
            scope = {**scope, TOKEN: token.strip(), TOKEN_NAME: name}
        await app(scope, receive, send)
