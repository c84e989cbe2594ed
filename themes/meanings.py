"""Colours by meaning. A widget says what text is, such as `added` or `agent`, and the theme says how that looks."""

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from pando.themes.agent_colours import agent_colour

# The theme's colour that each meaning takes, unless the theme has a variable `pando-<meaning>`.
_COLOURS = {
    **dict.fromkeys(("head", "key", "current"), "primary"),
    **dict.fromkeys(("person", "function", "folder", "checkout", "moved"), "secondary"),
    **dict.fromkeys(("agent", "keyword", "constant", "label"), "accent"),
    **dict.fromkeys(("added", "checked", "string"), "success"),
    **dict.fromkeys(("modified", "warning", "type"), "warning"),
    **dict.fromkeys(("removed", "refused"), "error"),
}
# Backgrounds: a colour and how much of it is mixed in, and what stands for it in a terminal's own few colours.
_TINTS = {
    "cursor": ("primary", 0.2, "reverse"),
    "resting": ("foreground", 0.1, "underline"),
    "band": ("foreground", 0.06, "none"),
    "word": ("primary", 0.3, "bold underline"),
    "added-line": ("success", 0.1, "none"),
    "removed-line": ("error", 0.1, "none"),
    "added-word": ("success", 0.3, "bold"),
    "removed-word": ("error", 0.3, "bold"),
}
_ATTRIBUTES = {"strong": "bold", "head": "bold", "key": "bold", "current": "bold", "comment": "italic"}
_ATTRIBUTES |= {name: name for name in ("bold", "italic", "underline", "reverse", "strike")}
_QUIET = ("muted", "comment", "punctuation", "dim", "ink-0", "ink-8")
# A job's first sixteen colours are the theme's, so that they can be read on its background.
_TERMINAL = ("muted", "error", "success", "warning", "secondary", "accent", "type", "foreground")
# Post-its keep their colours in every theme. The second is for a terminal's own few.
_NOTES = {
    "yellow": ("#f2dc6b", "bright_yellow"),
    "pink": ("#f5a3c7", "bright_magenta"),
    "green": ("#9fdc8f", "green"),
    "blue": ("#8cc4f5", "cyan"),
    "orange": ("#f79a62", "bright_red"),
    "purple": ("#bda4f2", "magenta"),
    "amber": ("#e8b339", "yellow"),
}
_MOST_STYLES = 4096

# Those to which a theme can give a colour of their own.
OWN_MEANINGS = ("muted", "line", *_COLOURS)


class Meanings:
    """The styles of one theme, which may be any of Textual's. Without `coloured` they use attributes alone.

    `agents` has the number of each agent by its `agent_meaning`. One that it lacks looks like the first.
    """

    def __init__(self, theme: Theme, coloured: bool = True, agents: dict[str, int] | None = None) -> None:
        self.theme = theme
        self.agents = agents or {}
        self._coloured = coloured
        self._mixes = coloured and not theme.ansi
        self._generated = theme.to_color_system().generate()
        self._styles: dict[str, Style] = {}

    def style(self, meanings: str) -> Style:
        """For names separated by spaces, of which later ones win."""
        if meanings not in self._styles:
            if len(self._styles) > _MOST_STYLES:
                self._styles.clear()
            self._styles[meanings] = sum(map(self._style_of, meanings.split()), Style())
        return self._styles[meanings]

    def variables(self) -> dict[str, str]:
        """What the stylesheet needs besides Textual's variables."""
        if not self._mixes:
            return {"pando-muted": "ansi_default", "pando-line": "ansi_default"}
        return {"pando-muted": self._quiet("muted", 0.62).hex, "pando-line": self._quiet("line", 0.24).hex}

    def _style_of(self, meaning: str) -> Style:
        if meaning.startswith(("note-", "flap-")):
            return self._note_style(*meaning.split("-"))
        if meaning.startswith("agent:") and self._coloured:
            first, number = self._own("agent") or self._colour(_COLOURS["agent"]), self.agents.get(meaning, 0)
            return Style(color=agent_colour(first, self._colour("background"), number).rich_color)
        if meaning in _TINTS:
            name, share, attribute = _TINTS[meaning]
            if not self._mixes:
                return Style.parse(attribute)
            tint = Style(bgcolor=self._colour("background").blend(self._colour(name), share).rich_color)
            if meaning == "word":
                return tint + Style(color=self._colour("foreground").rich_color, bold=True, underline=True)
            return tint
        style = Style.parse(_ATTRIBUTES.get(meaning, "none"))
        if meaning in _QUIET and not self._mixes:
            return style + Style(dim=True)
        if meaning in _QUIET:
            return style + Style(color=self._quiet("muted", 0.62).rich_color)
        if meaning.startswith(("ink-", "paper-")) and self._coloured:
            return self._job_style(*meaning.split("-"))
        if meaning in _COLOURS and self._coloured:
            return style + Style(color=(self._own(meaning) or self._colour(_COLOURS[meaning])).rich_color)
        return style

    def _note_style(self, part: str, name: str) -> Style:
        """The flap, which holds a post-it's title, has the full colour, and the rest of the note a tint."""
        colour, plain = _NOTES[name]
        if part == "note":
            tint = self._colour("background").blend(Color.parse(colour), 0.17) if self._mixes else None
            return Style(bgcolor=tint.rich_color if tint else None)
        if not self._coloured:
            return Style(reverse=True)
        return Style(color="#1c1c1c", bgcolor=colour) if self._mixes else Style(color="black", bgcolor=plain)

    def _job_style(self, layer: str, written: str) -> Style:
        if self._mixes and written.isdigit() and int(written) < 16:
            name = _TERMINAL[int(written) % 8]
            colour = self._own(name) or self._colour({"muted": "panel", "type": "secondary"}.get(name, name))
            if layer == "ink":
                return Style(color=colour.rich_color)
            return Style(color=colour.get_contrast_text(1).rich_color, bgcolor=colour.rich_color)
        written = f"color({written})" if written.isdigit() else written
        return Style(color=written) if layer == "ink" else Style(bgcolor=written)

    def _own(self, meaning: str) -> Color | None:
        written = self.theme.variables.get(f"pando-{meaning}")
        return Color.parse(written) if written else None

    def _colour(self, name: str) -> Color:
        return Color.parse(self._generated[name])

    def _quiet(self, meaning: str, share: float) -> Color:
        return self._own(meaning) or self._colour("background").blend(self._colour("foreground"), share)
