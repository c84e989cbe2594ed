"""The Activity pane: what agents and the person have done since the host started."""

from pando.app.workstation.code.messages import ChangeWanted
from pando.app.workstation.feed import Feed


class ActivityPane(Feed):
    def __init__(self) -> None:
        super().__init__(id="activity")
        self.border_title = "Activity"
        self.placeholder = self.when_empty = "Agents' calls appear here. `pando setup` adds Pando to your agent."

    def show_snapshot(self, snapshot_id: str) -> None:
        self.post_message(ChangeWanted(int(snapshot_id)))
