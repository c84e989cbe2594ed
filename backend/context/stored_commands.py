"""The tasks and migrations of the settings."""

import contextlib
from typing import Annotated

import msgspec
from msgspec import Meta

from pando.backend.context.trust import Trust
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import Section, read_section, user_settings_file

_Command = Annotated[str, Meta(pattern=r"\S", max_length=65_536)]


class RunSettings(Section, frozen=True):
    tasks: dict[str, _Command] = msgspec.field(default_factory=dict)
    migrations: dict[str, _Command] = msgspec.field(default_factory=dict)

    @property
    def by_kind(self) -> dict[str, dict[str, str]]:
        return {"task": self.tasks, "migration": self.migrations}


def commands_asked(locations: Locations) -> list[Json]:
    """In `Trust`'s form. A section that cannot be read names none, and only stops `run`, which says why."""
    with contextlib.suppress(Refusal):
        offered = _offered(locations).by_kind
        return [{kind: name, "command": command} for kind in offered for name, command in offered[kind].items()]
    return []


def stored_command(locations: Locations, kind: str, name: str) -> str:
    """The project's comes before the user's, once the person trusts it."""
    own, offered = (
        read_section("run", RunSettings, user_settings_file()).by_kind[kind],
        _offered(locations).by_kind[kind],
    )
    if name in offered and {kind: name, "command": offered[name]} in Trust(locations).read():
        return offered[name]
    if name in offered:
        message = f"The {kind} {clip(name, 80)!r} of .pando.toml is new or has changed, and is not trusted."
        raise Refusal("not-trusted", message, "It runs once the person has run `pando trust`.")
    if name not in own:
        known = clip(", ".join(map(repr, own | offered)), 600)
        hint = f"There are {known}." if known else f"The person names them under [run.{kind}s] in the settings."
        raise Refusal("not-found", f"There is no {kind} {clip(name, 80)!r}.", hint)
    return own[name]


def _offered(locations: Locations) -> RunSettings:
    return read_section("run", RunSettings, locations.checkout / ".pando.toml")
