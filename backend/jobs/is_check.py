"""Telling a command whose exit code says something about the code from one that only looks around.

A command is read from the left, past whatever only starts something else. In `CI=1 uv run --with x manage.py test`
those are the variable, `uv`, its option and `manage.py`, and the first other word decides. What is not recognised is
no check.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from pando.backend.jobs.command_line import steps_of

_CHECKERS = re.compile(
    r"build|(vue-)?tsc|tsgo|vitest|jest|mocha|ava|tap|uvu|jasmine|eslint|oxlint|stylelint|svelte-check"
    r"|py\.?test(-3)?|unittest|doctest|nose2|behave|tox|nox|mypy|(based)?pyright|flake8|pylint"
    r"|ctest|rspec|rubocop|phpunit|pest|phpstan|psalm|gotestsum|staticcheck|golangci-lint|shellcheck|bats"
)
# They run the program that follows, so that `test` after one is the shell's own.
_WRAPPERS = re.compile(r"env|time|timeout|nice|exec|xvfb-run|cross-env|c8|nyc|npx|pnpx|bunx|uvx")
_RUNNERS = re.compile(
    r"npm|pnpm|yarn|bun|deno|node|tsx|turbo|nx|lerna|vite|next|nuxi?|nuxt|nest|ng|astro|react-scripts|vue-cli-service"
    r"|playwright|cypress|biome|prettier|ruff|black|isort|ty|pyrefly|uv|poetry|hatch|pdm|pipenv|pixi|conda|(micro)?mamba"
    r"|python[\d.]*|coverage|manage\.py|setup\.py|django(-admin)?|(ba|z)?sh|cargo|nextest|go|dotnet|cmake|meson|bazel"
    r"|swift|zig|mix|dart|flutter|lein|bundle|rails|php|composer|artisan|pando"
)
# Each of their arguments is a task, as in `make clean test`.
_TASK_RUNNERS = re.compile(r"make|ninja|just|task|rake|mvnw?|gradlew?|sbt")
_PURPOSE = re.compile(r"(?<![a-z])(tests?|build|lint|(type)?checks?|verify|e2e)(?![a-z])")
_OTHER_PURPOSE = re.compile(r"(?<![a-z])(clean|install|setup|prepare|generate|seed|list)(?![a-z])")
# Checks that a runner has under other names.
_OWN_CHECKS = {
    "npm": "t tst",
    "pnpm": "t tst",
    "cargo": "t c b clippy",
    "nextest": "run",
    "cypress": "run",
    "biome": "ci",
    "go": "vet",
    "cmake": "--build",
    "dart": "analyze",
    "flutter": "analyze",
    "rake": "spec",
    "mvn": "compile package install",
    "mvnw": "compile package install",
    "gradle": "assemble",
    "gradlew": "assemble",
}
_PRELUDE = re.compile(r"\w+=.*|\d[\d.]*[smh]?|run|run-script|dlx|x|\+.+|-(?!-(test|check)$).*", re.DOTALL)
_OPTIONS_WITH_VALUES = {
    "": "-C -w --workspace workspace --filter --prefix --cwd --dir --directory --project --package --env-file",
    "uv": "--with --group --extra --python -p --from",
    "uvx": "--with --python -p --from",
    "npx": "-p",
    "pnpm": "-F",
    "node": "-r --require --import --loader",
    "python": "-W -X -c",
    "coverage": "--source --rcfile --include --omit --data-file",
    "conda": "-n --name -p",
    "mamba": "-n --name -p",
    "micromamba": "-n --name -p",
    "cmake": "-B -S",
    "make": "-f",
    "mvn": "-f -pl -P",
    "mvnw": "-f -pl -P",
    "gradle": "-x -p",
    "gradlew": "-x -p",
}
# With one of these a tool only tells something, or ends well whatever it finds.
_NOT_CHECKING = {
    "": "--help -h --version --init --showConfig --show-config --print-config --dry-run --list --list-tests --listTests"
    " --collect-only --exit-zero",
    "pytest": "-V --co --fixtures --markers --setup-plan",
    "tsc": "-v --clean --listFilesOnly",
    "vue-tsc": "-v --clean",
    "vitest": "-v list init",
    "jest": "-v --clearCache",
    "eslint": "-v --env-info",
    "mypy": "-V",
    "tox": "-l -a --listenvs --notest list config devenv quickstart exec",
    "nox": "-l --list-sessions --install-only",
    "ctest": "-N --show-only",
    "rspec": "-v",
    "golangci-lint": "version help linters cache",
    "go": "-list -n",
    "make": "-n",
    "gradle": "-m help",
    "gradlew": "-m help",
}


@lru_cache(maxsize=2048)
def is_check(command: str) -> bool:
    """Whether it can only exit with 0 if a test, a build or a linter did."""
    pipes_fail = decided = earlier = masked = False
    for step in steps_of(command):
        joint = step.joint.strip("()\n")
        if joint == "&&" or (joint in ("|", "|&") and pipes_fail):
            earlier = decided
        elif joint in ("||", "&"):
            decided, earlier, masked = False, False, joint == "||"
        elif joint not in ("|", "|&"):
            earlier = masked = False
        if step.words:
            pipes_fail |= step.words[0] == "set" and "pipefail" in step.words and "+o" not in step.words
            decided = earlier or (not masked and runs_a_check(step.words))
    return decided


def is_tool(word: str) -> bool:
    """Whether it names an installed program, and not a script that belongs to the project beside it."""
    name = _name_of(word)
    known = any(pattern.fullmatch(name) for pattern in (_CHECKERS, _WRAPPERS, _RUNNERS, _TASK_RUNNERS))
    return known and name not in ("build", "manage.py", "setup.py", "artisan", "mvnw", "gradlew")


def runs_a_check(words: Sequence[str]) -> bool:
    """For one simple command."""
    runner, rest = "", iter(words)
    if _listed(_NOT_CHECKING, runner).intersection(words):
        return False
    for word in rest:
        name = _name_of(word)
        if word in _listed(_OPTIONS_WITH_VALUES, runner):
            next(rest, None)
        elif word in _OWN_CHECKS.get(runner, "").split():
            return not _listed(_NOT_CHECKING, runner).intersection(words)
        elif _TASK_RUNNERS.fullmatch(runner):
            if not _PRELUDE.fullmatch(word) and _has_purpose(word):
                return not _listed(_NOT_CHECKING, runner).intersection(words)
        elif _PRELUDE.fullmatch(word):
            continue
        elif _CHECKERS.fullmatch(name):
            return not _listed(_NOT_CHECKING, name).intersection(rest)
        elif any(pattern.fullmatch(name) for pattern in (_WRAPPERS, _RUNNERS, _TASK_RUNNERS)):
            runner = name
        else:
            is_run = bool(runner) and not (word == "test" and _WRAPPERS.fullmatch(runner))
            is_script = word.startswith((".", "scripts/", "bin/"))
            return (
                (is_run or is_script) and _has_purpose(name) and not _listed(_NOT_CHECKING, runner).intersection(rest)
            )
    return False


def _name_of(word: str) -> str:
    """`python` for `.venv/bin/python3.12`, and `vitest` for `vitest@3`."""
    name = word.rpartition("/")[2].partition("@")[0]
    return "python" if re.fullmatch(r"python[\d.]*", name) else name


def _has_purpose(name: str) -> bool:
    # A program's inline code names no task.
    if re.search(r"[\s(]", name):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower()
    purpose = _PURPOSE.search(words)
    # `test_install.py` tests, and `install-test-deps` does not.
    return purpose is not None and not _OTHER_PURPOSE.search(words[: purpose.start()])


def _listed(table: dict[str, str], program: str) -> set[str]:
    return {*table[""].split(), *table.get(program, "").split()}
