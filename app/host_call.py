"""One call to the workspace's host, whether the person makes it or a job does."""

from pando.app.change_loop import change_loop
from pando.app.invocation import Invocation
from pando.app.output import say
from pando.backend.model.refusal import Json
from pando.backend.model.text import printable


def ask(invocation: Invocation, tool: str, /, **fields: object) -> Json:
    """Fields that are None are left out, and undecodable bytes are spelled as in the host's replies."""
    given = {key: printable(value) if isinstance(value, str) else value for key, value in fields.items()}
    with change_loop(invocation) as loop:
        result = loop.require(tool, {key: value for key, value in given.items() if value is not None})
    for warning in result.get("warnings", ()):
        say(f"warning: {warning}", to_errors=True)
    for place in result.get("uncertain", ()):
        where = f"{place['path']}:{place['line']}: {place['preview']}" if "line" in place else place["path"]
        say(f"uncertain: {where}", to_errors=True)
    return result
