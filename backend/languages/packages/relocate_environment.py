"""Making the copy of an environment run itself and the project around it, instead of those that it was copied from.

Python finds its environment from the place of its executable, but a few files spell out absolute paths:

    bin/pytest              #!/shop/.venv/bin/python    becomes    #!/shop-pando/.venv/bin/python
    site-packages/shop.pth  /shop/src                   becomes    /shop-pando/src

Each kind of file quotes a path in its own way. A file is replaced and never written in place, since it may be a hard
link to another copy. No symbolic link is followed, since a job may have made it lead to the person's own environment.
"""

import json
import os
import re
import shlex
import stat
from collections.abc import Callable, Iterator
from pathlib import Path

from pando.backend.languages.packages.python_bytecode import bytecode_of
from pando.backend.languages.packages.python_environment import (
    HOME_FILE,
    Home,
    declared_prefix,
    editable_source,
    former_home,
    read_text,
    site_packages,
)

_IN_PREFIX = ("pyvenv.cfg", "bin/*", "etc/conda/*activate.d/*")
_IN_PACKAGES = ("*.pth", "*.egg-link", "*editable*.py", "_*.py", "*.dist-info/direct_url.json")
_LARGEST_SCRIPT = 1 << 20
# Older kernels read no more of a first line.
_LONGEST_SHEBANG = 127
_SHELL_SHEBANG = re.compile(
    r"#!/bin/sh\n'''exec' (.+) \"\$0\" \"\$@\"\n' '''.*|#!/bin/sh\n'''exec' (.+) \"\$0\" \"\$@\" #'''"
)

Moves = dict[str, str]


def relocate(folder: Path, old: Home, new: Home) -> None:
    """`old` is believed only if the environment in `folder` does not say where it was. Raises OSError."""
    old = Home.noted_in(folder) or old
    moves = {str(old.root): str(new.root), str(old.prefix): str(new.prefix)}
    moves |= _other_spellings(folder, moves)
    former = former_home(folder, old)
    moves |= {str(former.root): str(new.root), str(former.prefix): str(new.prefix)}
    for path in _path_bearing_files(folder):
        text = read_text(path)
        if "\0" not in text and (moved := _rewritten(path, text, moves)) != text:
            _replace(path, os.fsencode(moved), stat.S_IMODE(path.stat().st_mode))
            for cached in bytecode_of(path):
                cached.unlink()
    _replace(folder / HOME_FILE, new.note(), 0o644)


def _other_spellings(folder: Path, moves: Moves) -> Moves:
    """The installer may have reached the project through a symbolic link."""
    written: list[Path | None] = [declared_prefix(folder)]
    if packages := site_packages(folder):
        written += map(editable_source, packages.glob("*.dist-info"))
        lines = (line for listing in packages.glob("*.pth") for line in read_text(listing).splitlines())
        written += (Path(line) for line in lines if line.startswith("/"))
    spellings = {str(each) for path in written if path and "\0" not in str(path) for each in (path, *path.parents)}
    return {each: moves[os.path.realpath(each)] for each in spellings if os.path.realpath(each) in moves}


def _path_bearing_files(folder: Path) -> Iterator[Path]:
    found = {path for pattern in _IN_PREFIX for path in folder.glob(pattern)}
    if packages := site_packages(folder):
        found.update(path for pattern in _IN_PACKAGES for path in packages.glob(pattern))
    real = Path(os.path.realpath(folder))
    for path in found:
        is_direct = Path(os.path.realpath(path)) == real / path.relative_to(folder)
        if is_direct and path.is_file() and path.stat().st_size <= _LARGEST_SCRIPT:
            yield path


def _rewritten(path: Path, text: str, moves: Moves) -> str:
    if path.name == "direct_url.json":
        source = editable_source(path.parent)
        if source is None or (moved := _moved(str(source), moves)) == str(source):
            return text
        return json.dumps(json.loads(text) | {"url": Path(moved).as_uri()})
    if text.startswith("#!"):
        return _script(text, moves)
    if path.suffix == ".py":
        return _moved(text, moves, _in_python)
    if path.suffix == ".pth":
        lines = text.splitlines(keepends=True)
        return "".join(_moved(line, moves, _in_python if line.startswith("import") else _plain) for line in lines)
    return _moved(text, moves, _in_shell if "activate" in f"{path.parent.name}/{path.name}" else _plain)


def _script(text: str, moves: Moves) -> str:
    """The first line is written anew, since the new path may be too long for it or hold a space."""
    if through_shell := _SHELL_SHEBANG.match(text):
        end = through_shell.end()
        try:
            words = shlex.split(through_shell[1] or through_shell[2])
        except ValueError:
            return text
        moved = [_moved(word, moves) for word in words]
    else:
        end = len(text.partition("\n")[0])
        words = re.split(r" (?=-)", text[2:end].strip())
        moved = [_moved(word, moves) for word in words]
    if moved == words:
        return _moved(text, moves, _in_shell)
    line = "#!" + " ".join(moved)
    if len(os.fsencode(line)) > _LONGEST_SHEBANG or re.search(r"\s", moved[0]):
        line = f"#!/bin/sh\n'''exec' {shlex.join(moved)} \"$0\" \"$@\"\n' '''"
    return line + _moved(text[end:], moves, _in_python)


def _plain(path: str, before: str) -> str:
    return path


def _in_python(path: str, before: str) -> str:
    return re.sub(r"""([\\'"])""", r"\\\1", path)


def _in_shell(path: str, before: str) -> str:
    if before == "'":
        return path.replace("'", "'\"'\"'")
    return re.sub(r'([\\"$`])', r"\\\1", path) if before == '"' else shlex.quote(path)


def _moved(text: str, moves: Moves, quote: Callable[[str, str], str] = _plain) -> str:
    """In one pass, the longest path first, and only whole names: /shop is no part of /shop-pando or /old/shop."""
    spelled = {spelling: new for old, new in moves.items() for spelling in (old, quote(old, "'"))}
    either = "|".join(map(re.escape, sorted(spelled, key=len, reverse=True)))
    pattern = rf"""(?<![\w./-])(?:{either})(?=[/'":;)\r\n]|$)"""
    return re.sub(pattern, lambda found: quote(spelled[found[0]], text[found.start() - 1 : found.start()]), text)


def _replace(path: Path, content: bytes, mode: int) -> None:
    path.unlink(missing_ok=True)
    with path.open("xb") as file:
        file.write(content)
        os.fchmod(file.fileno(), mode)
