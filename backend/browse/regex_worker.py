"""The child process that runs JavaScript regular expressions: one JSON request a line, one JSON reply a line.

A match can take exponential time and cannot be interrupted, so a timer of processor time ends the whole process. That
holds on a busy machine, and after the parent has gone.
"""

import json
import signal
import sys

import regress


def _answer(pattern: str, flags: str, texts: list[str]) -> list[bool] | str:
    try:
        regex = regress.Regex(pattern, flags.replace("y", ""))
    except regress.RegressError as error:
        return str(error)
    found = map(regex.find, texts)
    return [match is not None and ("y" not in flags or match.range().start == 0) for match in found]


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin.buffer:
        seconds, pattern, flags, texts = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        answer = _answer(pattern, flags, texts)
        left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps([answer, seconds - left]), flush=True)


if __name__ == "__main__":
    main()
