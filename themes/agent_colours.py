"""A colour for each agent, made from the theme's colour for agents by turning its hue."""

from textual.color import BLACK, WHITE, Color

from pando.themes.legibility import CONTRAST, contrast, lifted

# In degrees. Agents that come one after another are far apart.
_TURNS = (0, 250, 65, 180, 115, 325, 150, 30)
_LEAST_SATURATION = 0.5
_ENOUGH_CONTRAST = 7.0
_OF_THE_TERMINAL = ("ansi_magenta", "ansi_cyan", "ansi_green", "ansi_yellow", "ansi_red", "ansi_blue")


def agent_meaning(name: str) -> str:
    """It has no space, since those separate meanings."""
    return f"agent:{'%20'.join(name.split())}"


def agent_colour(first: Color, paper: Color, number: int) -> Color:
    """As easy to read as the `first` agent's. After eight the colours come round again."""
    turn = _TURNS[number % len(_TURNS)]
    if not turn:
        return first
    if first.ansi is not None:
        return Color.parse(_OF_THE_TERMINAL[number % len(_OF_THE_TERMINAL)])
    hue, saturation, lightness = first.hsl
    turned = Color.from_hsl((hue + turn / 360) % 1, max(saturation, _LEAST_SATURATION), min(lightness, 0.75))
    wanted = max(CONTRAST, min(contrast(first, paper), _ENOUGH_CONTRAST))
    return lifted(turned, paper, WHITE if contrast(WHITE, paper) > contrast(BLACK, paper) else BLACK, wanted)
