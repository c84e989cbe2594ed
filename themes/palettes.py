"""Pando's own themes. Their `variables` name the meanings in which they differ from what `meanings` would derive."""

from textual.theme import BUILTIN_THEMES, Theme

from pando.themes.legibility import legible

PANDO_DARK = Theme(
    name="pando-dark",
    primary="#e6b450",
    secondary="#7fb8d9",
    accent="#c9a0e8",
    success="#8fcb7f",
    warning="#f0a05a",
    error="#f2827a",
    foreground="#d9ded4",
    background="#131815",
    surface="#1a211d",
    panel="#232c27",
    variables={"pando-muted": "#8a978d", "pando-keyword": "#e39b7b", "pando-type": "#74c7b8"},
)

PANDO_LIGHT = Theme(
    name="pando-light",
    primary="#8a5a00",
    secondary="#1c6390",
    accent="#7440a8",
    success="#2b6e28",
    warning="#a34a00",
    error="#b3261e",
    foreground="#262e28",
    background="#faf8f0",
    surface="#f2efe3",
    panel="#e8e4d4",
    dark=False,
    variables={"pando-muted": "#5f6b62", "pando-keyword": "#a2431a", "pando-type": "#0b6b60"},
)

PANDO_CONTRAST = Theme(
    name="pando-contrast",
    primary="#ffe14d",
    secondary="#7ddcff",
    accent="#f2b3ff",
    success="#7dff8a",
    warning="#ffc266",
    error="#ff9d94",
    foreground="#ffffff",
    background="#000000",
    surface="#000000",
    panel="#1f1f1f",
    variables={"pando-muted": "#d0d0d0", "pando-line": "#b0b0b0"},
)

_OWN = {theme.name: theme for theme in (PANDO_DARK, PANDO_LIGHT, PANDO_CONTRAST)}
BUILT_IN_NAMES = (*_OWN, *sorted(BUILTIN_THEMES))


def built_in(name: str) -> Theme:
    """One of Pando's, or one of Textual's made fit for text."""
    return _OWN.get(name) or legible(BUILTIN_THEMES[name])
