"""pando type"""

import click

from pando.app.host_call import ask
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.graph import TypeDescription


@click.command("type")
@click.argument("name")
@json_option
@pass_invocation
def command(invocation: Invocation, name: str, as_json: bool) -> None:
    """Print the signature, documentation and members of a symbol of the project or of its dependencies.

    NAME is a name, Class.member, FILE#NAME, MODULE#NAME, a file, a module or a symbol's ID.

    scope:NAME describes a scope in which stored code runs, such as an endpoint's. scope: lists them.
    """
    result = ask(invocation, "type", name=name)
    if as_json:
        print_json({key: value for key, value in result.items() if key != "lines"})
    else:
        say(*(text for text, _ in read_reply(TypeDescription, result).lines))
