"""Dialogs to write in. They close only once the text is sent, or the person has agreed to drop it."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Static, TextArea
from textual.widgets.text_area import Document

from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    BoardWorkspace,
)
from pando.widgets.dialogs import Dialog, Line
from pando.widgets.question import Answer, Question
from pando.widgets.styled_text import plain, visible
from pando.widgets.type_ahead import run_in_turn

_BEING_TYPED = re.compile(r"(?<![\w@/.-])@([\w.-]*)\Z")
_SUGGESTED = 6


def survives_editing(text: str) -> bool:
    """Textual's editor makes all line ends alike, and takes form feeds and their like for line ends."""
    return Document(text).text == text


class TextBox(TextArea):
    def __init__(self, text: str = "") -> None:
        super().__init__(text, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def get_line(self, line_index: int) -> Text:
        """What could command the terminal stays in the text, and is drawn as a mark."""
        line = super().get_line(line_index)
        if not line.plain.isprintable():
            line.plain = "".join(each if each == "\t" or visible(each) == each else "�" for each in line.plain)
        return line


class Writing(Dialog[Any]):
    """It is dismissed with True once the text is sent. A refusal shows in it, and what was typed stays."""

    DEFAULT_CSS = """
    Writing {
        TextBox, TextBox:focus { background: $background; padding: 0 1; scrollbar-size-vertical: 1; }
        .pane Static.trouble { color: $error; }
    }
    """
    BINDINGS = [Binding("escape", "leave", show=False), Binding("ctrl+s", "send", show=False)]

    def __init__(self, title: str, hint: str, text: str = "") -> None:
        super().__init__(title, hint)
        self.area, self.trouble = TextBox(text), Static(classes="trouble")
        self.trouble.display = False
        self._first, self._sending = self.area.text, False

    @property
    def is_changed(self) -> bool:
        return self.area.text.strip() != self._first.strip()

    async def send(self) -> bool:
        """Whether the text is safe, and the dialog may close."""
        raise NotImplementedError

    def on_click(self, event: events.Click) -> None:  # type: ignore[override]
        # A stray click outside must not cost the text.
        event.prevent_default()

    def action_leave(self) -> None:
        def leave(answer: str | None) -> None:
            if answer == "d":
                self.dismiss()

        if self.is_changed:
            answers = [Answer("k", "Keep writing"), Answer("d", "Discard it")]
            self.app.push_screen(Question("Discard?", ["What you wrote has not been saved."], answers), leave)
        else:
            self.dismiss()

    def action_send(self) -> None:
        async def run() -> None:
            try:
                if await self.send():
                    self.dismiss(True)
            except Refusal as refusal:
                self.trouble.display = True
                self.trouble.update(plain(refusal.explanation))
            finally:
                self._sending = False

        if not self._sending:
            self._sending = True
            run_in_turn(self, run())


class ShortWriting(Writing):
    """For a few lines, which Enter sends."""

    BINDINGS = [
        Binding("enter", "send", show=False, priority=True),
        Binding("ctrl+j,shift+enter", "new_line", show=False, priority=True),
    ]

    def __init__(self, title: str, hint: str = "enter sends · ^j adds a line · esc cancels", text: str = "") -> None:
        super().__init__(title, hint, text)

    def action_new_line(self) -> None:
        self.area.insert("\n")


class MessageEditor(ShortWriting):
    """It is dismissed with the text, which begins as `message`."""

    DEFAULT_CSS = "MessageEditor TextBox { height: 10; }"

    def __init__(self, title: str, message: str) -> None:
        super().__init__(title, "enter accepts · ^j adds a line · ^u clears the line · esc cancels", message.strip())
        self.area.move_cursor((0, len(self.area.document.get_line(0))))

    def compose(self) -> ComposeResult:
        with self.frame:
            yield self.area

    def action_send(self) -> None:
        if message := self.area.text.strip():
            self.dismiss(message)


class DocText(NamedTuple):
    """A new doc has no `id` and no `version`."""

    title: str
    markdown: str = ""
    id: str | None = None
    version: int | None = None


class DocEditor(Writing):
    """`save` takes the title and the markdown. With `unsaved`, a text from elsewhere, it tries to save at once."""

    DEFAULT_CSS = "DocEditor TextBox { height: 1fr; }"

    def __init__(self, doc: DocText, save: Callable[[str, str], Awaitable[bool]], unsaved: str | None = None) -> None:
        heading = f"Doc {doc.id}" if doc.id else "New doc"
        text = doc.markdown if unsaved is None else unsaved
        super().__init__(heading, "^s saves · tab changes field · esc cancels", text)
        self._doc, self._save, self._unsaved = doc, save, unsaved
        self.frame.styles.height = "85%"
        self.line = Line(doc.title, "Title")

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self.line, self.area, self.trouble)

    def on_mount(self) -> None:
        self.set_focus(self.area if self._doc.title else self.line)
        if self._unsaved is not None:
            self.action_send()

    def on_input_submitted(self) -> None:
        self.set_focus(self.area)

    @property
    def is_changed(self) -> bool:
        return (self.line.value, self.area.text) != (visible(self._doc.title), self._doc.markdown)

    async def send(self) -> bool:
        # What was not touched here goes back exactly as it came.
        title = self._doc.title if self.line.value == visible(self._doc.title) else self.line.value
        is_as_it_came = self._unsaved is not None and self.area.text == self._first
        return await self._save(title, (self._unsaved or "") if is_as_it_came else self.area.text)


class Composer(ShortWriting):
    """A comment or a reply. After `@` it suggests those of `workspaces` that begin with what is typed."""

    DEFAULT_CSS = "Composer TextBox { height: 6; }"
    BINDINGS = [Binding("tab", "complete", show=False, priority=True)]

    def __init__(self, title: str, post: Callable[[str], Awaitable[object]], workspaces: list[BoardWorkspace]) -> None:
        super().__init__(title)
        self._post, self._workspaces = post, workspaces
        self._suggestions = Static()

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self.area, self._suggestions, self.trouble)

    def on_mount(self) -> None:
        self._suggest()

    def on_text_area_selection_changed(self) -> None:
        self._suggest()

    def _matching(self) -> tuple[str, list[BoardWorkspace]]:
        row, column = self.area.cursor_location
        if not (typed := _BEING_TYPED.search(self.area.document.get_line(row)[:column])):
            return "", []
        return typed[1], [each for each in self._workspaces if each.workspace.lower().startswith(typed[1].lower())]

    def _suggest(self) -> None:
        found = self._matching()[1][:_SUGGESTED]
        names = "  ".join(f"@{each.workspace}{'' if each.listening else ' (not listening)'}" for each in found)
        advice = "Name a workspace with @ to give its agent a task." if self._workspaces else ""
        self._suggestions.update(plain(f"tab completes: {names}" if found else advice))

    def action_complete(self) -> None:
        (typed, found), (row, column) = self._matching(), self.area.cursor_location
        if found:
            self.area.replace(
                f"{found[0].workspace} ", (row, column - len(typed)), (row, column), maintain_selection_offset=False
            )

    async def send(self) -> bool:
        await self._post(self.area.text)
        return True
