"""The command lines in a Python project's task runners, scripts and CI, as far as reading them tells."""

import contextlib
import re
import shlex
import tomllib
from collections.abc import Iterator

import msgspec

_TASK_FILE = re.compile(
    r"(.*/)?((GNU)?[Mm]akefile|\.?[Jj]ustfile|tox\.(ini|toml)|setup\.cfg|pyproject\.toml|noxfile\.py|package\.json"
    r"|[^/]+\.(sh|bash)|scripts/[^/.]+|\.github/workflows/[^/]+\.ya?ml"
    r"|(\.gitlab-ci|\.pre-commit-config|Taskfile|\.circleci/config)\.ya?ml)"
)
_LEADING = re.compile(r"^\s*(- +)?((run|entry|script|cmd|command): +|commands\w* *= *)?[@+-]*")
# In tox, `typing: mypy src` is a command of one environment.
_FACTOR = re.compile(r"^[\w,!-]+: +")
_ASSIGNMENT = re.compile(r"^(?:export +)?(\w+) *[:?]?= *(.*)$", re.MULTILINE)
_VARIABLE = re.compile(r"\$[({](\w+)[)}]|\$(\w+)|\{\{ *(\w+) *\}\}")
_TOX_ARGUMENTS = re.compile(r"\{posargs(?::([^{}]*))?\}")
_NOX_RUN = re.compile(r"\.run\(([^()]*)\)")


def is_task_file(path: str) -> bool:
    return _TASK_FILE.fullmatch(path) is not None


def command_lines(path: str, text: str) -> list[str]:
    """Some of them are no commands. A file that does not parse has none."""
    with contextlib.suppress(ValueError, RecursionError):
        if path.endswith(".toml"):
            document = tomllib.loads(text)
            return list(_strings(document if path.endswith("tox.toml") else document.get("tool")))
        if path.endswith(".json"):
            return list(_strings(msgspec.json.decode(text, type=dict).get("scripts")))
        if path.endswith(".py"):
            return [shlex.join(re.findall(r"""["']([^"']*)["']""", call)) for call in _NOX_RUN.findall(text)]
        return _plain_lines(text, has_factors=path.endswith((".ini", ".cfg")))
    return []


def _plain_lines(text: str, *, has_factors: bool) -> list[str]:
    text = text.replace("\r\n", "\n").replace("\\\n", " ")
    values = {name: value.strip().strip("\"'") for name, value in _ASSIGNMENT.findall(text)}
    text = _VARIABLE.sub(lambda match: values.get(match[1] or match[2] or match[3], match[0]), text)
    text = _TOX_ARGUMENTS.sub(lambda match: match[1] or "", text).replace("{toxinidir}", ".").replace('"$@"', "")
    lines = [_LEADING.sub("", line) for line in text.splitlines()]
    return [_FACTOR.sub("", line) for line in lines] if has_factors else lines


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from _plain_lines(value, has_factors=True)
    elif isinstance(value, dict):
        for key, item in value.items():
            if not re.search("dep|require|extra|allow|module", key):
                yield from _strings(item)
    elif isinstance(value, list):
        for item in value:
            # A list in a list is one command, word by word.
            if isinstance(item, list):
                yield shlex.join(word for word in item if isinstance(word, str))
            else:
                yield from _strings(item)
