"""Printing, in such a way that users' text cannot command the terminal."""

import json
import os
import re

import click

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import printable

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, *, to_errors: bool = False, colour: str | None = None) -> None:
    shown = _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", printable(text))
    click.echo(click.style(shown, fg=colour) if colour and not os.environ.get("NO_COLOR") else shown, err=to_errors)


def size_text(size: int) -> str:
    for unit, factor in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if size >= factor:
            return f"{size / factor:.1f} {unit}"
    return f"{size} B"


def print_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    click.echo(re.sub("[\x7f-\x9f\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text))


def report_refusal(refusal: Refusal) -> None:
    say(f"pando: {refusal.message}", to_errors=True)
    for place in refusal.places[:PAGE_SIZE]:
        say(f"  {place}: {place.message}", to_errors=True)
    say(refusal.hint, to_errors=True)
