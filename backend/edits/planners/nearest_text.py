"""The places of a file that are most like a text which is not in it."""

import difflib
from collections import Counter, defaultdict

from pando.backend.model.refusal import Place
from pando.backend.model.text import clip

_CANDIDATES = 3
_SHOWN_CHARACTERS = 500
# Comparing two lines takes quadratic time.
_COMPARED_CHARACTERS = 200
_COMPARED_LINES = 20_000
# A line that is all over the file says nothing of where the text is.
_COMMON = 50


def nearest_places(path: str, text: str, wanted: str) -> list[Place]:
    """Each has the file's own lines as its message, from the first that differs, so that they can be copied."""
    lines, sought = _lines(text), _lines(wanted.strip("\r\n"))
    places = []
    for start in _likely_starts(list(map(_squeezed, lines)), list(map(_squeezed, sought))):
        window = lines[max(start, 0) : start + len(sought)]
        same = 0
        if len("\n".join(window)) > _SHOWN_CHARACTERS:
            same = next((index for index, line in enumerate(window) if line != sought[index]), 0)
        places.append(Place(path, max(start, 0) + same + 1, clip("\n".join(window[same:]), _SHOWN_CHARACTERS)))
    return places


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _squeezed(line: str) -> str:
    return "".join(line.split())[:_COMPARED_CHARACTERS]


def _likely_starts(lines: list[str], sought: list[str]) -> list[int]:
    """Each sought line votes, by its length, for the start that would put it on a line like it."""
    positions = defaultdict(list)
    for index, line in enumerate(lines):
        positions[line].append(index)
    votes: Counter[int] = Counter()
    for offset, line in enumerate(sought):
        if line and len(positions.get(line, ())) <= _COMMON:
            votes.update({index - offset: len(line) for index in positions.get(line, ())})
    longest = max(sought, key=len)
    if longest and max(votes.values(), default=0) < len(longest):
        alike = [line for line in positions if longest in line][:_CANDIDATES]
        alike = alike or difflib.get_close_matches(longest, list(positions)[:_COMPARED_LINES], _CANDIDATES, 0.5)
        for rank, line in enumerate(alike):
            votes.update({index - sought.index(longest): len(longest) - rank for index in positions[line][:_COMMON]})
    ranked = votes.most_common(_CANDIDATES)
    return [start for start, count in ranked if 2 * count > ranked[0][1]]
