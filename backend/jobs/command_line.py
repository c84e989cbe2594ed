"""A bash command line as its simple commands, read without running it.

`cd web && npm test >log 2>&1` is two steps: `cd web`, and after the joint `&&`, `npm test`, which writes `log`.
Nothing is expanded, and compound commands are not understood: `if` and `done` are words like any other.
"""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

_PUNCTUATION = "();|&\n"
_NO_JOINT = re.compile(r"\d*[<>]&[\d-]+|&(?=>)|\\\n")
_REDIRECTION = re.compile(r"\d*([<>]+)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Step:
    """`joint` is the punctuation before it, parentheses included. One that ends the line gets an empty step."""

    joint: str
    words: tuple[str, ...] = ()
    written: tuple[str, ...] = ()


@lru_cache(maxsize=2048)
def steps_of(command: str) -> tuple[Step, ...]:
    """Empty if a quote is left open."""
    lexer = shlex.shlex(_NO_JOINT.sub(" ", command), posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        groups = [(is_joint, list(words)) for is_joint, words in groupby(lexer, _is_joint)]
    except ValueError:
        return ()
    steps, joint = [], ""
    for is_joint, words in groups:
        if is_joint:
            joint = "".join(words)
        else:
            steps.append(Step(joint) if words[0].startswith("#") else _step(joint, words))
            joint = ""
    return (*steps, Step(joint)) if joint else tuple(steps)


def _is_joint(word: str) -> bool:
    return bool(word) and not word.strip(_PUNCTUATION)


def _step(joint: str, tokens: list[str]) -> Step:
    words, written, rest = [], [], iter(tokens)
    for token in rest:
        redirection = _REDIRECTION.fullmatch(token)
        if not redirection:
            words.append(token)
            continue
        path = redirection[2] or next(rest, "")
        if ">" in redirection[1]:
            written.append(path)
    return Step(joint, tuple(words), tuple(written))
