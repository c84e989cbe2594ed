"""What reaches a client whose calls are long, dropped or malformed. The clients here speak the protocol by hand."""

import http.client
import json
import os
import signal
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from pando.backend.host.client import HostClient
from pando.backend.model.replies.events import CallEnded, PresenceChanged
from pando.backend.workspace.locations import Locations
from support.processes import PANDO, eventually

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bot", "version": "1"}}
WAIT = {"name": "task", "arguments": {"action": "wait", "payload": {"waitMs": 50_000}}}
HISTORY = {"name": "history", "arguments": {}}


def request(number, method, params):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | ({"id": number} if number else {}))


class Stdio:
    def __init__(self, server):
        self.server = server

    def send(self, text):
        self.server.stdin.write(text + "\n")
        self.server.stdin.flush()
        return map(json.loads, iter(self.server.stdout.readline, ""))

    def drop(self, number):
        self.send(request(None, "notifications/cancelled", {"requestId": number}))
        next(self.send(request(99, "ping", {})))


class Http:
    def __init__(self, server):
        self.address = urlsplit(server.stdout.readline().split()[-1]).netloc
        self.headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self.headers["Authorization"] = server.stdout.readline().partition(": ")[2].strip()
        self.open = []

    def send(self, text):
        link = http.client.HTTPConnection(self.address)
        link.request("POST", "/mcp", text, self.headers)
        response = link.getresponse()
        self.open += [response, link]
        if session := response.getheader("Mcp-Session-Id"):
            self.headers["Mcp-Session-Id"] = session
        lines = (line.removeprefix(b"data: ") for line in response)
        return (json.loads(line) for line in lines if line.startswith(b"{"))

    def drop(self, _):
        while self.open:
            self.open.pop().close()
        next(self.send(request(99, "ping", {})))


@contextmanager
def connected(folder, kind):
    command = [PANDO, "serve", folder, "--name", "bot", *(["--http", "0"] if kind is Http else [])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = kind(server)
            next(client.send(request(1, "initialize", HELLO)))
            client.send(request(None, "notifications/initialized", {}))
            yield client
        finally:
            server.kill()


def reply_of(messages):
    return next(message for message in messages if "result" in message)["result"]


def heard(client, number):
    reply = reply_of(client.send(request(number, "tools/call", HISTORY)))["structuredContent"]
    return [notice["kind"] for notice in reply.get("notices", ())]


def delivered(person):
    return [message["delivered"] for message in person.require("pane-messages", {"agent": "bot"})["messages"]]


@pytest.mark.parametrize("kind", [Stdio, Http])
def test_a_dropped_wait_loses_no_message(checkout, kind):
    folder, events = checkout({}), []
    with HostClient(Locations.of(folder), on_event=events.append) as person, connected(folder, kind) as client:
        person.connect()
        assert heard(client, 2) == []
        events.clear()
        client.send(request(3, "tools/call", WAIT))
        eventually(lambda: any(isinstance(event, PresenceChanged) for event in events))
        client.drop(3)
        person.require("message", {"agent": "bot", "text": "Stop"})
        eventually(lambda: any(isinstance(event, CallEnded) and event.tool == "task" for event in events))
        assert delivered(person) == [False]
        assert (heard(client, 4), heard(client, 5), delivered(person)) == (["message"], [], [True])


def test_a_cancellation_that_crosses_the_reply_loses_no_notice(checkout):
    folder = checkout({})
    with HostClient(Locations.of(folder)) as person, connected(folder, Stdio) as client:
        heard(client, 2)
        person.require("message", {"agent": "bot", "text": "Stop"})
        person.require("task", {"action": "create", "payload": {"title": "Tidy"}})
        assert heard(client, 3) == ["message", "new-task"]
        client.drop(3)
        assert (heard(client, 4), heard(client, 5)) == (["message", "new-task"], [])


@pytest.mark.parametrize("dying", ["server", "host"])
def test_notices_outlive_whoever_took_them_and_did_not_send_them(checkout, dying):
    locations = Locations.of(checkout({}))
    with HostClient(locations) as person, closing(HostClient(locations, "bot")) as server:
        server.require("history", {})
        person.require("message", {"agent": "bot", "text": "Stop"})
        person.require("task", {"action": "create", "payload": {"title": "Tidy"}})
        taken = server.submit_to_pass_on("history", {})[0].result()["notices"]
        assert len(taken) == 2 and delivered(person) == [False]
        if dying == "host":
            os.kill(person.host_pid, signal.SIGKILL)
    with HostClient(locations, "bot") as again:
        assert eventually(lambda: again.call("history", {}).get("notices")) == taken
        assert "notices" not in again.require("history", {})


@pytest.mark.parametrize("kind", [Stdio, Http])
def test_malformed_json_gets_its_error_and_a_long_call_reports_progress(checkout, kind):
    with connected(checkout({}), kind) as client:
        for text, code in (('{"jsonrpc": "2.0", "id": 2, "met', -32700), ("hello", -32700), ("[]", -32600)):
            answer = next(client.send(text))
            assert (answer["id"], answer["error"]["code"]) == (None, code)
        run = {"name": "shell", "arguments": {"action": "run", "command": "sleep 600"}, "_meta": {"progressToken": 7}}
        reports = (message["params"] for message in client.send(request(3, "tools/call", run)))
        assert next(each for each in reports if each["message"].startswith("Waiting for shell"))["progressToken"] == 7
