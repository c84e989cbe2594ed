"""An agent that speaks the Agent Client Protocol and follows a script. It calls no model.

    python -m pando.app.demo.scripted_agent SCRIPT

SCRIPT is JSON, or a file of it. Each prompt runs the steps of the first rule whose `when` is found in it:

    {"rules": [{"when": "task (\\\\d+)", "steps": [{"say": "On it."}, {"call": "task", "with": {"id": "$1"}}]}]}

In a step's texts, `$0` is the prompt, `$1` to `$9` are the groups of `when`, and `$RESULT` is what the last call or
command gave. With `"resumes": false` it cannot load a session, and with `"signedIn": false` it starts none.

    {"say": TEXT, "times": N, "pause": S}   a word at a time; {"think": TEXT} likewise
    {"plan": {TEXT: STATUS}}
    {"call": TOOL, "with": ARGUMENTS}       a tool of Pando's, over MCP; "keep": {"ID": "items.0.id"} makes that `$ID`
    {"write": PATH, "text": TEXT}           its own edit tool; with "ask": true it asks for permission
    {"shell": COMMAND}                      its own shell; "ask" likewise
    {"sleep": S}                            until then or an interruption; with "deaf": true it ignores those
    {"await": PATH}                         until that file is there, or an interruption
    {"exit": STATUS, "text": TEXT}          a crash, with that text on its error output

It uses neither the protocol's package nor MCP's, which would take seconds to import.
"""

import itertools
import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_OPTIONS = [
    {"optionId": "allow", "name": "Allow", "kind": "allow_once"},
    {"optionId": "reject", "name": "Reject", "kind": "reject_once"},
]


def recipe(script: Json | Path) -> Json:
    """The table for `[agents.NAME]` in the settings."""
    given = str(script) if isinstance(script, Path) else json.dumps(script)
    return {"command": sys.executable, "args": ["-P", "-m", "pando.app.demo.scripted_agent", given]}


class _Tools:
    """An MCP client, whose server starts at the first call."""

    def __init__(self, server: Json) -> None:
        self._command = [server["command"], *server["args"]]
        self._process: subprocess.Popen[str] | None = None
        self._numbers = itertools.count()

    def call(self, tool: str, arguments: Json) -> Json:
        if not self._process:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
            )
            about = {"name": "scripted", "version": "1"}
            self._ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about})
            self._send({"method": "notifications/initialized"})
        return self._ask("tools/call", {"name": tool, "arguments": arguments})

    def _send(self, message: Json) -> None:
        assert self._process
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self._process.stdin, flush=True)

    def _ask(self, method: str, params: Json) -> Json:
        assert self._process and self._process.stdout
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        result: Json = next(each for each in map(json.loads, self._process.stdout) if each.get("id") == number)[
            "result"
        ]
        return result


class _Agent:
    def __init__(self, script: Json) -> None:
        self._script = script
        self._session = self._result = ""
        self._kept: dict[str, str] = {}
        self._writing = threading.Lock()
        self._cancelled = threading.Event()
        self._answers: queue.SimpleQueue[Json] = queue.SimpleQueue()

    def serve(self) -> None:
        for message in map(json.loads, sys.stdin.buffer):
            method, params = message.get("method"), message.get("params")
            if method is None:
                self._answers.put(message)
            elif method == "session/cancel":
                self._cancelled.set()
            elif method == "session/prompt":
                self._cancelled.clear()
                threading.Thread(target=self._turn, args=[message["id"], params["prompt"]], daemon=True).start()
            elif "id" in message:
                self._send({"id": message["id"], **self._answer(method, params)})

    def _answer(self, method: str, params: Json) -> Json:
        if method == "initialize":
            capabilities = {"loadSession": self._script.get("resumes", True)}
            return {"result": {"protocolVersion": 1, "agentCapabilities": capabilities}}
        if method not in ("session/new", "session/load"):
            return {"error": {"code": -32601, "message": "Method not found"}}
        if not self._script.get("signedIn", True):
            return {"error": {"code": -32000, "message": "Authentication required"}}
        self._session, self._tools = params.get("sessionId") or str(uuid.uuid4()), _Tools(params["mcpServers"][0])
        if method == "session/load":
            self._update("agent_message_chunk", content={"type": "text", "text": "(the old conversation, replayed)"})
        return {"result": {"sessionId": self._session}}

    def _turn(self, number: object, blocks: list[Json]) -> None:
        """The last block is the news. Any before it is Pando's briefing."""
        try:
            for rule in self._script["rules"]:
                if found := re.search(rule.get("when", ""), blocks[-1]["text"]):
                    values = dict(enumerate(["\n\n".join(block["text"] for block in blocks), *found.groups("")]))
                    for step in itertools.takewhile(lambda _: not self._cancelled.is_set(), rule["steps"]):
                        groups = {str(key): it for key, it in values.items()}
                        self._step(_filled(step, {**self._kept, **groups, "RESULT": self._result}))
                    break
        except Exception as error:
            self._send({"id": number, "error": {"code": -32603, "message": f"The script failed: {error!r}"}})
        else:
            self._send(
                {"id": number, "result": {"stopReason": "cancelled" if self._cancelled.is_set() else "end_turn"}}
            )

    def _step(self, step: Json) -> None:
        match step:
            case {"say": text} | {"think": text}:
                kind = "agent_message_chunk" if "say" in step else "agent_thought_chunk"
                for _ in range(step.get("times", 1)):
                    message_id = str(uuid.uuid4())
                    for word in re.findall(r"\S+\s*|\s+", text):
                        self._update(kind, content={"type": "text", "text": word}, messageId=message_id)
                        if self._cancelled.wait(step.get("pause", 0)):
                            return
            case {"plan": steps}:
                entries = [{"content": text, "priority": "medium", "status": status} for text, status in steps.items()]
                self._update("plan", entries=entries)
            case {"call": tool}:
                call = self._begin(f"mcp__pando__{tool}", "other", rawInput=step.get("with", {}))
                if self._is_allowed(call, asks=True):
                    reply = self._tools.call(tool, step.get("with", {}))
                    self._end(call, json.dumps(reply["structuredContent"]), failed=reply.get("isError", False))
                    for name, place in step.get("keep", {}).items():
                        self._kept[name] = _field(reply["structuredContent"], place)
            case {"write": name, "text": text}:
                path = Path(name).absolute()
                old = path.read_text("utf-8") if path.exists() else None
                diff = {"type": "diff", "path": str(path), "oldText": old, "newText": text}
                call = self._begin(f"Write {name}", "edit", content=[diff])
                if self._is_allowed(call, asks=step.get("ask", False)):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_text(text, "utf-8")
                    self._end(call, "Written.", failed=False)
            case {"shell": command}:
                call = self._begin(command, "execute", rawInput={"command": command})
                if self._is_allowed(call, asks=step.get("ask", False)):
                    done = subprocess.run(["sh", "-c", f"exec 2>&1 </dev/null\n{command}"], stdout=subprocess.PIPE)
                    self._end(call, done.stdout.decode(errors="replace"), failed=bool(done.returncode))
            case {"sleep": seconds}:
                (time.sleep if step.get("deaf") else self._cancelled.wait)(seconds)
            case {"await": name}:
                while not (Path(name).exists() or self._cancelled.wait(0.05)):
                    continue
            case {"exit": status}:
                print(step.get("text", ""), file=sys.stderr, flush=True)
                os._exit(status)
            case _:
                raise ValueError(f"{step} is no step")

    def _begin(self, title: str, kind: str, **fields: object) -> Json:
        call = {"toolCallId": str(uuid.uuid4()), "title": title, "kind": kind, "status": "pending", **fields}
        self._update("tool_call", **call)
        return call

    def _is_allowed(self, call: Json, *, asks: bool) -> bool:
        if asks:
            params = {"sessionId": self._session, "toolCall": call, "options": _OPTIONS}
            self._send({"id": call["toolCallId"], "method": "session/request_permission", "params": params})
            if self._answers.get()["result"]["outcome"].get("optionId") != "allow":
                self._end(call, "Not allowed.", failed=True)
                return False
        self._update("tool_call_update", toolCallId=call["toolCallId"], status="in_progress")
        return True

    def _end(self, call: Json, result: str, *, failed: bool) -> None:
        self._result, status = result, "failed" if failed else "completed"
        content = [{"type": "content", "content": {"type": "text", "text": result}}]
        self._update("tool_call_update", toolCallId=call["toolCallId"], status=status, content=content)

    def _update(self, name: str, /, **fields: object) -> None:
        params = {"sessionId": self._session, "update": {"sessionUpdate": name, **fields}}
        self._send({"method": "session/update", "params": params})

    def _send(self, message: Json) -> None:
        with self._writing:
            print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def _field(value: Any, place: str) -> str:
    for key in place.split("."):
        value = value[int(key) if key.isdigit() else key]
    return str(value)


def _filled(value: Any, values: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    if isinstance(value, str):
        return re.sub(r"\$(\d|[A-Z]+)", lambda match: values.get(match[1], match[0]), value)
    return value


if __name__ == "__main__":
    source = sys.argv[1]
    _Agent(json.loads(source if source.startswith("{") else Path(source).read_bytes())).serve()
    os._exit(0)
