"""Path patterns, matched in time that is polynomial whatever the pattern."""

import fnmatch
import re

from pando.backend.model.limits import MAX_GLOB_ALTERNATIVES
from pando.backend.model.refusal import Refusal, invalid

_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_CLASS = re.compile(r"\[!?\]?[^\]/]{0,255}\]")
_SPECIAL = re.compile(r"[*?\[{]")


def is_glob(pattern: str) -> bool:
    return _SPECIAL.search(pattern) is not None


def require_closed(pattern: str, field_name: str) -> None:
    """Refuse a bracket or brace that is left open, which would otherwise match nothing, and silently."""
    rest = _CLASS.sub("", pattern)
    if "[" in rest or rest.count("{") > rest.count("}"):
        message = f"{field_name} has a `[` or a `{{` that is never closed."
        raise invalid(message, "Close it, or write [[] or [{] to match the character itself.")


class Glob:
    """`*`, `?` and `[a-z]` stay within one name, `**` spans folders, and `{a,b}` is a choice. Dots are not special."""

    def __init__(self, pattern: str, field_name: str) -> None:
        self.prefix = _SPECIAL.split(pattern, 1)[0]
        self._alternatives = [
            [None if name == "**" else re.compile(fnmatch.translate(name)) for name in alternative.split("/")]
            for alternative in _expand(pattern, field_name)
        ]

    def matches(self, path: str) -> bool:
        if not path.startswith(self.prefix):
            return False
        names = path.split("/")
        return any(_matches(steps, names) for steps in self._alternatives)


def _matches(steps: list[re.Pattern[str] | None], names: list[str]) -> bool:
    reached = [0]
    for step in steps:
        if step is None:
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [at + 1 for at in reached if at < len(names) and step.match(names[at])]
        if not reached:
            return False
    return reached[-1] == len(names)


def _expand(pattern: str, field_name: str) -> list[str]:
    done, pending = list[str](), [pattern]
    while pending:
        each = pending.pop()
        if choice := _CHOICE.search(each):
            pending += [each[: choice.start()] + option + each[choice.end() :] for option in choice[1].split(",")]
        else:
            done.append(each)
        if len(done) + len(pending) > MAX_GLOB_ALTERNATIVES:
            message = f"{field_name} has a pattern whose braces give more than {MAX_GLOB_ALTERNATIVES} alternatives."
            raise Refusal("limit-exceeded", message, "Use * in place of some of the choices.")
    return done
