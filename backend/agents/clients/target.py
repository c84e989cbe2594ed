"""What a client has to be told about this installation and this project."""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations

MODULE = "pando.app"

# A client that is started from the desktop, or that filters its servers' environment, must reach the same workspace.
_FOLDER_VARIABLES = ("PANDO_HOME", "PANDO_TSC", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")


@dataclass(frozen=True)
class Target:
    """`command` starts Pando, and begins with an absolute path."""

    locations: Locations
    sibling: Path
    command: tuple[str, ...]
    variables: dict[str, str]

    @staticmethod
    def of(locations: Locations, sibling: Path) -> "Target":
        given = {name: os.environ.get(name) for name in _FOLDER_VARIABLES}
        variables = {name: os.path.abspath(os.path.expanduser(value)) for name, value in given.items() if value}
        target = Target(locations, sibling, _own_command(), variables)
        for path in (str(locations.checkout), target.command[0], *variables.values()):
            if re.search(r"\$[{A-Za-z_]|[\x00-\x1f\ud800-\udfff]", path):
                message = f"A client would misread {path!r}: it has a variable, a control character or a stray byte."
                raise Refusal("invalid-request", message, "Give the folder a plainer name.")
        return target

    @property
    def checkout(self) -> Path:
        return self.locations.checkout

    @property
    def programs(self) -> list[str]:
        """The names by which a shell would run Pando's command line."""
        paths = [self.command[0] if len(self.command) == 1 else None, shutil.which("pando")]
        return list(dict.fromkeys(["pando", *(os.path.abspath(path) for path in paths if path)]))


def codex_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def gemini_folder() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def opencode_settings(checkout: Path) -> Path:
    commented = checkout / "opencode.jsonc"
    return commented if commented.exists() else checkout / "opencode.json"


def _own_command() -> tuple[str, ...]:
    """Links are not resolved: an installer's link outlasts an upgrade, and what it leads to may not."""
    for script in (Path(sys.argv[0]), Path(sys.executable).with_name("pando")):
        if script.name == "pando" and script.is_file() and os.access(script, os.X_OK):
            return (os.path.abspath(script),)
    return (sys.executable, "-P", "-m", MODULE)
