"""Choosing the sibling's mode and place, and setting it up there."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pando.backend.model.refusal import Refusal
from pando.backend.sibling.fuse.control import Mount, MountFailure, missing_for_fuse, why_mounting_fails
from pando.backend.sibling.fuse.notify_watchers import Change
from pando.backend.sibling.git.hide import hide_from_git
from pando.backend.sibling.placement import Placement
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import Section, read_section, user_settings_file

FUSE_CURE = "On Linux, install libfuse2 and fuse3 and have access to /dev/fuse; then run `pando stop`."


class SiblingSettings(Section, frozen=True):
    mode: Literal["auto", "fuse", "folder"] = "auto"


def wanted_mode(locations: Locations) -> str:
    return read_section("sibling", SiblingSettings, user_settings_file(), locations.checkout / ".pando.toml").mode


def refuse_if_forced(mode: str, why_unmounted: str) -> None:
    if mode == "fuse":
        message = f"The settings ask for a mounted sibling, but {why_unmounted}."
        raise Refusal("sibling-unavailable", message, f'{FUSE_CURE} Or set mode = "folder" under [sibling].')


@dataclass(frozen=True)
class SiblingLocation:
    """People and jobs use `path`; Pando writes `files`, which is the same folder unless there is a `mount`."""

    path: Path
    files: Path
    mount: Mount | None
    why_elsewhere: str | None
    why_unmounted: str | None = None

    def announce(self, tree: Tree) -> None:
        """Let readers and watchers know what has been changed through this tree."""
        touched, tree.touched = tree.touched, {}
        if self.mount:
            self.mount.announce([Change(path, before, tree.status(path)) for path, before in touched.items()])


class Builder:
    def __init__(self, locations: Locations, placement: Placement, on_unmount: Callable[[], None]) -> None:
        self._locations = locations
        self._placement = placement
        self._mount = Mount(placement.backing, placement.folder, placement.mount_name, on_unmount)

    def build(self, fill: Callable[[Path], None], on_new_files: Callable[[], None]) -> SiblingLocation:
        """`fill` brings the folder of files up to date. `on_new_files` is called before an empty one is made."""
        mode = wanted_mode(self._locations)
        self.clear()
        reason = None if mode == "folder" else missing_for_fuse()
        if mode != "folder" and reason is None:
            try:
                return self._mounted(fill, on_new_files)
            except MountFailure as failure:
                self.clear()
                reason = str(failure)
        if reason:
            refuse_if_forced(mode, reason)
        path, obstacle = self._claim(lambda place: self._bring_files(place, on_new_files))
        fill(path)
        return SiblingLocation(path, path, None, obstacle, reason)

    def clear(self) -> None:
        """Leave no mount and no mount point. The files stay."""
        self._mount.stop()
        for place in (self._placement.beside, self._placement.spare):
            with contextlib.suppress(OSError):
                self._placement.remove_mount_point(place)

    def _mounted(self, fill: Callable[[Path], None], on_new_files: Callable[[], None]) -> SiblingLocation:
        placement = self._placement
        # A real folder that an editor may have open is not moved for a mount that then fails.
        if placement.files() not in (None, placement.backing) and (reason := why_mounting_fails(placement.folder)):
            raise MountFailure(reason)
        self._bring_files(placement.backing, on_new_files)
        fill(placement.backing)
        path, obstacle = self._claim(placement.make_mount_point)
        self._mount.start(path)
        return SiblingLocation(path, placement.backing, self._mount, obstacle)

    def _claim(self, take: Callable[[Path], None]) -> tuple[Path, str | None]:
        beside, spare = self._placement.beside, self._placement.spare
        is_foreign = self._placement.is_foreign(beside)
        try:
            if not is_foreign:
                hide_from_git(beside)
            take(beside)
        except OSError as error:
            take(spare)
            return spare, f"{beside} " + (
                "is not this workspace's" if is_foreign else f"cannot be made ({error.strerror})"
            )
        return beside, None

    def _bring_files(self, place: Path, on_new_files: Callable[[], None]) -> None:
        files = self._placement.files()
        if files is None:
            on_new_files()
            self._placement.make_files(place)
        elif files != place:
            self._placement.move_files(files, place)
