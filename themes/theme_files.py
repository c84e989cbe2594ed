"""A theme of the user's own: a TOML file that names the colours in which it differs from another theme."""

import difflib
import re
import tomllib
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from textual.color import Color, ColorParseError
from textual.theme import Theme

from pando.themes.meanings import OWN_MEANINGS
from pando.themes.palettes import BUILT_IN_NAMES, PANDO_DARK, built_in

_COLOURS = ("background", "foreground", "panel", "primary", "secondary", "accent", "success", "warning", "error")
_MOST_BYTES = 65_536


class BrokenTheme(Exception):
    """Its text names the file and, where there is one, the line."""


def read_theme(path: Path) -> Theme:
    # Textual reads a theme's name as a list of names.
    if "," in path.stem or path.stem != path.stem.strip():
        raise BrokenTheme(f"{path.name}: a theme's name cannot hold a comma, or begin or end with a space.")
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise BrokenTheme(f"{path.name}: it is not a file of at most {_MOST_BYTES // 1024} KiB.")
        text = path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not saved as UTF-8"
        raise BrokenTheme(f"{path.name}: {why}.") from error
    try:
        written = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        what, _, where = str(error).partition(" (at ")
        line = found[1] if (found := re.match(r"line (\d+)", where)) else len(text.splitlines())
        raise BrokenTheme(f"{path.name}:{line}: {what}.") from error

    def broken(key: str, why: str) -> BrokenTheme:
        at = re.search(rf"""(?m)^[^#\n]*?(?<![\w-]){re.escape(key)}["']?\s*[=\].]""", text)
        return BrokenTheme(f"{path.name}:{text.count(chr(10), 0, at.start()) + 1 if at else 1}: {why}")

    return _theme(path.stem, written, broken)


def _theme(name: str, written: dict[str, Any], broken: Callable[[str, str], BrokenTheme]) -> Theme:
    base_name, meanings = written.pop("base", PANDO_DARK.name), written.pop("meanings", {})
    bases = [each for each in BUILT_IN_NAMES if not each.startswith("ansi")]
    if base_name not in bases:
        raise broken("base", _unknown(str(base_name), "theme to build on", bases))
    if not isinstance(meanings, dict):
        raise broken("meanings", "`meanings` must be a table of colours.")

    def colours(table: dict[str, Any], known: Collection[str], noun: str) -> dict[str, Any]:
        for key, value in table.items():
            if key not in known:
                raise broken(key, _unknown(key, noun, known))
            if not _is_colour(value):
                raise broken(key, f'{str(value)[:40]!r} is not a colour. Write one such as "#e6b450".')
        return {key: Color.parse(value).hex for key, value in table.items()}

    base, own = built_in(base_name), colours(written, _COLOURS, "colour of a theme")
    variables = {f"pando-{key}": value for key, value in colours(meanings, OWN_MEANINGS, "meaning").items()}
    # What the base chose to go with its own background and foreground is derived again.
    kept = {} if own.keys() & {"background", "foreground"} else base.variables
    theme = replace(base, name=name, variables=kept | variables, **own)
    paper = Color.parse(str(theme.background))
    if "background" in own and "panel" not in own:
        theme.panel = paper.blend(Color.parse(str(theme.foreground)), 0.08).hex
    return replace(theme, dark=paper.brightness < 0.5)


def _is_colour(value: object) -> bool:
    try:
        return isinstance(value, str) and (colour := Color.parse(value)).ansi is None and colour.a == 1
    except (ColorParseError, ValueError):
        return False


def _unknown(name: str, noun: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name[:40], known, 1)
    return f"{name[:40]!r} is no {noun}. " + (f"Did you mean {close[0]}?" if close else f"Use {', '.join(known)}.")
