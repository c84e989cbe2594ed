"""Laying out a sandbox's files, as arguments for bubblewrap.

What is deeper is laid over what is around it, so the order in which things are added matters only at the same path:

    layout.show(["/opt"])  layout.hide(["/opt/shop"])  layout.show(["/opt/shop-pando"], writable=True)
    --ro-bind /opt /opt  --tmpfs /opt/shop  --bind /opt/shop-pando /opt/shop-pando  --remount-ro /opt/shop

Read-only is not enough for a socket, which can still be connected to, so those that listen are hidden. Paths are
strings here, since a hundred of them are compared at the start of every job.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft

AnyPath = str | Path
_MOST_LINKS = 40
_EMPTY = ("--tmpfs",)


class _Mount(NamedTuple):
    """`real` shows the machine's own `source`. `own` puts a folder of Pando's in the place of another."""

    kind: Literal["real", "own", "hidden", "other"]
    words: tuple[str, ...]
    source: str = ""


class Layout:
    def __init__(self) -> None:
        self._mounts: dict[str, _Mount] = {}
        self._hidden: list[str] = []
        self._with_sockets: list[str] = []

    def show(self, paths: Iterable[AnyPath], *, writable: bool = False) -> None:
        """Each that exists, under every name by which its links reach it."""
        for path in filter(os.path.exists, paths):
            names = spellings(path)
            for name in names:
                self._mounts[name] = _Mount("real", ("--bind" if writable else "--ro-bind", names[-1]), names[-1])

    def keep_socket_folders(self, paths: Iterable[AnyPath]) -> None:
        """The sockets in these can be reached."""
        self._with_sockets += [os.path.realpath(path) for path in paths]

    def hide(self, paths: Iterable[AnyPath]) -> None:
        """Wherever something around them would show them."""
        self._hidden += [os.path.realpath(path) for path in paths if os.path.exists(path)]

    def replace(self, path: AnyPath, own: Path) -> None:
        """A writable folder of Pando's appears at `path`."""
        self._mounts[str(path)] = _Mount("own", ("--bind", str(own)), str(own))

    def empty(self, path: AnyPath) -> None:
        self.add(path, *_EMPTY)

    def add(self, path: AnyPath, *words: str) -> None:
        self._mounts[str(path)] = _Mount("other", words)

    def arguments(self) -> list[str]:
        """It also clears the way for each mount in a folder of Pando's."""
        mounts = self._masks() | self._mounts
        laid: dict[str, _Mount] = {}
        for path in sorted(mounts, key=len):
            mount, place = mounts[path], next((each for each in _around(path) if each in laid), None)
            around = laid[place] if place else None
            is_there = around is not None and around.kind == "real"
            if mount.kind == "hidden" and not is_there:
                continue
            # What is a link in the folder around it leads to the next of its names.
            if around and is_there and mount.kind == "real" and (path != mount.source or _alike(mount, around)):
                continue
            if place and around and around.kind == "own":
                _clear_way(around.source, path[len(place) + 1 :], is_file=os.path.isfile(mount.source))
            laid[path] = mount
        emptied = [path for path, mount in laid.items() if mount.words == _EMPTY]
        return [
            *(word for path, mount in laid.items() for word in (*mount.words, path)),
            *(word for path in emptied for word in ("--remount-ro", path)),
        ]

    def _masks(self) -> dict[str, _Mount]:
        names: dict[str, list[str]] = {}
        for path, mount in self._mounts.items():
            if mount.kind == "real":
                names.setdefault(mount.source, []).append(path)
        masks = {}
        sockets = [path for path in _listening_sockets() if not within(path, self._with_sockets)]
        for hidden in (*self._hidden, *sockets):
            for source in _around(hidden):
                for name in names.get(source, ()):
                    words = _EMPTY if os.path.isdir(hidden) else ("--ro-bind", os.devnull)
                    masks[os.path.join(name, hidden[len(source) :].lstrip("/"))] = _Mount("hidden", words)
        return masks


def spellings(path: AnyPath) -> list[str]:
    """The path, and what it becomes as each link on the way is followed. The last is the real one."""
    names = [os.path.abspath(path)]
    for _ in range(_MOST_LINKS):
        name = names[-1]
        link = next((each for each in [*reversed(list(_around(name))), name] if os.path.islink(each)), None)
        if link is None:
            break
        names.append(os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)) + name[len(link) :]))
    return names


def within(path: AnyPath, folders: Iterable[AnyPath]) -> bool:
    name = f"{path}/"
    return any(name.startswith(f"{str(folder).rstrip('/')}/") for folder in folders)


def _around(path: str) -> Iterator[str]:
    """The folders that hold it, innermost first."""
    while path != "/":
        path = path.rpartition("/")[0] or "/"
        yield path


def _alike(one: _Mount, other: _Mount) -> bool:
    return one.words[0] == other.words[0]


def _clear_way(own: str, path: str, *, is_file: bool) -> None:
    """An earlier job may have left a link there, which bubblewrap would follow, or a file where a folder must be."""
    whole = f"{own}/{path}"
    if not os.path.lexists(f"{own}/{path.partition('/')[0]}"):
        return
    if os.path.realpath(whole) != whole or not (os.path.isfile if is_file else os.path.isdir)(whole):
        Tree(Path(own)).put(Draft(path, "file", 0o644) if is_file else Draft(path, "directory", 0o755))


def _listening_sockets() -> list[str]:
    found = set()
    with contextlib.suppress(OSError):
        rows = (line.split(None, 7) for line in Path("/proc/net/unix").read_bytes().splitlines())
        found = {os.fsdecode(row[7]) for row in rows if len(row) == 8 and row[7].startswith(b"/")}
    return [os.path.realpath(path) for path in found if os.path.exists(path) and Path(path).is_socket()]
