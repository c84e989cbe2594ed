"""`make screenshots`: pictures of the running workstation on the demo's project, into the folder that is named."""

import asyncio
import html
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from rich.cells import cell_len

from pando.app.demo.temporary_project import staged_project
from support.tour import NARROW, WIDE, resize, tour

LOOKS = {"narrow": ("pando-dark", NARROW), "light": ("pando-light", WIDE), "dark": ("pando-dark", WIDE)}
DIALOGS = ("help", "life", "message", "approval", "merge")
# A cell of Fira Code at this size is exactly as wide and as high as its box-drawing characters.
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN = 19.5, 12, 24, 18, 12


def picture(strips, paper):
    """Each word is put on its cell. Textual's own export leaves that to the viewer, and converters get it wrong."""
    backgrounds, words = [], []
    for row, strip in enumerate(strips):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for text, style, _ in strip:
            ink, under = (colour.get_truecolor().hex if colour else paper for colour in (style.color, style.bgcolor))
            ink, under = (under, ink) if style.reverse else (ink, under)
            width = cell_len(text) * CELL_WIDTH
            backgrounds.append(f'<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{under}"/>')
            if style.underline:
                words.append(f'<rect x="{x}" y="{y + BASELINE + 3}" width="{width}" height="1" fill="{ink}"/>')
            font = ' font-weight="bold"' * bool(style.bold) + ' font-style="italic"' * bool(style.italic)
            for word in re.finditer(r"[A-Za-z0-9]+|\S", text):
                left = x + cell_len(text[: word.start()]) * CELL_WIDTH
                words.append(f'<text x="{left}" y="{y + BASELINE}" fill="{ink}"{font}>{html.escape(word[0])}</text>')
            x += width
    width, height = strips[0].cell_length * CELL_WIDTH + 2 * MARGIN, len(strips) * CELL_HEIGHT + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="{FONT_SIZE}" '
        f'font-family="Fira Code, monospace"><rect width="100%" height="100%" rx="10" fill="{paper}"/>'
        f"{''.join(backgrounds)}{''.join(words)}</svg>"
    )


def save(svg, path):
    """As a PNG, which needs no font to be viewed, wherever there is a converter."""
    if converter := shutil.which("rsvg-convert"):
        subprocess.run([converter, "-o", path.with_suffix(".png")], input=svg.encode(), check=True)
    else:
        path.with_suffix(".svg").write_text(svg, "utf-8")


def main(folder):
    async def look(person, view):
        for name, (theme, size) in LOOKS.items():
            if name == "dark" or view not in DIALOGS:
                person.app.theming.show(theme)
                await resize(person, size)
                assert "pando-demo-" not in person.text(), f"{view} shows a path of this machine"
                save(picture(person.strips(), person.app.current_theme.background), folder / f"{view}-{name}")

    os.environ.pop("NO_COLOR", None)
    folder.mkdir(exist_ok=True)
    with staged_project() as locations:
        asyncio.run(tour(locations, look, detours=[("help", "?"), ("life", "H")]))
    if not shutil.which("rsvg-convert"):
        print("These are SVG files. For PNG, install rsvg-convert and the font Fira Code.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
