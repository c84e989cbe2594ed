"""What went wrong in a run, in a form that two runs can be compared by.

    FAILED tests/test_cart.py::test_total - assert 4 == 3        tests/test_cart.py::test_total
    src/a.ts(3,7): error TS2322: Type 'string' is not…           src/a.ts: error TS2322: Type 'string' is not…

Where no test or error is named in a known form, every line counts that does not report a success. Times, addresses and
line numbers are left out, since they differ where nothing else does. A failure is listed as often as it was printed.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pando.backend.model.limits import CHECK_OUTPUT_CHARACTERS, MAX_CHECK_FAILURES
from pando.backend.model.text import clip

_NAMED = re.compile(
    "|".join(
        (
            r"(?:FAILED|ERROR) (\S+\.py\b.*?)(?: - .*)?",  # pytest
            r"SUBFAIL(?:ED)?(.*? \S+\.py::\S+)(?: - .*)?",
            r"(?:FAIL|ERROR): (\S+ \(.+)",  # unittest
            r"not ok\b(?: \d+)?(?: -)? (?!.*# (?i:todo))(.+)",  # TAP
            r"✖ (?!failing tests:|\d+ problem)(.+)",  # node
            r"● (?!Console$)(.+)",  # Jest
            r"FAIL +(.+ > .+|\S+ \[ .+ \])",  # Vitest
            r"--- FAIL: (\S+).*|FAIL\s+(\S+ \[\w+ failed\])",  # Go
            r"test (.+) \.\.\. FAILED",  # cargo
            r"\[ERROR\] (\S+) +(?:-- )?Time elapsed: .* <<< \w+!",  # Maven
            r"(\S+ > .+) FAILED",  # Gradle
            r"\d+ - (\S+) \((?:Failed|SEGFAULT|Timeout|Subprocess aborted)\).*",  # CTest
            r"Failed (\S.*) \[[<\d][\w .]+\]",  # dotnet
            r"\d+:\d\d \+\d+(?: ~\d+)? -\d+: (.+) \[E\]",  # Dart
            r"(?:FAIL|ERROR) in (\(.+)",  # clojure.test
            r"(\S+\.\w+(?:\(\d+,\d+\)|:\d+(?::\d+)?):? (?:- )?(?:error\b|[A-Z]+\d+ ).+)",  # compilers, mypy, flake8
            r"\d+:\d+ +(error .+)",  # ESLint
        )
    )
)
_COUNT = re.compile(r"\b(\d+) (?:failed|failing|failures?|errors?)\b|(?:failures=|errors=|^[#ℹ] fail )(\d+)", re.M)
_PASSING = re.compile(
    r"\(?\b\d+(?:\.\d+)? ?(?:ms|s|sec|seconds)\b\)?|duration_ms:? [\d.]+|\b0x[\da-f]+\b"
    r"|\b\d{4}-\d\d-\d\d[\dT:._Z-]*|\b\d\d:\d\d:\d\d[\d.,]*|/tmp/[^\s/'\"]+"
)
_POSITION = re.compile(r"(?<=\w)(?::\d+){1,2}\b|\(\d+,\d+\)|, line \d+|^\d+:\d+\b|^>? ?\d+ +\|")
_NOISE = re.compile(
    r"[\W_]*|[.sxFE]+|at .*|File \".*|Traceback .*|throw .*|Node\.js v.*|npm (ERR!|error|warn).*|[>$] .*"
    r"|make(\[\d+\])?: .*|Ran \d+ tests?.*|Found \d+ test.*|.*\b\d+ (passed|passing)\b.*"
)
_SUCCESS = re.compile(r"(?i:\b(ok|pass(ed)?|success\w*)\b)|[✓✔√]")
_COMPLAINT = re.compile(r"(?i:error|fail|assert|expect|panic|exception|\bnot ok)|[✗✘✖×]")
_UNBUILT = re.compile(
    r"\b(SyntaxError|IndentationError|ImportError|ModuleNotFoundError|NameError|ReferenceError|Cannot find module"
    r"|ERR_MODULE_NOT_FOUND|error TS\d+|Failed to resolve import|Transform failed|could not compile|build failed)\b"
)
_EXIT = "exit code "


@dataclass(frozen=True)
class Failures:
    """`count` is the most that the run itself said. `unbuilt` are the signs that its code could not even be loaded."""

    items: tuple[str, ...] = ()
    are_named: bool = False
    count: int = 0
    unbuilt: tuple[str, ...] = ()

    @staticmethod
    def of(output: str, ending: str) -> "Failures":
        """`ending` is the exit code, or what happened in its place."""
        lines = [line.rpartition("\r")[2].strip()[:1000] for line in output.replace("\r\n", "\n").split("\n")]
        named = [next(filter(None, found.groups())) for found in map(_NAMED.fullmatch, lines) if found]
        told = (line for line in lines if _COMPLAINT.search(line) or not _SUCCESS.search(line))
        items = [_plain(line) for line in named or told if named or not _NOISE.fullmatch(line)]
        if not (named and ending.isdigit()):
            items.append(f"{_EXIT}{ending}" if ending.isdigit() else ending)
        count = max((int((before or after)[:9]) for before, after in _COUNT.findall("\n".join(lines))), default=0)
        unbuilt = tuple(sorted(set(_UNBUILT.findall(output))))
        return Failures(tuple(filter(None, items[-MAX_CHECK_FAILURES:])), bool(named), count, unbuilt)

    def beyond(self, old: "Failures", moves: Mapping[str, str]) -> list[str]:
        """Those that the older run did not have. `moves` leads from the paths that it knew to the present ones."""
        left = Counter(_moved(item, moves) for item in old.items)
        new = list((Counter(self.items) - left).elements())
        # Many tools end with the number of failures.
        new = [item for item in new if not item.startswith(_EXIT) or self.count >= old.count]
        return new or (["more failures than before"] if self.count > old.count else [])

    def show_any(self, wanted: Iterable[str], old: "Failures", moves: Mapping[str, str]) -> bool:
        """Whether it has one of these beyond the old ones, perhaps with other numbers, or before its file moved."""
        listed = list(wanted)
        telling = [item for item in listed if _COMPLAINT.search(item)] if not self.are_named else []
        telling = telling or [item for item in listed if not item.startswith(_EXIT)] or listed
        own = [_moved(item, moves) for item in self.beyond(old, {})]
        shape = str if self.are_named else _without_numbers
        return not set(map(shape, own)).isdisjoint(map(shape, telling))


def telling_part(output: str) -> str:
    """From the first failure on, and the end."""
    lines = [clip(line.rpartition("\r")[2].rstrip(), 300) for line in output.replace("\r\n", "\n").strip().split("\n")]
    if len(text := "\n".join(lines)) <= CHECK_OUTPUT_CHARACTERS:
        return text
    starts = (n for n, line in enumerate(lines) if _NAMED.fullmatch(line.strip()) or re.match(r"=+ (FAILU|ERRO)", line))
    text = "\n".join(lines[next(starts, 0) :])
    if len(text) <= CHECK_OUTPUT_CHARACTERS:
        return text
    head, tail = text[: CHECK_OUTPUT_CHARACTERS * 2 // 3], text[-CHECK_OUTPUT_CHARACTERS // 3 :]
    return "\n".join([head.rpartition("\n")[0], "…", tail.partition("\n")[2]])


def _plain(line: str) -> str:
    return clip(" ".join(_POSITION.sub("", _PASSING.sub("", line)).split()), 300)


def _without_numbers(item: str) -> str:
    return re.sub(r"\d+", "0", item)


def _moved(item: str, moves: Mapping[str, str]) -> str:
    return re.sub(r"[\w./@-]+", lambda word: moves.get(word[0], word[0]), item) if moves else item
