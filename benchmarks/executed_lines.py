"""A pytest plugin that writes the lines of the project that run, and its files that are opened, to `executed.json`.

It runs in the tested project's environment, so it imports only the standard library.
"""

import json
import os
import sys
import threading
from collections import defaultdict
from types import FrameType
from typing import Any

_PROJECT = os.getcwd() + os.sep
_lines: defaultdict[str, set[int]] = defaultdict(set)


def _trace_call(frame: FrameType, event: str, argument: object) -> Any:
    return _trace_line if frame.f_code.co_filename.startswith(_PROJECT) else None


def _trace_line(frame: FrameType, event: str, argument: object) -> Any:
    _lines[frame.f_code.co_filename].add(frame.f_lineno)
    return _trace_line


def _note_opening(event: str, arguments: tuple[object, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str) and arguments[0].startswith(_PROJECT):
        _lines[arguments[0]].add(0)


def pytest_runtest_setup() -> None:
    """Python drops a trace function that fails, as it does where a test runs into the limit of recursion."""
    sys.settrace(_trace_call)


def pytest_unconfigure() -> None:
    sys.settrace(None)
    found = {path.removeprefix(_PROJECT): list(lines) for path, lines in list(_lines.items())}
    with open(os.path.join(os.path.dirname(__file__), "executed.json"), "w") as file:
        json.dump(found, file)


if __name__ == "executed_lines":
    sys.addaudithook(_note_opening)
    threading.settrace(_trace_call)
    sys.settrace(_trace_call)
