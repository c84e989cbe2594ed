"""Textual's themes use their colours mostly as backgrounds. Pando writes in them, so some must be lifted."""

from dataclasses import replace

from textual.color import BLACK, WHITE, Color
from textual.theme import Theme

# What WCAG 2 asks of ordinary text, and a little more for the foreground, so that muted text stands back from it.
CONTRAST = 4.5
_FOREGROUND_CONTRAST = 7.0
_INKS = ("primary", "secondary", "accent", "success", "warning", "error")
_STEPS = 25


def contrast(one: Color, other: Color) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Color) -> float:
    red, green, blue = (
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in colour.normalized
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def lifted(ink: Color, paper: Color, far: Color, wanted: float) -> Color:
    """The ink moved towards `far`, until it has the wanted contrast."""
    blends = (ink.with_alpha(1).blend(far, step / _STEPS) for step in range(_STEPS))
    return next((each for each in blends if contrast(each, paper) >= wanted), far)


def legible(theme: Theme) -> Theme:
    """The theme with each colour moved towards white or black, only as far as it takes to read it."""
    if theme.ansi:
        return replace(theme, accent="ansi_magenta")
    colours = theme.to_color_system().generate()
    paper, far = Color.parse(colours["background"]), WHITE if theme.dark else BLACK
    inks = {name: lifted(Color.parse(colours[name]), paper, far, CONTRAST).hex for name in _INKS}
    foreground = lifted(Color.parse(colours["foreground"]), paper, far, _FOREGROUND_CONTRAST).hex
    muted = lifted(paper.blend(Color.parse(foreground), 0.62), paper, far, CONTRAST).hex
    return Theme(
        theme.name,
        **inks,  # type: ignore[arg-type]
        foreground=foreground,
        background=paper.hex,
        panel=paper.blend(Color.parse(foreground), 0.08).hex,
        dark=theme.dark,
        variables={"pando-muted": muted},
    )
