"""Calling the Pano's tools, and asking the person what they need. Each is awaited in a worker."""

from collections.abc import Sequence

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of, tell
from pando.backend.host.client import without_nones
from pando.backend.model.replies.base import R
from pando.backend.model.replies.pano import (
    AssignedDoc,
    BoardWorkspace,
    PanoState,
    Task,
)
from pando.widgets.dialogs import Picker, T, among
from pando.widgets.row_list import Row


async def act(node: DOMNode, tool: str, action: str, reply: type[R], /, **payload: object) -> R:
    return await host_of(node).ask(tool, reply, action=action, payload=without_nones(**payload))


async def pick(node: DOMNode, title: str, rows: list[Row[T]]) -> T | None:
    return await node.app.push_screen_wait(Picker(title, "Type to narrow the list", among(rows)))


async def pick_workspace(node: DOMNode, title: str) -> str | None:
    found = (await host_of(node).ask("pano-state", PanoState)).workspaces
    rows = [Row([(f" @{each.workspace}", "agent"), listening_run(each)], target=each.workspace) for each in found]
    return await pick(node, title, rows)


def listening_run(workspace: BoardWorkspace) -> tuple[str, str]:
    return ("  an agent is listening", "checked") if workspace.listening else ("  no agent is listening", "warning")


def tell_assigned(node: DOMNode, tasks: Sequence[Task | AssignedDoc]) -> None:
    unheard = " No agent is listening there: the next one to connect will hear of it."
    tell(node, " ".join(f"@{task.workspace} has a new task.{'' if task.listening else unheard}" for task in tasks))
