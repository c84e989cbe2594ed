"""Telling a command whose exit code says something about the code from one that only looks around."""

import re
import shlex
from functools import lru_cache
from itertools import groupby

_CHECKERS = re.compile(
    r"build|(vue-)?tsc|tsgo|vitest|jest|mocha|ava|tap|eslint|oxlint|py\.?test|unittest|doctest|tox|nox|mypy"
    r"|(based)?pyright|flake8|pylint"
)
_PURPOSE = re.compile(r"(?<![a-z])(tests?|build|lint|(type)?checks?|verify|e2e)(?![a-z])")
_RUNNERS = re.compile(
    r"npm|pnpm|yarn|bun|deno|node|tsx|make|just|turbo|nx|vite|next|ng|playwright|biome|prettier|ruff|ty|uv|poetry"
    r"|hatch|pdm|python[\d.]*|(ba|z)?sh|cargo|go|mvnw?|gradlew?|dotnet|npx|bunx|uvx|env|time|timeout|nice|exec|pando"
)
_PRELUDE = re.compile(r"\w+=.*|\d[\d.]*[smh]?|run|run-script|-(?!-(test|check)$).*")
_OPTIONS_WITH_VALUES = ("-C", "-w", "--workspace", "workspace", "--filter", "--prefix", "--cwd", "--dir")
_ONLY_TELLING = {"--help", "-h", "--version", "--init", "--showConfig", "--collect-only", "--listTests", "--dry-run"}
_PUNCTUATION = "();|&\n"
_REDIRECTION = re.compile(r"\d*[<>]&[\d-]+|&(?=>)|\\\n")


@lru_cache(maxsize=2048)
def is_check(command: str) -> bool:
    """Whether it can only exit with 0 if a test, a build or a linter did. What is not recognised is no check."""
    lexer = shlex.shlex(_REDIRECTION.sub(" ", command), posix=True, punctuation_chars=_PUNCTUATION)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        groups = [(is_joint, list(words)) for is_joint, words in groupby(lexer, _is_joint)]
    except ValueError:
        return False
    pipes_fail = decided = earlier = masked = False
    for is_joint, words in groups:
        joint = "".join(words).strip("()\n") if is_joint else ""
        if not is_joint and not words[0].startswith("#"):
            pipes_fail |= words[0] == "set" and "pipefail" in words and "+o" not in words
            decided = earlier or (not masked and _checks(words))
        elif joint == "&&" or (joint in ("|", "|&") and pipes_fail):
            earlier = decided
        elif joint in ("||", "&"):
            decided, earlier, masked = False, False, joint == "||"
        elif is_joint and joint not in ("|", "|&"):
            earlier = masked = False
    return decided


def _is_joint(word: str) -> bool:
    return bool(word) and not word.strip(_PUNCTUATION)


def _checks(words: list[str]) -> bool:
    if _ONLY_TELLING.intersection(words):
        return False
    words = [word for before, word in zip(["", *words], words, strict=False) if before not in _OPTIONS_WITH_VALUES]
    is_run = False
    for word in words:
        name = word.rpartition("/")[2]
        if _CHECKERS.fullmatch(name):
            return True
        if _RUNNERS.fullmatch(name):
            is_run = True
        elif not (_PRELUDE.fullmatch(word) or word in _OPTIONS_WITH_VALUES):
            # The shell's own `test` is none, and neither is a program's inline code.
            is_named = (is_run or word.startswith((".", "scripts/", "bin/"))) and not re.search(r"[\s(]", word)
            return is_named and bool(_PURPOSE.search(name))
    return False
