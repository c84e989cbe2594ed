"""The ways in which a specifier can end: `./a/index.ts`, `./a/index.js`, `./a/index` or `./a`."""

import posixpath
import re
from typing import Literal

Ending = Literal["source", "emitted", "bare", "folder"]
ENDINGS: tuple[Ending, ...] = ("folder", "bare", "emitted", "source")

_CODE_SUFFIX = re.compile(r"(?:\.d(?=\.[cm]?ts$))?\.([cm]?)[jt]sx?$")
_EMITTED_SUFFIX = re.compile(r"\.[cm]?jsx?$")
_IMPLIED = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".mts", ".json", ".vue", ".css", ".scss", ".sass", ".less")


def stem(path: str) -> str:
    """The path without the suffix of code."""
    return _CODE_SUFFIX.sub("", path)


def spelled(path: str, ending: Ending) -> str:
    suffix = _CODE_SUFFIX.search(path)
    if ending == "source" or (ending == "emitted" and not suffix):
        return path
    if ending == "emitted" and suffix:
        return f"{stem(path)}.{suffix[1]}js"
    bare = stem(path) if suffix else posixpath.splitext(path)[0] if path.endswith(_IMPLIED) else path
    return posixpath.dirname(bare) if ending == "folder" and posixpath.basename(bare) == "index" else bare


def ending_of(specifier: str, path: str) -> Ending:
    """How a specifier names the file at this path. Without a sign to the contrary, it is the shortest way."""
    name = posixpath.basename(specifier)
    if name == posixpath.basename(path) and not name.endswith((".js", ".mjs", ".cjs")):
        return "source"
    if _EMITTED_SUFFIX.search(name):
        return "emitted"
    return "bare" if name == "index" else "folder"


def files_meant(path: str) -> list[str]:
    """The files that a bundler or a test runner would try for this path, in order."""
    written = []
    if suffix := _EMITTED_SUFFIX.search(path):
        kind = suffix[0].replace("j", "t").removesuffix("x")
        written = [stem(path) + kind, f"{stem(path)}{kind}x"]
    folder, name = posixpath.split(path)
    partial = [posixpath.join(folder, f"_{name}{each}") for each in (".scss", ".sass")]
    implied = [base + each for base in (path, posixpath.join(path, "index")) for each in _IMPLIED]
    return [path, *written, *implied, *partial]


def implementations_of(path: str) -> list[str]:
    """The files that a declaration file may describe."""
    if arbitrary := re.fullmatch(r"(.*)\.d(\.\w+)\.ts", path):
        return [arbitrary[1] + arbitrary[2]]
    return [spelled(path, "emitted"), f"{stem(path)}.jsx", stem(path)] if is_declaration_file(path) else []


def is_declaration_file(path: str) -> bool:
    return path.endswith((".d.ts", ".d.mts", ".d.cts"))
