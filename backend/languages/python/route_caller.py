"""Sends the request in plan.json to a web app, with its input as the body, and writes the response to a descriptor.

The project's own Python runs this, from 3.8 on, at the top of the sibling. So it imports nothing of Pando's.
"""

from __future__ import annotations

import asyncio
import base64
import contextlib
import importlib
import inspect
import io
import json
import os
import runpy
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote


class Request(NamedTuple):
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes

    @property
    def variables(self) -> dict[str, str]:
        """The headers, under the names that WSGI gives them."""
        named = {name.upper().replace("-", "_"): value for name, value in self.headers.items()}
        return {name if name in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{name}": named[name] for name in named}


class Response(NamedTuple):
    status: int
    headers: Iterable[tuple[str, str]]
    body: bytes


def call_django(manage: str, request: Request) -> Response:
    """manage.py chooses the settings. Django's own client needs no CSRF token, and uses the real database."""
    management: Any = importlib.import_module("django.core.management")
    usual, management.execute_from_command_line = management.execute_from_command_line, lambda *_, **__: None
    runpy.run_path(manage, run_name="__main__")
    management.execute_from_command_line = usual
    importlib.import_module("django").setup()
    settings = importlib.import_module("django.conf").settings
    host = next((name.lstrip(".") for name in settings.ALLOWED_HOSTS if name != "*"), "localhost")
    client = importlib.import_module("django.test").Client(raise_request_exception=False)
    target, variables = f"{request.path}?{request.query}", {"HTTP_HOST": host, **request.variables}
    response = client.generic(request.method, target, request.body, secure=settings.SECURE_SSL_REDIRECT, **variables)
    if response.exc_info and not settings.DEBUG:
        traceback.print_exception(*response.exc_info)
    cookies = [("set-cookie", cookie.OutputString()) for cookie in response.cookies.values()]
    return Response(response.status_code, [*response.items(), *cookies], b"".join(response))


def call_wsgi(app: Any, request: Request) -> Response:
    started: list[Any] = []
    body = io.BytesIO()

    def start_response(status: str, headers: object, exc_info: object = None) -> object:
        started[:] = int(status.split()[0]), headers
        return body.write

    environment = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(request.path, "latin-1"),
        "QUERY_STRING": request.query,
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "REMOTE_ADDR": "127.0.0.1",
        "HTTP_HOST": "localhost",
        **request.variables,
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(request.body),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": False,
        "wsgi.multiprocess": False,
        "wsgi.run_once": True,
    }
    parts = app(environment, start_response)
    try:
        body.writelines(parts)
    finally:
        if hasattr(parts, "close"):
            parts.close()
    return Response(started[0], started[1], body.getvalue())


async def call_asgi(app: Any, request: Request) -> Response:
    """Between the app's start-up and its shutdown, if it has those."""
    state: dict[str, object] = {}
    to_app: asyncio.Queue[dict[str, str]] = asyncio.Queue()
    from_app: asyncio.Queue[dict[str, str]] = asyncio.Queue()

    async def live() -> None:
        # An app that knows no lifespan may raise anything.
        with contextlib.suppress(Exception):
            await app({"type": "lifespan", "asgi": {"version": "3.0"}, "state": state}, to_app.get, from_app.put)
        await from_app.put({"type": "ended"})

    async def announce(event: str) -> str:
        await to_app.put({"type": f"lifespan.{event}"})
        answer = await from_app.get()
        if answer["type"].endswith(".failed"):
            print(answer.get("message", ""), f"The app's {event} failed.", sep="\n", file=sys.stderr)
        return answer["type"]

    lifespan = asyncio.ensure_future(live())
    outcome = await announce("startup")
    if outcome.endswith(".failed"):
        sys.exit(1)
    try:
        return await _exchange(app, request, state)
    finally:
        if outcome != "ended":
            await announce("shutdown")
        lifespan.cancel()


async def _exchange(app: Any, request: Request, state: dict[str, object]) -> Response:
    unread = [{"type": "http.request", "body": request.body, "more_body": False}]
    sent: list[dict[str, Any]] = []
    is_answered = asyncio.Event()

    async def receive() -> dict[str, Any]:
        if unread:
            return unread.pop()
        await is_answered.wait()
        return {"type": "http.disconnect"}

    async def send(message: dict[str, Any]) -> None:
        sent.append(message)
        if message["type"] == "http.response.body" and not message.get("more_body"):
            is_answered.set()

    given = {"host": "localhost", **request.headers}
    scope = {
        "type": "http",
        "asgi": {"version": "3.0"},
        "http_version": "1.1",
        "method": request.method,
        "scheme": "http",
        "path": unquote(request.path),
        "raw_path": request.path.encode(),
        "query_string": request.query.encode(),
        "root_path": "",
        "headers": [(name.encode(), value.encode()) for name, value in given.items()],
        "client": ("127.0.0.1", 0),
        "server": ("localhost", 80),
        "state": dict(state),
        "extensions": {},
    }
    try:
        await app(scope, receive, send)
    except Exception:
        # Starlette answers 500, and then raises the error for its server to log.
        if not is_answered.is_set():
            raise
        traceback.print_exc()
    headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in sent[0].get("headers", ())]
    return Response(sent[0]["status"], headers, b"".join(message.get("body", b"") for message in sent[1:]))


def load_app(module: str, name: str) -> Any:
    app = getattr(importlib.import_module(module), name, None)
    if app is None:
        sys.exit(f"The module {module} has no {name}. Name the app with --app FILE#NAME.")
    if not inspect.isfunction(app):
        return app
    try:
        inspect.signature(app).bind()
    except TypeError:
        return app
    return app()


def described(response: Response) -> dict[str, object]:
    headers: dict[str, str] = {}
    for name, value in ((name.lower(), value) for name, value in response.headers):
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    head: dict[str, object] = {"status": response.status, "headers": headers}
    try:
        body = response.body.decode()
    except UnicodeDecodeError:
        return {**head, "bodyBase64": base64.b64encode(response.body).decode()}
    if "json" in headers.get("content-type", ""):
        with contextlib.suppress(ValueError):
            return {**head, "body": json.loads(body)}
    return {**head, "body": body}


def main(descriptor: int) -> int:
    plan, body = json.loads(Path(__file__).with_name("plan.json").read_bytes()), sys.stdin.buffer.read()
    asked, file = plan["request"], os.path.abspath(plan["file"])
    path, _, query = asked["target"].partition("?")
    about_body = {"content-type": "application/json", "content-length": str(len(body))} if body else {}
    request = Request(asked["method"], path, query, {**about_body, **asked["headers"]}, body)
    sys.path[:1], sys.argv[:] = map(os.path.abspath, plan["roots"]), [file]
    os.chdir(plan["folder"] or ".")
    if not plan["name"]:
        response = call_django(file, request)
    else:
        app = load_app(plan["module"], plan["name"])
        is_asgi = any(map(inspect.iscoroutinefunction, (app, type(app).__call__)))
        response = asyncio.run(call_asgi(app, request)) if is_asgi else call_wsgi(app, request)
    with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as result:
        print(json.dumps(described(response), indent=2, ensure_ascii=False), file=result)
    if response.status >= 400:
        print(f"{request.method} {request.path} answered {response.status}.", file=sys.stderr)
    return int(response.status >= 400)


if __name__ == "__main__":
    try:
        status = main(int(sys.argv[1]))
    except SystemExit as ending:
        print(ending.code if isinstance(ending.code, str) else "The app ended before it answered.", file=sys.stderr)
        status = 1
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    # A thread that the app has started would keep Python alive.
    os._exit(status)
