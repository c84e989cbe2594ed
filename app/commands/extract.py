"""pando extract"""

import base64
import os
import sys
from pathlib import Path

import click

from pando.app.change_loop import change_loop
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import say_text
from pando.backend.attachments.extract.child import extract, require_small
from pando.backend.model.limits import MAX_DOCUMENT_BYTES
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.staged import Extracted
from pando.backend.model.text import printable
from pando.backend.workspace.sibling_marks import DOT_PANDO


@click.command("extract")
@click.argument("file", metavar="FILE|ID")
@click.option("--text", "as_text", is_flag=True, help="Plain text instead of markdown.")
@click.option("-o", "--output", type=Path, metavar="PATH", help="Write it there instead of printing it.")
@pass_invocation
def command(invocation: Invocation, file: str, as_text: bool, output: Path | None) -> None:
    """Print a PDF, DOCX, XLSX, PPTX or HTML file as markdown. The result is remembered.

    Name a path, a staged file, the ID of a staged file or of one in the project, or - for the input.
    """
    if output and output.exists() and os.path.exists(file) and output.samefile(file):
        raise click.UsageError("-o names the document itself.")
    if invocation.has_workspace():
        text = _remembered(invocation, file, as_text)
    else:
        text = extract(file, _content(file), as_text=as_text)
    if output:
        try:
            output.write_bytes(text.encode())
        except OSError as error:
            raise Refusal("invalid-request", f"{output} cannot be written: {error.strerror}.", "Check -o.") from error
    elif sys.stdout.isatty():
        say_text(text.replace("\r\n", "\n").removesuffix("\n"))
    else:
        click.echo(text.encode(), nl=False)


def _remembered(invocation: Invocation, file: str, as_text: bool) -> str:
    with change_loop(invocation) as loop:
        stage = os.path.realpath(loop.root / DOT_PANDO / "stage")
        if file != "-" and not os.path.exists(file):
            request = {"name": printable(file).removeprefix(f"{DOT_PANDO}/stage/")}
        elif os.path.dirname(os.path.realpath(file)) == stage:
            request = {"name": os.path.basename(os.path.realpath(file))}
        else:
            request = {"name": printable(file), "content": base64.b64encode(_content(file)).decode()}
        extracted = read_reply(Extracted, loop.require("extract", request | {"asText": as_text}))
    return Path(extracted.file).read_bytes().decode()


def _content(file: str) -> bytes:
    try:
        with click.open_file(file, "rb") as stream:
            content: bytes = stream.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise Refusal("not-found", f"{file} cannot be read: {error.strerror}.", "Check the path.") from error
    require_small(file, len(content))
    return content
