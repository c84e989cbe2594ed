"""The tool behind the `help` command."""

from pando.backend.jobs.confinement.service import Confinement
from pando.backend.model.replies.jobs import ShellHelp
from pando.backend.model.requests import Request
from pando.backend.tools.shell_help import shell_help
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.rights import Rights


@tool("shell-help", "Give the shell's layout and commands.", audience="commands", read_only=True)
def _help(call: Call, _: Request) -> ShellHelp:
    is_confined = not call.workspace.service(Confinement).why_off
    return shell_help(lambda right: call.workspace.service(Rights).allows(call.author, right), is_confined=is_confined)
