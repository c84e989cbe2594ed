"""The loopback listener behind the links of files."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from urllib.parse import quote

from pando.backend.model.refusal import Refusal
from pando.backend.pano.files import Files

# A file is only ever a download: no browser may show it, guess its type or run it.
_HEADERS = {
    "Content-Type": "application/octet-stream",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Downloads(ThreadingHTTPServer):
    def __init__(self, files: Files, port: int) -> None:
        """Takes any free port if `port` is 0 or in use."""
        self.files = files
        try:
            super().__init__(("127.0.0.1", port), _Download)
        except OSError:
            super().__init__(("127.0.0.1", 0), _Download)
        threading.Thread(target=self.serve_forever, args=[0.2], name="downloads", daemon=True).start()

    def server_bind(self) -> None:
        # HTTPServer's own looks the machine's name up, which can take seconds.
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def link(self, secret: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/files/{secret}"

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Download(BaseHTTPRequestHandler):
    server: Downloads
    timeout = 30

    def do_GET(self) -> None:
        try:
            file = self.server.files.with_secret(self.path.removeprefix("/files/"))
            if file is None:
                self._answer(404, b"No file has this link.\n")
            else:
                self._answer(200, self.server.files.content(file), file["filename"])
        except Refusal as refusal:
            self._answer(503, f"{refusal.message}\n".encode())

    do_HEAD = do_GET

    def _answer(self, status: int, content: bytes, filename: str = "error.txt") -> None:
        self.send_response(status)
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.send_header("Content-Disposition", f"attachment; filename*=UTF-8''{quote(filename, safe='')}")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """A link is a credential, and belongs in no log."""
