"""`python -m pando.backend.sibling.git.filter TABLE`: the sibling's stand-in for each of the checkout's git filters.

The real ones, such as git-lfs and git-crypt, need the checkout's repository or the person's keys. This one looks up
what they gave for a file in the checkout, and passes anything else through. It speaks git's protocol for long-running
filters (gitattributes(5)), since only that overrides a `process` in the user's own git settings.
"""

import contextlib
import hashlib
import sys
from pathlib import Path

_MOST_PACKET_BYTES = 65_516


def entry_name(command: bytes, path: bytes, content: bytes) -> str:
    """The table's file that holds the result of `clean` or `smudge`. Git converts line ends before it smudges."""
    content = content.replace(b"\r\n", b"\n") if command == b"smudge" else content
    return hashlib.sha256(b"\0".join([command, path, content])).hexdigest()


def _receive() -> list[bytes]:
    """The packets up to the next flush."""
    packets = []
    while (length := sys.stdin.buffer.read(4)) != b"0000":
        if not length:
            sys.exit(0)
        packets.append(sys.stdin.buffer.read(int(length, 16) - 4))
    return packets


def _send(*packets: bytes) -> None:
    sys.stdout.buffer.write(b"".join(b"%04x%b" % (len(packet) + 4, packet) for packet in packets) + b"0000")
    sys.stdout.buffer.flush()


def main() -> None:
    _receive()
    _send(b"git-filter-server\n", b"version=2\n")
    _receive()
    _send(b"capability=clean\n", b"capability=smudge\n")
    while True:
        request = dict(packet.removesuffix(b"\n").partition(b"=")[::2] for packet in _receive())
        content = b"".join(_receive())
        with contextlib.suppress(FileNotFoundError):
            content = Path(sys.argv[1], entry_name(request[b"command"], request[b"pathname"], content)).read_bytes()
        _send(b"status=success\n")
        _send(*(content[start : start + _MOST_PACKET_BYTES] for start in range(0, len(content), _MOST_PACKET_BYTES)))
        _send()


if __name__ == "__main__":
    main()
