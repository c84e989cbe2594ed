"""What `help` prints."""

from collections.abc import Mapping

from pando.backend.model.refusal import Json
from pando.backend.tools.command_table import JOB_COMMANDS
from pando.backend.workspace.rights import Right

_LAYOUT = {
    ".": "The head's files. What you write here is a draft, until `keep` or `commit`.",
    ".pando/docs/": "The guides. Like all of .pando, they are only to read, and in no snapshot.",
    ".pando/proc/runs/N/": "Each run's status and log as it goes, and then its output or error.",
    ".pando/session/todo.md": "The to-do lists.",
    ".pando/stage/": "Files that the person has handed over, and what was extracted from them.",
}
_CLOSING = "`help COMMAND` says more. Everything else is ordinary bash, except that there is no `watch`."


def shell_help(rights: Mapping[Right, bool] | None) -> Json:
    """Without `rights` it is for anyone, and says which commands need one."""
    lines = ["Layout", *(f"  {path:<24}{purpose}" for path, purpose in _LAYOUT.items()), "", "Commands"]
    commands = []
    for each in JOB_COMMANDS:
        is_available = not (each.needs and rights and not rights[each.needs])
        remark = f" It needs Allow {each.needs}." * bool(each.needs and rights is None)
        remark += f" NOT AVAILABLE: Allow {each.needs} is off." * (not is_available)
        lines += [f"  {each.name} {each.operands}".rstrip(), f"      {each.summary}{remark}"]
        commands.append(
            {"name": each.name, "operands": each.operands, "summary": each.summary, "available": is_available}
        )
    lines += ["", _CLOSING]
    if rights:
        barred = ", ".join(str(each["name"]) for each in commands if not each["available"])
        lines.append(f"You may use all of these{f' but {barred}' if barred else ''} now.")
        lines.append(
            "The network is allowed." if rights["network"] else "The network and its commands are not allowed."
        )
    return {"layout": _LAYOUT, "commands": commands, "text": "\n".join(lines)}
