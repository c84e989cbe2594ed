"""How each kind of agent is started: the built-in recipes, and `[agents]` of the user's settings."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, cast

from msgspec import Meta

from pando.backend.model.limits import AGENT_SILENT_SECONDS, AUTOMATIC_TURNS
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.settings import Section, read_section, user_settings_file

_NUMBERS = ("automatic_turns", "silent_seconds")


@dataclass(frozen=True)
class ClientFile:
    """A file of the client's at `path` in the home. The variable `moved_by` stands for the folder `moved`, if set.

    The agent gets the top-level keys that match `keys`. Refresh tokens stay out, except under the keys that match
    `lasting`, where using one does not use it up. One that the client `renews` is copied again when it changes.
    """

    path: str
    moved_by: str = ""
    moved: str = ""
    keys: str = ".*"
    lasting: str = ""
    renews: bool = False


@dataclass(frozen=True)
class Recipe:
    """`variables` matches the names of those of the person's that the agent gets.

    `env` is set besides. `meta` is the client's own options for a session. `traces` are the places in its home where
    the client keeps further copies of its secrets. `expired` matches the words with which it ends a turn, in place of
    an error, if it cannot renew its sign-in.
    """

    name: str
    title: str
    command: str
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    variables: str = ""
    files: tuple[ClientFile, ...] = ()
    package: str = ""
    sign_in: str = ""
    traces: tuple[str, ...] = ()
    expired: str = ""
    meta: Mapping[str, object] = field(default_factory=dict)

    def program(self, login: Mapping[str, str]) -> str | None:
        found = shutil.which(os.path.expanduser(self.command), path=self.env.get("PATH") or login["PATH"])
        return found and os.path.abspath(found)

    def require_program(self, login: Mapping[str, str]) -> str:
        if program := self.program(login):
            return program
        message = f"{self.title} needs `{self.command}`, which is not installed or not on your PATH."
        raise Refusal("not-installed", message, self.how_to_install)

    def says_expired(self, words: str) -> bool:
        return bool(self.expired and re.match(self.expired, words))

    @property
    def how_to_install(self) -> str:
        if self.package:
            return f"Run `npm install --global {self.package}`."
        return f"Install it, or correct `command` under [agents.{self.name}] in {user_settings_file()}."

    @property
    def how_to_sign_in(self) -> str:
        place = f"under [agents.{self.name}] in {user_settings_file()}"
        return self.sign_in or f"Give it its key with `env` or `variables`, or its files with `sign_in`, {place}."


_CLAUDE, _CODEX = ("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex")
_GEMINI = ("GEMINI_CLI_HOME", "")
_BUILT_IN = (
    Recipe(
        "claude-code",
        "Claude Code",
        "claude-agent-acp",
        variables=r"ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+|DISABLE_\w+|MAX_\w+)",
        files=(
            ClientFile(".claude/.credentials.json", *_CLAUDE, keys="(?!mcp).*", renews=True),
            ClientFile(".claude/settings.json", *_CLAUDE, keys="model|effortLevel|env|permissions"),
            ClientFile(".claude.json", _CLAUDE[0], keys="oauthAccount|primaryApiKey|customApiKeyResponses|userID"),
        ),
        package="@agentclientprotocol/claude-agent-acp",
        sign_in="Run `claude` in a terminal, which renews an expired sign-in, or type /login there. "
        "For one that lasts a year, run `claude setup-token`, set CLAUDE_CODE_OAUTH_TOKEN in your shell's profile, "
        "and run `pando stop`.",
        traces=(".claude/backups",),
    ),
    Recipe(
        "codex",
        "Codex",
        "codex-acp",
        env={
            # Otherwise a server `pando` in the project's own settings would take the place of the one that it is given.
            "DISABLE_MCP_CONFIG_FILTERING": "true",
            # It asks only to leave its own sandbox, and by default a model answers. In this mode each change leaves it.
            "INITIAL_AGENT_MODE": "read-only",
        },
        variables=r"OPENAI_\w+|CODEX_API_KEY",
        files=(
            ClientFile(".codex/auth.json", *_CODEX, renews=True),
            ClientFile(".codex/config.toml", *_CODEX, keys=r"model\w*|\w+_base_url|forced_\w+"),
        ),
        package="@agentclientprotocol/codex-acp",
        sign_in="Run `codex login` in a terminal. To renew an expired sign-in, using `codex` once is enough.",
        traces=(".codex/shell_snapshots",),
        expired=r"Failed to refresh token: 4\d\d |Your access token could not be refreshed",
        # Otherwise its first turn may begin without Pando's tools.
        meta={"mcpStartupAwaitTimeoutMs": 60_000},
    ),
    Recipe(
        "gemini",
        "Gemini CLI",
        "gemini",
        ("--acp",),
        # It starts no MCP server in a folder that it does not trust.
        {"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        variables=r"GEMINI_(API_KEY|MODEL)|GOOGLE_(API_KEY|CLOUD_(PROJECT|LOCATION)|GEMINI_BASE_URL|GENAI_\w+)",
        files=(
            ClientFile(".gemini/oauth_creds.json", *_GEMINI, lasting="refresh_token", renews=True),
            ClientFile(".gemini/google_accounts.json", *_GEMINI),
            ClientFile(".gemini/settings.json", *_GEMINI, keys="security|model|privacy"),
        ),
        package="@google/gemini-cli",
        sign_in="Run `gemini` in a terminal and type /auth, or set GEMINI_API_KEY in your shell's profile.",
    ),
    Recipe(
        "opencode",
        "opencode",
        "opencode",
        ("acp",),
        variables=r"OPENCODE_(API_KEY|DISABLE_\w+)|(ANTHROPIC|OPENAI|OPENROUTER|GEMINI)_API_KEY",
        files=(
            ClientFile(
                ".local/share/opencode/auth.json",
                "XDG_DATA_HOME",
                ".local/share",
                lasting="github-copilot.*",
                renews=True,
            ),
            *(
                ClientFile(f".config/opencode/{name}", "XDG_CONFIG_HOME", ".config", r"\w*model|provider|permission")
                for name in ("opencode.json", "opencode.jsonc")
            ),
        ),
        package="opencode-ai",
        sign_in="Run `opencode auth login` in a terminal.",
    ),
)

_Word = Annotated[str, Meta(pattern=r"^[^\x00]*\Z")]
_Variable = Annotated[str, Meta(pattern=r"^\w+\Z")]
_InHome = Annotated[str, Meta(pattern=r"^~(/(?!\.\.?(/|\Z))[^/\x00]+)+\Z")]


class _RecipeSettings(Section, frozen=True):
    """Under the name of a built-in recipe they change that one."""

    command: _Word | None = None
    args: tuple[_Word, ...] | None = None
    env: dict[_Variable, _Word] = {}  # noqa: RUF012
    variables: tuple[_Variable, ...] = ()
    sign_in: tuple[_InHome, ...] = ()


def _settings() -> dict[str, _RecipeSettings | int]:
    model = cast(Any, dict[str, _RecipeSettings | Annotated[int, Meta(ge=0)]])
    settings: dict[str, _RecipeSettings | int] = read_section("agents", model, user_settings_file())
    for name, value in settings.items():
        if isinstance(value, int) != (name in _NUMBERS):
            raise _bad_settings(
                f"{' and '.join(_NUMBERS)} are numbers, and all else under [agents] is a recipe's table"
            )
    return settings


def _bad_settings(reason: str) -> Refusal:
    message = f"The [agents] settings in {user_settings_file()} cannot be read: {reason}."
    return Refusal("invalid-settings", message, "Correct the file, and try again.")


def automatic_turns() -> int:
    """How many turns an agent may take, one after another, that no message of the person's has started."""
    return cast(int, _settings().get("automatic_turns", AUTOMATIC_TURNS))


def silent_seconds() -> int:
    """How long an agent may be silent in a turn before the person is told. With 0 they never are."""
    return cast(int, _settings().get("silent_seconds", AGENT_SILENT_SECONDS))


def all_recipes() -> dict[str, Recipe]:
    recipes = {recipe.name: recipe for recipe in _BUILT_IN}
    for name, given in _settings().items():
        if isinstance(given, int):
            continue
        if name not in recipes and not given.command:
            raise _bad_settings(f"[agents.{clip(name, 60)}] has no `command`")
        recipe = recipes.get(name, Recipe(name, name, ""))
        recipes[name] = replace(
            recipe,
            command=given.command or recipe.command,
            args=recipe.args if given.args is None else given.args,
            env={**recipe.env, **given.env},
            variables="|".join([recipe.variables, *map(re.escape, given.variables)]),
            files=(*recipe.files, *(ClientFile(path.removeprefix("~/"), renews=True) for path in given.sign_in)),
            package="" if given.command else recipe.package,
        )
    return recipes


def recipe_named(name: str) -> Recipe:
    recipes = all_recipes()
    if name not in recipes:
        hint = f"The recipes are {', '.join(recipes)}. [agents.NAME] in {user_settings_file()} adds one."
        raise Refusal("not-found", f"There is no recipe {clip(name, 60)!r}.", hint)
    return recipes[name]
