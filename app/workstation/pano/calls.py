"""Calling the Pano's tools, and asking the person what they need. Each is awaited in a worker."""

from collections.abc import Sequence

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of, tell
from pando.backend.model.refusal import Json
from pando.widgets.dialogs import Picker, among
from pando.widgets.row_list import Row


async def act(node: DOMNode, tool: str, action: str, **payload: object) -> Json:
    sent = {name: value for name, value in payload.items() if value is not None}
    return await host_of(node).call(tool, action=action, payload=sent)


async def pick(node: DOMNode, title: str, rows: Sequence[Row]) -> Json | None:
    return await node.app.push_screen_wait(Picker(title, "Type to narrow the list", among(list(rows))))


async def pick_workspace(node: DOMNode, title: str) -> str | None:
    rows = [
        Row([(f" @{each['workspace']}", "agent"), listening_run(each)], target=each)
        for each in (await host_of(node).call("pano-state"))["workspaces"]
    ]
    chosen = await pick(node, title, rows)
    return chosen["workspace"] if chosen else None


def listening_run(workspace: Json) -> tuple[str, str]:
    return ("  an agent is listening", "checked") if workspace["listening"] else ("  no agent is listening", "warning")


def tell_handed(node: DOMNode, tasks: Sequence[Json]) -> None:
    unheard = " No agent is listening there: the next one to connect will hear of it."
    tell(
        node, " ".join(f"@{each['workspace']} has a new task.{'' if each['listening'] else unheard}" for each in tasks)
    )
