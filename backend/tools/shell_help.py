"""What `help` prints."""

from collections.abc import Callable

from pando.backend.model.replies.jobs import Right, ShellCommand, ShellHelp
from pando.backend.tools.command_table import JOB_COMMANDS

_LAYOUT = {
    ".": "The head's files. What you write here is a draft, until `keep` or `commit`.",
    ".pando/docs/": "The guides. Like all of .pando, they are only to read, and in no snapshot.",
    ".pando/proc/runs/N/": "Each run's status and log as it goes, and then its output or error.",
    ".pando/session/todo.md": "The to-do lists.",
    ".pando/stage/": "Files that the person has handed over, and what was extracted from them.",
}
_CLOSING = "`help COMMAND` says more. Everything else is ordinary bash, except that there is no `watch`."


def shell_help(allows: Callable[[Right], bool] | None, *, is_confined: bool = True) -> ShellHelp:
    """Without `allows` it is for anyone, and says which commands need a right."""
    lines = ["Layout", *(f"  {path:<24}{purpose}" for path, purpose in _LAYOUT.items()), "", "Commands"]
    commands = []
    for command in JOB_COMMANDS:
        is_available, remark = True, ""
        if command.needs and not allows:
            remark = f" It needs Allow {command.needs}."
        elif command.needs and allows and not allows(command.needs):
            is_available, remark = False, f" NOT AVAILABLE: Allow {command.needs} is off."
        lines += [f"  {command.name} {command.operands}".rstrip(), f"      {command.summary}{remark}"]
        commands.append(ShellCommand(command.name, command.operands, command.summary, is_available))
    lines += ["", _CLOSING]
    if allows:
        barred = ", ".join(command.name for command in commands if not command.available)
        lines.append(f"You may use all of these{f' but {barred}' if barred else ''} now.")
        lines.append(
            "The network is allowed." if allows("network") else "The network and its commands are not allowed."
        )
    if not is_confined:
        lines.append(
            "Jobs are not confined here: nothing keeps one from the network, the checkout or the person's files."
        )
    return ShellHelp(_LAYOUT, commands, "\n".join(lines))
