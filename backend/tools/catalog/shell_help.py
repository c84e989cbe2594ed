"""The tool behind the `help` command."""

from typing import get_args

from pando.backend.model.refusal import Json
from pando.backend.tools.requests import Request
from pando.backend.tools.shell_help import shell_help
from pando.backend.tools.tool import Call, Tool
from pando.backend.workspace.rights import Right, Rights


def _help(call: Call, _: Request) -> Json:
    rights = call.workspace.service(Rights)
    return shell_help({right: rights.allows(call.author, right) for right in get_args(Right)})


TOOLS = [Tool("shell-help", "Give the shell's layout and commands.", Request, _help, "commands", read_only=True)]
