"""An MCP server that hangs, crashes and pages. With the argument `http` it prints its address and serves there.

With `unlisted` it fails to list its tools.
"""

import http.server
import json
import os
import sys
import time

SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
NAMES = ["echo", "pid", "hang", "freeze", "crash", "picture", "fail", *(f"filler_{number}" for number in range(23))]
PIXEL = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


def called(name, arguments):
    if name == "crash":
        os._exit(3)
    if "mark" in arguments:
        open(arguments["mark"], "w").close()
    if name == "freeze":
        time.sleep(600)
    content = [{"type": "text", "text": str(os.getpid()) if name == "pid" else arguments.get("text", "")}]
    return None if name == "hang" else {"content": content + [PIXEL] * (name == "picture"), "isError": name == "fail"}


def answer(message):
    method, given = message.get("method"), message.get("params") or {}
    if "id" not in message:
        return None
    if method == "initialize":
        about = {"name": "notes", "version": "1"}
        result = {"protocolVersion": given["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    elif method == "tools/list" and sys.argv[1:] == ["unlisted"]:
        return json.dumps({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32603, "message": "Key hunter2"}})
    elif method == "tools/list":
        start = int(given.get("cursor") or 0)
        tools = [{"name": name, "description": f"Does {name}", "inputSchema": SCHEMA} for name in NAMES]
        result = {"tools": tools[start : start + 7]} | ({"nextCursor": str(start + 7)} if tools[start + 7 :] else {})
    elif method == "tools/call":
        result = called(given["name"], given.get("arguments") or {})
    else:
        return json.dumps({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "Unknown"}})
    return result and json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = (answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))) or "").encode()
        self.send_response(401 if self.headers["X-Key"] != "sesame" else 200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.headers["X-Key"] == "sesame" else b" " * len(body))

    def log_message(self, *_):
        pass


def settings(name="notes", **more):
    """The lines of a settings file that name this server."""
    fields = {"command": sys.executable, "args": ["-P", __file__], **more}
    return f"[mcp.servers.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        print(f"http://127.0.0.1:{server.server_port}/mcp", flush=True)
        server.serve_forever()
    for line in sys.stdin:
        if reply := answer(json.loads(line)):
            print(reply, flush=True)
