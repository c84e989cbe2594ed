"""Telling which deleted files were in fact renamed or moved."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping

from pando.backend.model.content import ascii_compatible, is_binary
from pando.backend.workspace.drafts import Draft

_WORD = re.compile(rb"[\w\x80-\xff]+")
_ALIKE = 0.5
_COMPARED_BYTES = 1 << 18
# A phrase that more files have than this tells none of them apart, and counting it would take quadratic time.
_MOST_HOLDERS = 16
_FEWEST_SHARED = 6


def renamed_paths(gone: Collection[Draft], added: Collection[Draft]) -> dict[str, str]:
    """The new path of each old one that lives on. `gone` are the deleted entries as they were."""
    olds = {each.path: each for each in gone if each.kind != "directory"}
    news = {each.path: each for each in added if each.kind != "directory"}
    moves: dict[str, str] = {}
    for by_name in (True, False):
        waiting: defaultdict[Hashable, list[str]] = defaultdict(list)
        for path in sorted(news, reverse=True):
            waiting[news[path].kind, news[path].content, by_name and _name(path)].append(path)
        for path in sorted(olds):
            key = (olds[path].kind, olds[path].content, by_name and _name(path))
            if (by_name or olds[path].content.strip()) and waiting.get(key):
                moves[path] = waiting[key].pop()
                del olds[path], news[moves[path]]
    if olds and news:
        moves |= _alike(olds, news)
    folders = [{each.path for each in side if each.kind == "directory"} for side in (gone, added)]
    return moves | _folders_behind(moves, *folders)


def _alike(olds: Mapping[str, Draft], news: Mapping[str, Draft]) -> dict[str, str]:
    old_phrases = {path: _phrases(draft) for path, draft in olds.items()}
    holders = defaultdict(list)
    for path, phrases in old_phrases.items():
        for phrase in phrases:
            holders[phrase].append(path)
    scored = []
    for new, draft in news.items():
        phrases = _phrases(draft)
        telling = (paths for phrase in phrases if len(paths := holders.get(phrase, [])) <= _MOST_HOLDERS)
        for old, _ in Counter(path for paths in telling for path in paths).most_common(_MOST_HOLDERS):
            shared, same_name = len(phrases & old_phrases[old]), _name(old) == _name(new)
            value = 2 * shared / (len(phrases) + len(old_phrases[old]))
            if value >= _ALIKE and (same_name or shared >= _FEWEST_SHARED or value == 1):
                scored.append((-value - same_name / 10, old, new))
    return _one_to_one([(old, new) for _, old, new in sorted(scored)])


def _phrases(draft: Draft) -> set[int]:
    """Each two words in a row, which formatting leaves as they are."""
    content = ascii_compatible(draft.content)[:_COMPARED_BYTES]
    words = _WORD.findall(content) if draft.kind == "file" and not is_binary(content) else []
    return set(map(hash, itertools.pairwise(words)))


def _folders_behind(moves: Mapping[str, str], gone: set[str], added: set[str]) -> dict[str, str]:
    """A folder goes where most of its files went."""
    votes: Counter[tuple[str, str]] = Counter()
    for old, new in sorted(moves.items()):
        while (old := old.rpartition("/")[0]) in gone and (new := new.rpartition("/")[0]) in added:
            votes[old, new] += 1
    return _one_to_one([pair for pair, _ in votes.most_common()])


def _one_to_one(ranked: list[tuple[str, str]]) -> dict[str, str]:
    pairs, taken = dict[str, str](), set[str]()
    for old, new in ranked:
        if old not in pairs and new not in taken:
            pairs[old] = new
            taken.add(new)
    return pairs


def _name(path: str) -> str:
    return path.rpartition("/")[2]
