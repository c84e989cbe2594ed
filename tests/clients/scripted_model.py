"""A model that makes a fixed list of tool calls, one in each turn, in the protocols of Anthropic, OpenAI and Gemini."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_USAGE = {"input_tokens": 1, "output_tokens": 1}


class ScriptedModel(ThreadingHTTPServer):
    """`turns` are the requests that offered tools. The one after a call ends with that call's result.

    `before_last_answer` runs while the client is still waiting for it. Once `token` is set, no other is accepted.
    """

    def __init__(self, calls, before_last_answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.turns = calls, []
        self.before_last_answer, self.token = before_last_answer, ""
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/oauth/token":
            return self._send("application/json", json.dumps({"error": "invalid_request"}), 400)
        if self.server.token and self.headers["Authorization"] != f"Bearer {self.server.token}":
            error = {"type": "authentication_error", "code": "token_expired", "message": "OAuth token has expired."}
            return self._send("application/json", json.dumps({"type": "error", "error": error}), 401)
        if "count" in self.path:
            return self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
        turns, calls = self.server.turns, self.server.calls
        call = None
        # Codex's adapter asks for the conversation's title meanwhile, with tools and a format for the answer.
        is_aside = "format" in request.get("text", {})
        if not is_aside and (request.get("tools") or '"additional_tools"' in json.dumps(request)):
            call = calls[len(turns)] if len(turns) < len(calls) else None
            turns.append(request)
            if len(turns) == len(calls) + 1:
                self.server.before_last_answer()
        protocol = _anthropic if "/messages" in self.path else _openai if "/responses" in self.path else _gemini
        stream = ""
        for event in protocol(call, f"call_{len(turns)}"):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        return self._send("text/event-stream", stream)

    def _send(self, kind, text, status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _anthropic(call, call_id):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": _USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": _USAGE},
        {"type": "message_stop"},
    ]


def _openai(call, call_id):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        item = {"type": "custom_tool_call", "call_id": call_id, "name": call[0], "input": call[1]}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id, "usage": _USAGE | {"total_tokens": 2}}},
    ]


def _gemini(call, _):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]
