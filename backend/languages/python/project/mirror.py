"""A private folder with a program's Python files and settings, since ty resolves imports only on disk."""

import contextlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import FileChange
from pando.backend.languages.python.project.layout import Layout, Settings
from pando.backend.languages.python.syntax.padding import Padded
from pando.backend.model.manifest import Entry, folders_of

_PREFIX = f"pando-python-{os.getuid()}-"
# ty skips these unless it is told not to. Whatever is mirrored was captured, and so is the project's.
_SKIPPED_BY_DEFAULT = ("dist", "venv", "node_modules", "_build", "buck-out", "__pypackages__")


class Mirror:
    """Made for one set of settings. `root` has the files, by place."""

    def __init__(self, settings: Settings) -> None:
        _remove_abandoned()
        self.settings = settings
        self.folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()
        self.root = self.folder / "project"
        self._written: dict[str, object] = {}
        self._clock = time.time_ns()
        for root in ("", *settings.roots):
            (self.root / root).mkdir(parents=True, exist_ok=True)
        (self.root / "ty.toml").write_text(self._configuration(), "utf-8", "replace")
        self._write_environment()

    def show(self, program: Program, layout: Layout, texts: Mapping[str, bytes]) -> dict[Path, FileChange]:
        """Write only what differs from the program that was shown last. `texts`, by place, stand in for its own."""
        checkout = program.surroundings.checkout
        wanted = {**{place: (checkout, entry.version_id) for place, entry in layout.files.items()}, **texts}
        changes: dict[Path, FileChange] = {}
        for place in self._written.keys() - wanted.keys():
            (self.root / place).unlink(missing_ok=True)
            changes[self.root / place] = FileChange.DELETED
            # An empty folder would still be a namespace package.
            for folder in reversed(folders_of(place)):
                if folder not in layout.folders and folder not in self.settings.roots:
                    with contextlib.suppress(OSError):
                        (self.root / folder).rmdir()
                        changes[self.root / folder] = FileChange.DELETED
        for place, version in wanted.items():
            if self._written.get(place) != version:
                path = self.root / place
                for holder in (self.root / each for each in folders_of(place)):
                    if not holder.is_dir():
                        holder.mkdir()
                        changes[holder] = FileChange.CREATED
                path.write_bytes(texts[place] if place in texts else _text_of(program, layout.files[place]))
                # ty knows a change by the file's time, and the disk's clock may not have ticked.
                self._clock += 2_000_000_000
                os.utime(path, ns=(self._clock, self._clock))
                changes[path] = FileChange.CHANGED if place in self._written else FileChange.CREATED
        self._written = dict(wanted)
        return changes

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _configuration(self) -> str:
        def written(value: object) -> str:
            return json.dumps(value, ensure_ascii=False)

        lines = [
            "[environment]",
            f"root = {written([f'./{root}' for root in self.settings.roots])}",
            'python = "../environment"',
            # Or code for another platform would count as unreachable, and have no types.
            'python-platform = "all"',
            f"python-version = {written(self.settings.version)}",
            "[src]",
            "respect-ignore-files = false",
            f"exclude = {written([f'!**/{name}/' for name in _SKIPPED_BY_DEFAULT])}",
            "[rules]",
            *(f"{written(rule)} = {written(level)}" for rule, level in self.settings.rules),
        ]
        return "\n".join(lines) + "\n"

    def _write_environment(self) -> None:
        """One that only points at the libraries: ty then finds neither Pando's own nor, through it, the checkout."""
        version, folder = self.settings.version, self.folder / "environment"
        packages = folder / f"lib/python{version}/site-packages"
        packages.mkdir(parents=True)
        (folder / "bin").mkdir()
        (folder / "pyvenv.cfg").write_bytes(os.fsencode(f"home = {folder / 'bin'}\nversion = {version}\n"))
        (packages / "libraries.pth").write_bytes(os.fsencode("\n".join(self.settings.libraries)))


def _text_of(program: Program, entry: Entry) -> bytes:
    return Padded.of(program.source(entry)).text if entry in program.incomplete else program.content(entry)


def _remove_abandoned() -> None:
    """A process that was killed could not remove its own."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        try:
            os.kill(int(folder.name.removeprefix(_PREFIX).partition("-")[0]), 0)
        except ProcessLookupError:
            shutil.rmtree(folder, ignore_errors=True)
        except (OSError, ValueError, OverflowError):
            continue
