"""From a review's diff to the Code screen, where going back returns to the diff."""

from typing import Any

from textual.app import App

from pando.app.workstation.code.messages import Pointed, Visit
from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.host_link import host_of
from pando.app.workstation.screens import REVIEW
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.code import CodeSpot, Definition


async def jump(app: App[Any], to: str, snapshot_id: str, place: CodeSpot) -> None:
    """`to` is `source`, `definition` or `history`."""
    if to == "definition":
        place = (await host_of(app).ask("pane-definition", Definition, snapshotId=snapshot_id, at=to_wire(place))).spot
    await app.switch_mode(str(CodeScreen.NUMBER))
    app.screen.post_message(Visit(int(snapshot_id), place, lambda: app.switch_mode(str(REVIEW.number))))
    if to == "history":
        app.screen.post_message(Pointed("life", snapshot_id, place))
