"""Finding how a project's own scripts call a program, since that is where a checker's scope is often written.

    uv run mypy --strict app && ruff check .      gives ("--strict", "app") for mypy
    pip install mypy                              gives nothing

No script is run. A call with an argument that only a shell could work out is passed over.
"""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence

Arguments = tuple[str, ...]

_OPERATORS = frozenset({"&&", "||", ";", "|", "&", "(", ")"})
# The words after which the next one that is no option names a program.
_LAUNCHERS = re.compile(
    r"(.*/)?(run|exec|npx|pnpm|yarn|bunx|uv|poetry|pdm|hatch|pipenv|env|cross-env|time|python[\d.]*)"
)
_PREFIX = re.compile(r"-.*|\w+=.*|\$.*|\{\w+\}")


def calls_of(program: str, lines: Iterable[str]) -> list[Arguments]:
    """The arguments of each call, without repeats."""
    calls = (_arguments(program, words) for line in lines if program in line for words in _simple_commands(line))
    return list(dict.fromkeys(call for call in calls if call is not None))


def option_value(arguments: Sequence[str], *names: str) -> str | None:
    for word, following in zip(arguments, [*arguments[1:], None], strict=False):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None


def without_options(arguments: Sequence[str], flags: Collection[str], valued: Collection[str] = ()) -> Arguments:
    """`valued` options go with their values."""
    kept, words = [], iter(arguments)
    for word in words:
        if word in valued:
            next(words, None)
        elif word not in flags and word.partition("=")[0] not in valued:
            kept.append(word)
    return tuple(kept)


def operands(arguments: Sequence[str], valued: Collection[str]) -> list[str]:
    return [word for word in without_options(arguments, (), valued) if not word.startswith("-")]


def _simple_commands(line: str) -> list[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;")
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word in _OPERATORS:
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:
        return []
    return commands


def _arguments(program: str, words: list[str]) -> Arguments | None:
    for index, word in enumerate(words):
        if word.rpartition("/")[2] == program:
            rest = words[index + 1 :]
            end = next((place for place, each in enumerate(rest) if re.match(r"\d?[<>]", each)), len(rest))
            return None if any(re.search(r"[${`]", each) for each in rest[:end]) else tuple(rest[:end])
        # An option's value, as in `uv run --group typing mypy`, names no program.
        is_value = index > 0 and words[index - 1].startswith("--")
        if not (is_value or _LAUNCHERS.fullmatch(word) or _PREFIX.fullmatch(word)):
            return None
    return None
