"""Both transports, with the Python and the npm client."""

import asyncio
import base64
import json
import os
import shutil
import signal
import subprocess
import urllib.error
import urllib.request

import pytest

from benchmarks.corpora import corpus, npm_packages
from pando.backend.host.client import HostClient
from pando.backend.model.replies.events import CallEnded
from pando.backend.workspace.locations import Locations
from support.faults.machine import compilers_stopped
from support.paths import TESTS
from support.processes import PANDO, http_server, mcp_client, pando

FILES = {"a.ts": "export const one = 1;", os.fsdecode(b"\xff.ts"): "export const lone = '\\ud800';"}


def npm_client(tmp_path, *arguments):
    modules = npm_packages("mcp-sdk", "@modelcontextprotocol/sdk@1.32") / "node_modules"
    (tmp_path / "node_modules").symlink_to(modules)
    script = shutil.copy(TESTS / "support" / "smoke_client.mjs", tmp_path)
    done = subprocess.run(["node", script, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_npm_client_over_stdio(checkout, tmp_path):
    seen = npm_client(tmp_path, "stdio", PANDO, checkout(FILES))
    assert seen == {"renamed": "checked", "refused": "invalid-request", "author": "smoke", "readOnly": True}


def test_the_npm_client_over_http_and_the_guards(checkout, tmp_path):
    folder = checkout(FILES)
    with http_server(folder) as (url, token):
        named = pando(folder, "token", "robot").stdout.strip()
        seen = npm_client(tmp_path, "http", url, named)
        assert seen == {"renamed": "checked", "refused": "invalid-request", "author": "robot", "readOnly": True}

        def status(padding=0, **headers):
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
            body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}) + " " * padding
            usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
            request = urllib.request.Request(url, body.encode(), usual | headers)
            try:
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                    return response.status
            except urllib.error.HTTPError as error:
                return error.code

        bearer = f"Bearer {token}"
        renamed = f"Bearer {named.partition('.')[0]}.{base64.urlsafe_b64encode(b'someone').decode().rstrip('=')}"
        assert status(Authorization=bearer) == status(23 * 2**20, Authorization=bearer) == 200
        assert status() == status(Authorization=bearer + "x") == status(Authorization=renamed) == 401
        assert status(Authorization=bearer, Origin="http://localhost:3000") == 403
        assert status(Authorization=bearer, Host="example.com") == 421
        assert "cannot be used" in pando(folder, "serve", "--http", url.split(":")[2].split("/")[0], status=1).stderr


def test_progress_while_indexing_and_cancellation(tmp_path):
    folder = shutil.copytree(corpus("rxjs"), tmp_path / "rxjs", symlinks=True)

    async def run():
        async with mcp_client(folder, "--name", "bot") as client:
            messages = []

            async def hear(progress, total, message):
                messages.append(message)

            count = {"key": "n", "select": "relationships", "aggregate": {"measures": [{"op": "count"}]}}
            counted = await client.call_tool("browse-code", {"queries": [count]}, progress_callback=hear)
            assert not counted.is_error and any("files" in message for message in messages)

            find = {"key": "f", "select": "symbols", "where": {"name": {"exact": "isFunction"}}}
            found = await client.call_tool("browse-code", {"queries": [find]})
            assert json.loads(found.content[0].text) == found.structured_content
            request = {"symbolId": found.structured_content["results"][0]["items"][0]["symbolId"]}
            steps = [
                {"tool": "rename-symbol-and-refs", "arguments": request | {"newName": f"n{n}"}} for n in range(200)
            ]
            ended = asyncio.Event()
            loop = asyncio.get_running_loop()
            outcomes = []

            def watch(event):
                if isinstance(event, CallEnded) and event.tool == "transaction":
                    outcomes.append(event.refusal["code"] if event.refusal else event.status)
                    loop.call_soon_threadsafe(ended.set)

            with HostClient(Locations.of(folder), on_event=watch) as person:
                person.connect()
                # It cannot end before it is cancelled. Each listing follows what was sent before it to the host.
                with compilers_stopped(person.host_pid):
                    call = asyncio.create_task(client.call_tool("transaction", {"steps": steps}))
                    await asyncio.sleep(0)
                    await client.list_tools()
                    call.cancel()
                    with pytest.raises(asyncio.CancelledError):
                        await call
                    await client.list_tools()
                await asyncio.wait_for(ended.wait(), 120)
                assert outcomes == ["cancelled"] and person.require("history", {})["head"] == "1"

    asyncio.run(run())


def test_an_interrupt_ends_a_server_whose_input_is_still_open(checkout):
    with subprocess.Popen([PANDO, "serve", checkout({})], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["id"] == 1
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT
