"""Printing, in such a way that users' text cannot command the terminal."""

import json
import os

import click

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import R, read_reply
from pando.backend.model.text import UNSAFE, printable, spelled_out

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(*lines: str, to_errors: bool = False, colour: str | None = None) -> None:
    """Each argument is one line. A line break within one is spelled out, so that no name can pass for a line."""
    shown = "\n".join(spelled_out(printable(line)) for line in lines)
    click.echo(click.style(shown, fg=colour) if colour and not os.environ.get("NO_COLOR") else shown, err=to_errors)


def say_text(text: str, *, indent: str = "", to_errors: bool = False) -> None:
    """A text whose line breaks are its own, such as a message or a document."""
    say(*(indent + line for line in text.split("\n")), to_errors=to_errors)


def size_text(size: int) -> str:
    for unit, factor in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if size >= factor:
            return f"{size / factor:.1f} {unit}"
    return f"{size} B"


def print_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    click.echo(UNSAFE.sub(lambda match: match[0] if match[0] == "\n" else json.dumps(match[0])[1:-1], text))


def unless_json(result: Json, kind: type[R], as_json: bool) -> R:
    """The reply, for a command to put into words. With --json it is printed as it came, and the command ends here."""
    if as_json:
        print_json(result)
        raise click.exceptions.Exit
    return read_reply(kind, result)


def report_refusal(refusal: Refusal) -> None:
    say(f"pando: {refusal.message}", to_errors=True)
    for place in refusal.places[:PAGE_SIZE]:
        say(f"  {place}: {place.message}", to_errors=True)
    say_text(refusal.hint, to_errors=True)
