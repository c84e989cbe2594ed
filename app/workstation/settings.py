"""The `[workstation]` section of the user's settings."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import msgspec

from pando.app.workstation.actions import all_actions
from pando.app.workstation.inbox.alerts import Alert
from pando.app.workstation.key_clashes import clashes, without_lost_keys
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import data_folder
from pando.backend.workspace.settings import Section, read_section, user_settings_file
from pando.themes.palettes import BUILT_IN_NAMES, PANDO_DARK
from pando.widgets.keys import spelled


class WorkstationSettings(Section, frozen=True):
    theme: str = PANDO_DARK.name
    alerts: tuple[Alert, ...] = ("bell", "title", "osc9")
    keys: dict[str, str] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class UserFiles:
    """`choice` remembers the theme that was last picked."""

    settings: Path
    choice: Path

    @staticmethod
    def found() -> "UserFiles":
        return UserFiles(user_settings_file(), data_folder() / "theme.json")

    def theme_files(self) -> list[Path]:
        """Hidden ones are editors' locks and backups."""
        try:
            return [path for path in self.settings.with_name("themes").glob("*.toml") if not path.name.startswith(".")]
        except OSError:
            return []


def read_settings(files: UserFiles) -> WorkstationSettings:
    """Its `keys` also have the actions that give up a default key to the person's choice."""
    settings = read_section("workstation", WorkstationSettings, files.settings)
    _require(files, settings.theme, [*BUILT_IN_NAMES, *(path.stem for path in files.theme_files())], "theme")
    actions = {action.name for action in all_actions()} if settings.keys else set()
    for action, keys in settings.keys.items():
        _require(files, action, actions, "action")
        if not all(key.strip() for key in keys.split(",")):
            message = f"The keys of {action} in {files.settings} hold an empty one."
            raise Refusal("invalid-settings", message, 'Separate keys with commas, and write a comma as "comma".')
    found = list(clashes(settings.keys)) if settings.keys else []
    if clash := next((clash for clash in found if clash.other.name in settings.keys), None):
        names = f"{clash.remapped.name} and {clash.other.name}"
        message = f"{files.settings} gives {spelled([clash.key])} to two actions that apply in the same place."
        raise Refusal("invalid-settings", message, f"Give {names} different keys.")
    return msgspec.structs.replace(settings, keys=settings.keys | without_lost_keys(found))


def _require(files: UserFiles, name: str, known: Collection[str], noun: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The {noun}s are {', '.join(sorted(known))}."
        raise Refusal("invalid-settings", f"{files.settings} names the {noun} {name!r}, which does not exist.", hint)
