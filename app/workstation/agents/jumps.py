"""Going to an agent, and from its conversation to what a row names."""

from typing import Any

from textual.app import App
from textual.dom import DOMNode

from pando.app.workstation.code.messages import Visit
from pando.app.workstation.code.reach import loaded_code_screen
from pando.app.workstation.host_link import host_of
from pando.app.workstation.inbox.feed import inbox_of
from pando.app.workstation.inbox.jumps import go_to_item
from pando.app.workstation.screens import AGENTS, CODE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.jobs import JobRecord
from pando.widgets.conversation_rows import Link


async def show_agent(app: App[Any], name: str) -> None:
    """With the focus in its conversation, if it has one."""
    from pando.app.workstation.agents.screen import AgentsScreen

    await app.switch_mode(str(AGENTS.number))
    if isinstance(app.screen, AgentsScreen):
        await app.screen.go_to(name)


async def follow_link(node: DOMNode, link: Link) -> None:
    app = node.app
    if link.kind == "job":
        from pando.app.workstation.start_job import show_job

        await show_job(app, await host_of(node).ask("shell", JobRecord, action="status", jobId=link.id))
    elif link.kind == "snapshot":
        code = await loaded_code_screen(app)
        await app.switch_mode(str(CODE.number))
        code.post_message(Visit(int(link.id), None, lambda: app.switch_mode(str(AGENTS.number))))
    elif item := next((item for item in inbox_of(node).items if item.request_id == link.id), None):
        await go_to_item(app, item)
    else:
        raise Refusal("request-closed", "That no longer waits for you.", "")
