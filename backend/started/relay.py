"""The program that a started agent runs as Pando's MCP server. It joins its input and output to a socket."""

import contextlib
import os
import socket
import sys
import threading


def main(address: str) -> None:
    link = socket.socket(socket.AF_UNIX)
    link.connect(address)

    def send() -> None:
        with contextlib.suppress(OSError):
            while data := os.read(0, 1 << 16):
                link.sendall(data)
            link.shutdown(socket.SHUT_WR)

    threading.Thread(target=send, daemon=True).start()
    with contextlib.suppress(OSError):
        while data := link.recv(1 << 16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1])
