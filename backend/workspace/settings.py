"""Reading one section of a settings file."""

import difflib
import os
import stat
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.locations import settings_folder

S = TypeVar("S")

# Their models are in layers that may never be imported, so the names are listed here.
PROJECT_SECTIONS = ("cache", "checks", "lua", "mcp", "run", "search", "sibling")
SECTIONS = (*PROJECT_SECTIONS, "agents", "capture", "jobs", "pano", "workstation")


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The base of a section's model. A misspelt key is an error, not a setting that is silently ignored."""


def user_settings_file() -> Path:
    return settings_folder() / "config.toml"


def read_section(name: str, model: type[S], *files: Path) -> S:
    """Later files override earlier ones, key by key. A file that does not exist says nothing."""
    merged: dict[str, Any] = {}
    settings = None
    for path in files:
        try:
            section = _sections(path).get(name, {})
            merged = merged | section if isinstance(section, dict) else section
            settings = msgspec.convert(merged, model)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError, msgspec.ValidationError) as error:
            message = f"The [{name}] settings in {path} cannot be read: {error}."
            raise Refusal("invalid-settings", message, "Correct the file, and try again.") from error
    return settings or model()


def _sections(path: Path) -> dict[str, Any]:
    # Reading a pipe or a terminal would never end.
    if not stat.S_ISREG(path.stat().st_mode) and not path.samefile(os.devnull):
        raise ValueError("it is not a file")
    try:
        sections = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ValueError("it is not saved as UTF-8") from error
    if loose := next((key for key, value in sections.items() if not isinstance(value, dict | list)), None):
        raise ValueError(f"`{loose}` is under no [section]")
    _refuse_ignored_sections(path, sections)
    return sections


def _refuse_ignored_sections(path: Path, sections: dict[str, Any]) -> None:
    for name in sections:
        if name not in SECTIONS:
            close = difflib.get_close_matches(name[:100].lower(), SECTIONS, 1)
            hint = f"Did you mean [{close[0]}]?" if close else f"The sections are {', '.join(sorted(SECTIONS))}."
            raise Refusal("invalid-settings", f"{path} has a section [{clip(name, 80)}], which does not exist.", hint)
        if name not in PROJECT_SECTIONS and path.name == ".pando.toml":
            message = f"{path} has a [{name}] section, which a project may not set."
            raise Refusal("invalid-settings", message, f"Move it to {user_settings_file()}.")
