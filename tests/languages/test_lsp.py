"""The client for language servers, against ty and against a small server of another temper."""

import sys

import pytest
from ty import find_ty_bin

from pando.backend.languages.json_rpc import ServerLost
from pando.backend.languages.lsp.client import Client
from pando.backend.languages.lsp.connection import Connection, Launch
from pando.backend.languages.lsp.positions import Positions
from pando.backend.model.refusal import Refusal

# It asks a question of its own first, turns each request down once, and answers pairs in reverse.
AWKWARD = r"""
import json, sys, time
def send(**message):
    body = json.dumps(message).encode()
    sys.stdout.buffer.write(b"Content-Type: x\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.flush()
def receive():
    length = int(sys.stdin.buffer.readline().split()[1])
    return json.loads(sys.stdin.buffer.read(length + 2))
send(id="q", method="workspace/configuration", params={"items": [{"section": "mine"}]})
seen, held, setting = set(), [], None
while message := receive():
    if message["id"] == "q":
        setting = message["result"]
    elif message["method"] == "hang":
        time.sleep(60)
    elif message["method"] == "fail":
        send(id=message["id"], error={"code": 1, "message": "No such thing\nat line 3"})
    elif message["params"]["n"] not in seen:
        seen.add(message["params"]["n"])
        send(id=message["id"], error={"code": -32801, "message": "changed"})
    elif len(held := [message, *held]) == 2:
        for each in held:
            send(id=each["id"], result=[each["params"]["n"], setting, each["params"]["padding"]])
        held = []
"""


@pytest.mark.parametrize(("encoding", "character"), [("utf-8", 8), ("utf-16", 5), ("utf-32", 4)])
def test_positions_count_in_the_agreed_units(encoding, character):
    text = "a\r\nb\r'é🎉'x\n".encode()
    positions, offset = Positions(text, encoding), text.index(b"x")

    assert positions.position(offset) == {"line": 2, "character": character}
    assert positions.offset({"line": 2, "character": character}) == offset
    assert positions.offset({"line": 0, "character": 99}) == 1
    assert positions.offset({"line": 9, "character": 0}) == len(text)


def test_answers_keep_their_order_and_a_silent_server_is_stopped(tmp_path):
    def start(patience):
        command = [sys.executable, "-S", "-c", AWKWARD]
        return Connection(Launch("Awkward", command, tmp_path, settings={"mine": 7}, patience=patience))

    connection, padding = start(60), "x" * 2000
    answers = connection.requests("echo", [{"n": n, "padding": padding} for n in range(600)])
    assert answers == [[n, [7], padding] for n in range(600)]
    with pytest.raises(Refusal, match=r"Awkward failed in fail: No such thing$"):
        connection.request("fail", {})
    assert connection.alive
    connection.close()

    connection = start(0.1)
    with pytest.raises(ServerLost, match="gave no answer"):
        connection.request("hang", {})
    assert not connection.alive
    connection.close()


def test_documents_are_asked_about_in_byte_offsets(tmp_path):
    client, path = Client(Launch("ty", [find_ty_bin(), "server"], tmp_path)), tmp_path / "a b#é.py"
    text = "'🎉'; size = 1\nsize\n".encode()
    try:
        client.open(path, "python", text)
        ((found,),) = client.locations("definition", path, [text.rindex(b"size")])
        assert (found.path, found.offset_in(Positions(text, client.encoding))) == (str(path), text.index(b"size"))
        client.open(path, "python", text + b"(")
        assert "invalid-syntax" in [each.code for each in client.problems([path])[0]]
    finally:
        client.connection.close()


# It loads until it is told to stop. For each text it pushes the diagnostics of the one before first, then a withdrawal.
PUSHING = (
    AWKWARD.partition('send(id="q"')[0]
    + r"""
def publish(uri, text, **version):
    span = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 1}}
    found = [{"range": span, "message": text}] if text else []
    send(method="textDocument/publishDiagnostics", params={"uri": uri, "diagnostics": found, **version})
while message := receive():
    if message["method"] == "initialize":
        send(method="$/progress", params={"token": 1, "value": {"kind": "begin"}})
        send(id=message["id"], result={"capabilities": {}})
    elif message["method"] == "finish":
        send(method="status", params={"ready": True})
        send(method="$/progress", params={"token": 1, "value": {"kind": "end"}})
    elif message["method"] == "textDocument/didOpen":
        document = message["params"]["textDocument"]
        publish(document["uri"], "stale", version=document["version"] - 1)
        publish(document["uri"], "")
        publish(document["uri"], document["text"], version=document["version"])
"""
)


def test_progress_status_and_pushed_diagnostics_are_heard(tmp_path):
    client, path = Client(Launch("Pushing", [sys.executable, "-S", "-c", PUSHING], tmp_path)), tmp_path / "a"
    try:
        assert client.is_working
        client.connection.notify("finish", {})
        client.connection.wait_until(lambda: not client.is_working, "loading")
        assert client.latest["status"] == {"ready": True}
        client.open(path, "plain", b"fresh")
        assert [each.message for each in client.problems([path])[0]] == ["fresh"]
    finally:
        client.connection.close()
