"""The `[workstation]` section of the user's settings."""

import difflib
from collections.abc import Collection

import msgspec

from pando.backend.model.refusal import Refusal
from pando.backend.program.settings import Section, read_section, user_settings_file
from pando.themes.palettes import PANDO_DARK


class WorkstationSettings(Section, frozen=True):
    theme: str = PANDO_DARK.name
    keys: dict[str, str] = msgspec.field(default_factory=dict)


def read_settings(themes: Collection[str], actions: Collection[str]) -> WorkstationSettings:
    settings = read_section("workstation", WorkstationSettings, user_settings_file())
    _require(settings.theme, themes, "theme")
    for action, keys in settings.keys.items():
        _require(action, actions, "action")
        if not all(key.strip() for key in keys.split(",")):
            message = f"The keys of {action} in {user_settings_file()} hold an empty one."
            raise Refusal("invalid-settings", message, 'Separate keys with commas, and write a comma as "comma".')
    return settings


def _require(name: str, known: Collection[str], noun: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The {noun}s are {', '.join(sorted(known))}."
        raise Refusal(
            "invalid-settings", f"{user_settings_file()} names the {noun} {name!r}, which does not exist.", hint
        )
