"""Which theme is shown: choosing one, remembering the choice, and following the user's theme files."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from textual.app import App
from textual.widget import Widget

from pando.app.workstation.host_link import tell
from pando.app.workstation.settings import UserFiles
from pando.themes.palettes import BUILT_IN_NAMES, PANDO_DARK, built_in
from pando.themes.theme_files import BrokenTheme, read_theme
from pando.widgets.dialogs import Picker, among
from pando.widgets.row_list import Row

POLL_SECONDS = 0.5


class Theming:
    """A file that breaks leaves its last good theme in force. `changed` is called when `problem` may have changed."""

    def __init__(self, app: App[Any], files: UserFiles, configured: str, changed: Callable[[], None]) -> None:
        self._app, self._files, self._configured, self._changed = app, files, configured, changed
        self._stamps: dict[Path, object] = {}
        self._problems: dict[str, str] = {}
        self._good: set[str] = set()
        self._read_files()
        self._wanted = self._shown = self._remembered() or configured
        self.show(self._wanted)

    @property
    def problem(self) -> str:
        """Only that of the chosen theme is worth a banner. The list of themes tells of the others."""
        why = self._problems.get(self._wanted)
        return f"The theme cannot be read. {why}" if why and not self._app.no_color else ""

    def poll(self) -> None:
        if self._read_files():
            self.show(self._shown)
            self._changed()

    def pick(self) -> None:
        if self._app.no_color:
            tell(self._app, "Themes do not apply while NO_COLOR is set.", refused=True)
            return
        names = dict.fromkeys([*sorted({*self._good, *self._problems}), *BUILT_IN_NAMES])
        search = among([self._row(name) for name in names])
        picker = Picker("Themes", "Type to find a theme", search, start=self._wanted, on_move=self.show)
        picker.add_class("-aside")
        self._app.push_screen(picker, self._choose)

    def repaint(self) -> None:
        """Textual repaints what its stylesheet changed, and knows nothing of colours by meaning."""
        for screen in self._app.children:
            for widget in screen.walk_children(Widget):
                widget.notify_style_update()
                widget.refresh()

    def _row(self, name: str) -> Row[str]:
        runs = [(f" {'●' if name == self._wanted else ' '} {name}", "")]
        note = (
            (" ✗ broken ", "refused") if name in self._problems else (" yours " if name in self._good else "", "muted")
        )
        return Row(runs, aside=[note], target=name)

    def _choose(self, name: str | None) -> None:
        if name:
            self._wanted = name
            try:
                self._files.choice.parent.mkdir(parents=True, exist_ok=True)
                self._files.choice.write_text(json.dumps({"theme": self._wanted, "configured": self._configured}))
            except OSError as error:
                tell(self._app, f"The choice cannot be remembered: {error.strerror}.", refused=True)
        self.show(self._wanted)
        self._changed()

    def _remembered(self) -> str | None:
        """A later change of the setting wins over it."""
        with contextlib.suppress(OSError, ValueError):
            match json.loads(self._files.choice.read_bytes()):
                case {"theme": str(name), "configured": self._configured}:
                    return name if name in (*BUILT_IN_NAMES, *self._good, *self._problems) else None
        return None

    def show(self, name: str) -> None:
        app, self._shown = self._app, name
        if app.no_color:
            name = "ansi-dark"
        elif name not in (*self._good, *BUILT_IN_NAMES):
            name = PANDO_DARK.name
        if app.no_color or self._shown not in self._good:
            app.register_theme(built_in(name))
        if name == app.theme:
            app.mutate_reactive(App.theme)
        else:
            app.theme = name

    def _read_files(self) -> bool:
        """Whether any has changed. One that is gone may be an editor's way of saving, so its theme stays."""
        stamps = {path: _stamp(path) for path in self._files.theme_files()}
        changed, self._stamps = [path for path in stamps if stamps[path] != self._stamps.get(path)], stamps
        gone = self._problems.keys() - {path.stem for path in stamps}
        for name in {*gone, *(path.stem for path in changed)}:
            self._problems.pop(name, None)
        for path in changed:
            try:
                self._app.register_theme(read_theme(path))
                self._good.add(path.stem)
            except BrokenTheme as error:
                self._problems[path.stem] = str(error)
        return bool(changed or gone)


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError as error:
        return error.errno
    return status.st_mtime_ns, status.st_size, status.st_ino
