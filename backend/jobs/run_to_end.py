"""Running a compiler or a checker in a sandbox, for a limited time, and keeping what it prints."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from pando.backend.jobs.confinement.service import Sandbox
from pando.backend.jobs.process import Process
from pando.backend.languages.checkers.interface import Output
from pando.backend.model.limits import COMPILER_CALL_SECONDS, MAX_JOB_OUTPUT_BYTES


def run_to_end(
    command: Sequence[str], folder: Path, variables: dict[str, str], sandbox: Sandbox, should_stop: Callable[[], bool]
) -> Output:
    """Raises OSError if it does not start, or does not end by itself."""
    streams = {"stdout": bytearray(), "stderr": bytearray()}
    deadline = time.monotonic() + COMPILER_CALL_SECONDS

    def is_flood() -> bool:
        return sum(map(len, streams.values())) > MAX_JOB_OUTPUT_BYTES

    def write(stream: str, data: bytes) -> None:
        if not is_flood():
            streams[stream] += data

    process = Process(list(command), folder, variables, sandbox)
    exit_code = process.run(write, lambda: is_flood() or should_stop() or time.monotonic() > deadline)
    if exit_code is None or is_flood():
        raise OSError("It took too long, or printed too much.")
    return Output(exit_code, streams["stdout"].decode(errors="replace"), streams["stderr"].decode(errors="replace"))
