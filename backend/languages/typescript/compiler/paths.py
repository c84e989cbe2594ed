"""The names under which the compiler knows a project's files."""

import re

from pando.backend.languages.interface import Program
from pando.backend.languages.registry import language_of
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Source

COMPONENTS = ("vue", "svelte")
_LANGUAGES = ("ts", "js", *COMPONENTS)
# JSON cannot carry the undecodable bytes of a name, and the compiler reads a backslash as a separator.
_UNSPEAKABLE = re.compile("[\\\\\udc80-\udcff]")


def speakable(path: str) -> str:
    """The path with private-use characters in place of those that the compiler cannot take."""
    return _UNSPEAKABLE.sub(lambda match: chr(0xF700 + (ord(match[0]) & 0xFF)), path)


def compiler_name(path: str, language: str | None) -> str:
    """A relative path for the compiler, which tells a file's language by its suffix."""
    return speakable(path if language in (None, language_of(path)) else f"{path}.{language}")


def is_code(entry: Entry) -> bool:
    """Whether this is TypeScript or JavaScript, managed or not, or a managed component."""
    return is_managed(entry) or (
        entry.kind == "file" and not entry.language and language_of(entry.path) in ("ts", "js")
    )


def is_managed(entry: Entry) -> bool:
    return entry.language in _LANGUAGES


def is_component(file: Entry | Source) -> bool:
    return file.language in COMPONENTS


def is_json(entry: Entry) -> bool:
    return entry.kind == "file" and entry.path.endswith((".json", ".jsonc"))


def visible_changes(before: Program, after: Program) -> list[tuple[Entry | None, Entry | None]]:
    """The old and new entry of each change that the compiler can see."""
    return [pair for pair in after.manifest.changes_since(before.manifest) if any(map(_is_visible, filter(None, pair)))]


def _is_visible(entry: Entry) -> bool:
    return is_code(entry) or is_json(entry) or entry.kind == "symlink"
