"""A change of path, and the arithmetic of relative paths that follow one."""

import posixpath
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Relocation:
    """The entry at `old`, with all that lies below it, goes to `new`."""

    old: str
    new: str

    def takes(self, path: str) -> bool:
        return is_within(path, self.old)

    def of(self, path: str) -> str:
        return self.new + path[len(self.old) :] if self.takes(path) else path


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def reached(folder: str, relative: str) -> str:
    """Where a relative path leads, links aside. The root is empty, and a path outside it begins with `..`."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def way(folder: str, path: str) -> str:
    """The relative path from a folder of the project to `path`."""
    start, goal = (each.split("/") if each else [] for each in (folder, path))
    shared = len(posixpath.commonprefix([start, goal]))
    return "/".join([".."] * (len(start) - shared) + goal[shared:]) or "."


def is_dotted(path: str) -> bool:
    return path.partition("/")[0] in (".", "..")


def dotted(path: str) -> str:
    return path if is_dotted(path) else f"./{path}"


def written_like(model: str, path: str) -> str:
    """A relative path with the leading `./` and the trailing slash of another."""
    path = dotted(path) if is_dotted(model) else path
    return f"{path}/" if model.endswith("/") else path
