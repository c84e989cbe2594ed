"""The keys that act on whatever file, node or line of code the cursor is on."""

from pando.app.workstation.code.messages import Pointed
from pando.app.workstation.host_link import tell
from pando.backend.model.replies.code import CodeSpot
from pando.widgets.keys import key
from pando.widgets.line_list import LineList


class CursorKeys(LineList):
    BINDING_GROUP_TITLE = "At a file, a node or a line"
    BINDINGS = [
        key("node-life", "H", "point('life')", "life", "List every snapshot that touched this node or file", show=True),
        key("edit-node", "e", "point('edit')", "edit", "Edit this node in $EDITOR", show=True),
        key("edit-file", "E", "point('edit-file')", "edit file", "Edit this whole file in $EDITOR"),
        key("edit-rename", "R", "point('rename')", "rename", "Rename this symbol or file, and its uses", show=True),
        key("edit-parameters", "P", "point('parameters')", "parameters", "Change these parameters, and every call"),
        key("edit-move", "m", "point('move')", "move", "Move this symbol or file, and mend its imports"),
        key("edit-delete", "D", "point('delete')", "delete", "Delete this symbol and its uses, or this node or file"),
    ]

    @property
    def pointed_at(self) -> tuple[str, CodeSpot] | None:
        """The ID of the snapshot that is shown, and the place in it."""
        raise NotImplementedError

    def action_point(self, action: str) -> None:
        if pointed := self.pointed_at:
            self.post_message(Pointed(action, *pointed))
        else:
            tell(self, "Move to a file, a node or a line of code first.")
