"""How each C and C++ file is compiled: as `compile_commands.json` or `compile_flags.txt` says, or else by a guess.

    src/a.c with `#include "lib/b.h"`, include/lib/b.h, `-std=c99` in the Makefile    cc -Iinclude -std=c99

Only the options that change what the compiler reads are kept, with their paths from the project's folder. The guess
leaves out a bare `-DNAME`, which a build file mostly sets under a condition.
"""

import contextlib
import itertools
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from pando.backend.languages.interface import Program
from pando.backend.languages.registry import LISTINGS, language_of
from pando.backend.model.cache import Cache
from pando.backend.model.content import decode_text
from pando.backend.model.manifest import Entry, folders_of

SUFFIXES = tuple(dict.fromkeys(f"{LISTINGS['c'].suffixes} {LISTINGS['cpp'].suffixes}".split()))
HEADERS = tuple(suffix for suffix in SUFFIXES if suffix.startswith(".h"))
DATABASE, FLAGS_FILE = "compile_commands.json", "compile_flags.txt"
BUILD_FILES = ("Makefile", "makefile", "CMakeLists.txt", "meson.build", "Makefile.am", ".mk", ".cmake")
_INCLUDE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*([<"])([^>"\r\n]+)', re.MULTILINE)
_WITH_PATH = re.compile(r"(-I|-isystem|-iquote|-idirafter|-include)(.*)")
_KEPT = re.compile(r"-[DU].+|-std=.+|-ansi|-pthread|-f(?!plugin|diagnostics|color|module|dep)[\w=+-]+|-m[\w=.-]+")
_COMPILER = re.compile(r"(?:[\w-]+-)?(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(?:-\d+)?")
_DEFINED = re.compile(r"""-D(\w+=(?:\\?["'][^\n]*?["']+|\$[({]\w+[)}]|[\w.]+)|_\w+_SOURCE\b)""")
# A build may pass a secret as a macro, and a compiler's message would quote it. A header's name has to stay.
_TEXT_VALUE = re.compile(r'^(-D\w+=("?))(?:(?<=")(?!.*\.h\w*"$).*"|(?=.*\d)[\w+/=.-]{20,})$')
_CMAKE_DEFINITIONS = re.compile(r"compile_definitions\s*\(([^)]*)\)", re.IGNORECASE)
_STANDARDS = {
    "c": re.compile(r"(?:std=(?:c|gnu)|\bc_std_|_C_STANDARD\s+|\bC_STANDARD\s+)(\d[\dx])"),
    "cpp": re.compile(r"(?:std=(?:c|gnu)\+\+|\bcxx_std_|CXX_STANDARD\s+)(\d[\da-z])"),
}
# A large one takes a second to read, and each edit asks for it.
_DATABASES: Cache[tuple[Path, str, bytes], dict[str, tuple[str, ...]]] = Cache(4)


class _Listed(msgspec.Struct):
    directory: str
    file: str
    command: str = ""
    arguments: list[str] = []


class CompileCommands:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.files = {
            each.path: each for each in program.manifest if each.kind == "file" and each.path.endswith(SUFFIXES)
        }

    def command(self, path: str) -> tuple[str, ...]:
        """The compiler and its options, to be run in the project's folder with the path after them."""
        if listed := self._listed.get(path):
            return listed
        is_c = (self.files[path].language or language_of(path)) == "c"
        start = ("cc", "-x", "c") if is_c else ("c++", "-x", "c++")
        for folder in (*reversed(folders_of(path)), ""):
            if flags := self._program.manifest.by_path.get(posixpath.join(folder, FLAGS_FILE)):
                return *start, *self._options([line.strip() for line in self._text(flags).splitlines()], folder)
        return *start, *self._guessed(path, "c" if is_c else "cpp")

    @cached_property
    def forced_includes(self) -> set[str]:
        """The files that an `-include` brings into some source."""
        flags = (
            self._text(each).split()
            for each in self._program.manifest
            if each.name == FLAGS_FILE and each.kind == "file"
        )
        commands = (*self._listed.values(), *flags)
        return {path for words in commands for option, path in itertools.pairwise(words) if option == "-include"}

    def units(self, changed: Collection[str]) -> list[str]:
        """What to compile to judge these paths: the sources that may include one, and headers that none does."""
        includers = defaultdict(list)
        for path, included in self._includes.items():
            for _, name in included:
                includers[posixpath.basename(name)].append(path)
        reached, pending = set[str](), list(changed)
        while pending:
            if (path := pending.pop()) not in reached:
                reached.add(path)
                pending += includers[posixpath.basename(path)]
        return sorted(
            path
            for path in reached & self.files.keys()
            if not (path.endswith(HEADERS) and includers[posixpath.basename(path)])
        )

    @cached_property
    def _includes(self) -> dict[str, list[tuple[bool, str]]]:
        """By path: each name that it includes, and whether that is in quotes."""
        return {
            path: [
                (mark == b'"', name.decode(errors="replace"))
                for mark, name in _INCLUDE.findall(self._program.content(each))
            ]
            for path, each in self.files.items()
        }

    @cached_property
    def _listed(self) -> dict[str, tuple[str, ...]]:
        """The database is build output, so it is mostly in the checkout alone."""
        checkout, commands = self._program.surroundings.checkout, dict[str, tuple[str, ...]]()
        for folder in ("", "build"):
            entry = self._program.manifest.by_path.get(path := posixpath.join(folder, DATABASE))
            with contextlib.suppress(OSError, ValueError):
                text = (
                    self._program.content(entry) if entry and entry.kind == "file" else (checkout / path).read_bytes()
                )
                key = (checkout, folder, text)
                commands = (_DATABASES.get(key) or _DATABASES.put(key, self._read_database(text, folder))) | commands
        return commands

    def _read_database(self, text: bytes, folder: str) -> dict[str, tuple[str, ...]]:
        commands = dict[str, tuple[str, ...]]()
        for each in msgspec.json.decode(text, type=list[_Listed]):
            words, start = each.arguments or shlex.split(each.command), self._in_project(each.directory, folder)
            names = (posixpath.basename(word) for word in words[:2])
            if compiler := next(filter(_COMPILER.fullmatch, names), None):
                options = (_TEXT_VALUE.sub(r"\g<1>0\2", option) for option in self._options(words, start))
                commands.setdefault(self._in_project(each.file, start), (compiler, *options))
        return commands

    def _in_project(self, path: str, folder: str) -> str:
        """It stays absolute if it is outside."""
        checkout = self._program.surroundings.checkout
        whole = Path(posixpath.normpath(checkout / folder / path))
        return whole.relative_to(checkout).as_posix() if whole.is_relative_to(checkout) else str(whole)

    def _options(self, words: Sequence[str], folder: str) -> Iterator[str]:
        rest = iter(words)
        for word in rest:
            if match := _WITH_PATH.fullmatch(word):
                yield from (match[1], self._in_project(match[2] or next(rest, "."), folder))
            elif word in ("-D", "-U", "-x"):
                yield word + next(rest, "")
            elif _KEPT.fullmatch(word):
                yield word

    def _guessed(self, path: str, language: str) -> Iterator[str]:
        yield from (f"-I{folder or '.'}" for folder in self._include_folders(path))
        around = (
            entry for folder in ("", *folders_of(path)) for entry in self._program.manifest.children.get(folder, ())
        )
        texts = [self._text(entry) for entry in around if entry.kind == "file" and entry.name.endswith(BUILD_FILES)]
        text = re.sub(r"(?m)^\s*#.*", "", "\n".join(texts))
        listed = (word for words in _CMAKE_DEFINITIONS.findall(text) for word in words.split() if word[:2] != "-D")
        for definition in dict.fromkeys(_DEFINED.findall(" -D".join([text, *listed]))):
            name, _, value = definition.partition("=")
            is_text = '"' in value
            yield (
                f'-D{name}="0"'
                if is_text
                else f"-D{name}=0"
                if "$" in value
                else f"-D{name}={value.strip(chr(39)) or 1}"
            )
        if standards := _STANDARDS[language].findall(text):
            newest = max(standards, key=lambda year: (year < "8", year))
            yield f"-std=gnu{'++' if language == 'cpp' else ''}{newest}"

    def _include_folders(self, unit: str) -> list[str]:
        """Those in which it and its headers find what they include. Of several files of one name, the nearest wins."""
        folders, reached = dict[str, None](), [unit]
        for path in reached:
            for is_quoted, name in self._includes.get(path, ()):
                found = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
                if not (is_quoted and found in self._program.manifest.by_path):
                    fitting = [
                        each for each in self._by_name[posixpath.basename(name)] if f"/{each}".endswith(f"/{name}")
                    ]
                    if not fitting:
                        continue
                    found = max(fitting, key=lambda each: (len(posixpath.commonpath([each, unit])), -len(each)))
                    folders[found.removesuffix(name).rstrip("/")] = None
                if found not in reached:
                    reached.append(found)
        return list(folders)

    @cached_property
    def _by_name(self) -> defaultdict[str, list[str]]:
        paths = defaultdict(list)
        for entry in self._program.manifest:
            if entry.kind != "directory":
                paths[entry.name].append(entry.path)
        return paths

    def _text(self, entry: Entry) -> str:
        return decode_text(self._program.content(entry))
