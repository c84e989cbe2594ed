"""Writing a doc, in place or in the person's editor."""

from collections.abc import Callable

from textual.dom import DOMNode

from pando.app.pano_files import using
from pando.app.workstation.editor import EditorFile
from pando.app.workstation.pano.calls import act
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    Doc,
)
from pando.widgets.question import Answer, Question
from pando.widgets.text_dialogs import DocEditor, DocText, survives_editing


class Editing:
    """`saved` hears of the result."""

    def __init__(self, node: DOMNode, doc: DocText, saved: Callable[[Doc], object]) -> None:
        self._node, self._doc, self._saved = node, doc, saved

    def in_place(self) -> None:
        if not survives_editing(self._doc.markdown):
            message = "This doc mixes kinds of line end, which writing in place would change."
            raise Refusal("invalid-request", message, "Open it in your editor.")
        self._node.app.push_screen(DocEditor(self._doc, self._save))

    def in_editor(self) -> None:
        """The save goes through the dialog, which holds the text for as long as it is refused."""
        file = EditorFile("doc.md", self._doc.markdown.encode())
        try:
            with using(file.path):
                text = file.edit(self._node.app).decode()
        except Refusal:
            if not file.is_changed:
                file.discard()
            raise
        file.discard()
        if text != self._doc.markdown:
            self._node.app.push_screen(DocEditor(self._doc, self._save, text))

    async def _save(self, title: str, markdown: str) -> bool:
        which = {"id": self._doc.id, "version": self._doc.version}
        while True:
            try:
                self._saved(await act(self._node, "pano", "save", Doc, title=title, markdown=markdown, **which))
                return True
            except Refusal as refusal:
                if refusal.code not in ("stale", "not-found"):
                    raise
                version = refusal.details.get("currentVersion")
            answers = [Answer("k", "Keep writing"), Answer("n", "Save my text as a new doc")]
            answers += [Answer("r", f"Replace version {version} with my text")] if version else []
            news = f"The doc was {'changed' if version else 'deleted'} while you wrote. Your text is kept."
            answer = await self._node.app.push_screen_wait(Question("Conflict", [news], answers))
            if answer not in ("n", "r"):
                return False
            which = which | {"version": version} if answer == "r" else {}
