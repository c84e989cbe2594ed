"""A job's output on disk: writing it under a cap, and reading it in pieces that split no character."""

import codecs
import os
from collections import deque
from pathlib import Path
from typing import BinaryIO

from pando.backend.model.limits import JOB_OUTPUT_TAIL_BYTES, MAX_JOB_OUTPUT_BYTES
from pando.backend.model.refusal import Json, Refusal, invalid

STREAMS = ("stdout", "stderr", "both")

_Decoder = codecs.getincrementaldecoder("utf-8")


class OutputFile:
    """It only grows, so offsets hold. Past the cap the latest output waits in memory, and is added at the end."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._room = MAX_JOB_OUTPUT_BYTES - JOB_OUTPUT_TAIL_BYTES
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self.size = 0
        self.dropped = 0

    def write(self, data: bytes) -> None:
        if self._room:
            fitting = data[: self._room]
            written = self._store(fitting)
            self._room = self._room - written if written == len(fitting) else 0
            data = data[written:]
        if data:
            self._tail.append(data)
            self._tail_size += len(data)
        while self._tail_size > JOB_OUTPUT_TAIL_BYTES:
            oldest = len(self._tail.popleft())
            self._tail_size, self.dropped = self._tail_size - oldest, self.dropped + oldest

    def close(self) -> None:
        gap = f"\n[Pando dropped {self.dropped:,} bytes of output here.]\n".encode() if self.dropped else b""
        rest = gap + b"".join(self._tail)
        self.dropped += min(len(rest) - self._store(rest), self._tail_size)
        os.close(self._file)

    def _store(self, data: bytes) -> int:
        """On a full disk the job goes on, and its output counts as dropped."""
        try:
            written = os.write(self._file, data)
        except OSError:
            return 0
        self.size += written
        return written


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def last_text(path: Path, size: int) -> str:
    try:
        with open(path, "rb") as file:
            file.seek(max(size_of(path) - size, 0))
            return file.read().decode(errors="replace")
    except OSError:
        return ""


def opened_output(path: Path) -> BinaryIO:
    try:
        return open(path, "rb")
    except FileNotFoundError as error:
        hint = "The output of old jobs makes room for that of new ones. Run the command again."
        raise Refusal("not-found", "This job's output is no longer kept.", hint) from error


def read_output(path: Path, offset: int, most: int, *, finished: bool) -> Json:
    """Bytes that are not UTF-8 read as U+FFFD. A character that has not arrived whole is left for the next read."""
    with opened_output(path) as file:
        size = os.fstat(file.fileno()).st_size
        if offset > size:
            message = f"offset {offset} is past the end of the output, which has {size} bytes."
            raise invalid(message, "Start at 0, and then use each reply's nextOffset.")
        lead = min(offset, 3)
        around = os.pread(file.fileno(), lead + min(most, size - offset), offset - lead)
    data = around[lead:]
    if _splits_a_character(around[:lead], data):
        raise invalid(f"offset {offset} is inside a UTF-8 character.", "Use a reply's nextOffset.")
    at_end = finished and offset + len(data) == size
    decoder = _Decoder("replace")
    text = decoder.decode(data, at_end)
    next_offset = offset + len(data) - len(decoder.getstate()[0])
    return {"text": text, "nextOffset": next_offset, "totalBytes": size, "exhausted": at_end}


def _splits_a_character(before: bytes, after: bytes) -> bool:
    decoder = _Decoder("replace")
    decoder.decode(before)
    begun = decoder.getstate()[0]
    first = (begun + after[:3]).decode(errors="surrogateescape")[:1]
    return bool(begun) and not "\udc80" <= first <= "\udcff"
