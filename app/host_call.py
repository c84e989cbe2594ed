"""One call to the workspace's host, whether the person makes it or a job does."""

from pando.app.change_loop import change_loop
from pando.app.invocation import Invocation
from pando.app.output import say
from pando.backend.host.client import without_nones
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.graph import Gaps
from pando.backend.model.text import printable


def ask(invocation: Invocation, tool: str, /, **fields: object) -> Json:
    """Fields that are None are left out, and undecodable bytes are spelled as in the host's replies."""
    given = {key: printable(value) if isinstance(value, str) else value for key, value in fields.items()}
    with change_loop(invocation) as loop:
        result = loop.require(tool, without_nones(**given))
    gaps = read_reply(Gaps, result)
    for warning in gaps.warnings:
        say(f"warning: {warning}", to_errors=True)
    for use in gaps.uncertain:
        say(
            f"uncertain: {use.path}:{use.line}: {use.preview}" if use.line else f"uncertain: {use.path}", to_errors=True
        )
    return result
