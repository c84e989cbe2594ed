"""Which language a file is managed in. Its name decides, except that `.h` serves both C and C++:

    cJSON.h beside cJSON.c                         c
    include/api.h, where most sources are `.c`     c
    util.h with `template <class T>` in it         cpp, whatever stands beside it

A header that is written again keeps its language unless its new text is plainly C++. Otherwise a `.cpp` file that
somebody adds would have a header's old errors count as new ones.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from pando.backend.languages.registry import language_of, why_opaque
from pando.backend.model.manifest import folders_of

HEADER = ".h"
_ONLY_CPP = re.compile(
    rb"^[ \t]*(?:template\s*<|namespace(?:[ \t]+[\w:]+)?\s*\{|using[ \t]+namespace\b|class[ \t]+\w+\s*[:{]"
    rb"|#[ \t]*include[ \t]*<\w+>)",
    re.MULTILINE,
)


class Recognised(NamedTuple):
    """Source whose bytes cannot be managed has no `language`, and says why."""

    language: str | None
    opaque_reason: str | None


NOT_SOURCE = Recognised(None, None)


def is_named_for(path: str, language: str | None) -> bool:
    return language == language_of(path) or (language == "c" and path.endswith(HEADER))


class Recogniser:
    """`paths` are those of the project's files. They are read once, and only if there is a header to recognise."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = paths

    def recognise(self, path: str, content: bytes, previous: str | None = None) -> Recognised:
        """`previous` is the language of the file's last version."""
        language = language_of(path)
        if language and (reason := why_opaque(content)):
            return Recognised(None, reason)
        if not path.endswith(HEADER):
            return Recognised(language, None)
        # One that asks whether it is read as C++ serves both.
        if b"__cplusplus" not in content and _ONLY_CPP.search(content):
            return Recognised("cpp", None)
        return Recognised(previous if previous in ("c", "cpp") else self._by_neighbours(path), None)

    def _by_neighbours(self, header: str) -> str:
        """That of its own source file, or else of most sources in the nearest folder that has any."""
        for place in (header.removesuffix("h"), *reversed(folders_of(header)), ""):
            in_c, in_cpp = (self._sources[place, language] for language in ("c", "cpp"))
            if in_c != in_cpp:
                return "c" if in_c > in_cpp else "cpp"
        return "c"

    @cached_property
    def _sources(self) -> Counter[tuple[str, str]]:
        """By language, how many are at or below each folder, and how many have each stem with its dot."""
        counts = Counter[tuple[str, str]]()
        for path in set(self._paths):
            if not path.endswith(HEADER) and (language := language_of(path)) in ("c", "cpp"):
                counts.update((place, language) for place in (path[: path.rfind(".") + 1], *folders_of(path), ""))
        return counts
