"""Built-in themes, the user's own, and the remembered choice."""

import pytest
from textual.color import Color

from pando.app.workstation.app import Workstation
from pando.backend.workspace.locations import Locations
from pando.themes.agent_colours import agent_meaning
from pando.themes.legibility import contrast
from pando.themes.meanings import OWN_MEANINGS, Meanings
from pando.themes.palettes import BUILT_IN_NAMES, built_in
from pando.themes.theme_files import BrokenTheme, read_theme
from support.workstation import asynchronous, workstation_on


def test_every_meaning_can_be_read_in_every_theme():
    for theme in (theme for theme in map(built_in, BUILT_IN_NAMES) if not theme.ansi):
        style, paper = Meanings(theme).style, Color.parse(theme.background)
        cursor = Color.from_rich_color(style("cursor").bgcolor)
        for meaning in set(OWN_MEANINGS) - {"line"}:
            ink = Color.from_rich_color(style(meaning).color)
            assert contrast(ink, paper) >= (7 if theme.name == "pando-contrast" else 4.45), (theme.name, meaning)
            assert contrast(ink, cursor) >= 3, (theme.name, meaning)


def test_agents_have_colours_of_their_own_that_can_be_read_in_every_theme():
    agents = {agent_meaning(f"agent {number}"): number for number in range(8)}
    for theme in map(built_in, BUILT_IN_NAMES):
        style = Meanings(theme, agents=agents).style
        inks = [style(meaning).color for meaning in agents]
        assert inks[0] == style("agent").color and len(set(inks)) >= (6 if theme.ansi else 8), theme.name
        for ink in map(Color.from_rich_color, () if theme.ansi else inks):
            assert contrast(ink, Color.parse(theme.background)) >= (7 if theme.name == "pando-contrast" else 4.45)
            assert contrast(ink, Color.from_rich_color(style("cursor").bgcolor)) >= 3, theme.name


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'\n\nprimary = "#12', "own.toml:3: "),
        (b'accent = "red"\nprimary = #123456\n', "own.toml:2: Invalid value"),
        (b'# primry = 1\r\nprimry = "red"\r\n', "own.toml:2: 'primry' is no colour of a theme. Did you mean primary?"),
        (b'\xef\xbb\xbfbase = "nord"\n[meanings]\nagent = 3\n', "own.toml:3: '3' is not a colour"),
        (b'error = "transparent"', "own.toml:1: 'transparent' is not a colour"),
        (b"\nbase = [1]", "own.toml:2: '[1]' is no theme to build on"),
        (b"meanings = 1", "own.toml:1: `meanings` must be a table"),
        (b"# \xe9", "not saved as UTF-8"),
        (b"#" * 70_000, "at most 64 KiB"),
    ],
    ids=range(9),
)
def test_a_broken_theme_says_its_line(tmp_path, content, words):
    (tmp_path / "own.toml").write_bytes(content)
    with pytest.raises(BrokenTheme) as raised:
        read_theme(tmp_path / "own.toml")
    assert words in str(raised.value)


@asynchronous
async def test_a_theme_is_tried_chosen_edited_broken_and_remembered(checkout, pando_home, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    file, project = pando_home / "themes/my [own].toml", checkout({})
    file.parent.mkdir()
    file.write_text('base = "nord"\nbackground = "#102030"\n[meanings]\nhead = "#ff0001"\n')
    async with workstation_on(project, (80, 24)) as person:

        async def colours():
            await person.pilot.pause()
            styles = [segment.style for strip in person.strips() for segment in strip if segment.style]
            return {colour.name for style in styles for colour in (style.color, style.bgcolor) if colour}

        await person.sees("@ 1", "#history")
        await person.press("ctrl+t", "down")
        assert "#faf8f0" in await colours()
        await person.press("escape")
        assert "#faf8f0" not in await colours()
        await person.answer("ctrl+t", "own")
        assert {"#102030", "#ff0001"} <= await colours()

        file.write_text(file.read_text().replace("#ff0001", "chartruese"))
        await person.sees("my [own].toml:4: 'chartruese'", "Banner")
        assert {"#102030", "#ff0001"} <= await colours()
        file.write_text(file.read_text().replace("chartruese", "#00ff01"))
        person.app.theming.poll()
        assert {"#ff0001", "#00ff01"} & await colours() == {"#00ff01"} and "cannot be read" not in person.text()

    assert Workstation(Locations.of(project)).theme == "my [own]"
    file.write_text("[")
    broken = Workstation(Locations.of(project))
    assert broken.theme == "pando-dark" and "my [own].toml:1" in broken.theming.problem
    (pando_home / "config.toml").write_text('[workstation]\ntheme = "gruvbox"\n')
    assert Workstation(Locations.of(project)).theme == "gruvbox"
