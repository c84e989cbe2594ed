"""Which classes may derive from which, judged by names alone.

It is needed before ty can be asked anything, and for the whole program. So it is read from the text, without parsing.
It finds too much rather than too little: classes of one name count as one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from unicodedata import normalize

from pando.backend.languages.shared.graphs import reachable

_WORD = re.compile(r"\w+")
# The bases, with any comments, end at the colon that is outside their brackets.
_BRACKETS = r"[(\[](?>(?:[^()\[\]#]|#.*+|{})*)[)\]]"
_NESTED = _BRACKETS.format(_BRACKETS.format(_BRACKETS.format(_BRACKETS.format("[(\\[]"))))
_CLASS = re.compile(rf"^\ufeff?([ \t]*)class[ \t]+(\w+)[ \t]*((?>(?:{_NESTED}[ \t]*)*)):?", re.M)
_MEMBER = re.compile(r"(?:^([ \t]+)|\A[ \t]*)(?:(?:async[ \t]+)?def[ \t]+(\w+)|(\w+)[ \t]*[:=])", re.M)
_ATTRIBUTE = re.compile(r"\bself\.(\w+)[ \t]*=(?!=)")
_OVERLOADED = re.compile(r"\boverload\b.*\s+(?>(?:@.*\s+)*)(?:async[ \t]+)?def[ \t]+(\w+)")
_RENAMED = re.compile(r"\b([A-Z_]\w*)[ \t]+as[ \t]+(\w+)")
_ASSIGNED = re.compile(r"^[ \t]*(\w+)[ \t]*=[ \t]*(?:\w+\.)*(_*[A-Z]\w*)(?:\[.*\])?[ \t]*(?:#.*)?\r?$", re.M)


@dataclass(frozen=True, slots=True)
class ClassOutline:
    name: str
    bases: frozenset[str]
    members: frozenset[str]
    overloaded: frozenset[str] = frozenset()


def outlines_in(content: bytes) -> frozenset[ClassOutline]:
    """Another name for a class counts as an heir without members."""
    text = normalize("NFKC", content.decode())
    aliases = [*((alias, name) for name, alias in _RENAMED.findall(text)), *_ASSIGNED.findall(text)]
    found = {ClassOutline(alias, frozenset([name]), frozenset()) for alias, name in aliases}
    headers = list(_CLASS.finditer(text))
    for index, header in enumerate(headers):
        later = (headers[each] for each in range(index + 1, len(headers)))
        end = next((other.start() for other in later if len(other[1]) <= len(header[1])), len(text))
        body = text[header.end() : end]
        members = _MEMBER.findall(body)
        # An assignment that is further in than the first method is to a local.
        depth = next((len(indent) for indent, method, _ in members if method), len(body))
        names = {method or field for indent, method, field in members if method or len(indent) <= depth}
        bases = frozenset(_WORD.findall(header[3]))
        names.update(_ATTRIBUTE.findall(body))
        found.add(ClassOutline(header[2], bases, frozenset(names), frozenset(_OVERLOADED.findall(body))))
    return frozenset(found)


class Hierarchy:
    def __init__(self, outlines: Iterable[ClassOutline]) -> None:
        self._bases: defaultdict[str, set[str]] = defaultdict(set)
        self._heirs: defaultdict[str, set[str]] = defaultdict(set)
        self._named: defaultdict[str, list[ClassOutline]] = defaultdict(list)
        self._derived_from: defaultdict[str, list[ClassOutline]] = defaultdict(list)
        self._overloaded: set[str] = set()
        for outline in outlines:
            self._overloaded |= outline.overloaded
            self._named[outline.name].append(outline)
            self._bases[outline.name] |= outline.bases
            for base in outline.bases:
                self._heirs[base].add(outline.name)
                self._derived_from[base].append(outline)

    def ancestors(self, name: str) -> set[str]:
        return reachable([name], self._bases)

    def descendants(self, name: str) -> set[str]:
        return reachable([name], self._heirs)

    def overloaded(self, outline: ClassOutline) -> frozenset[str]:
        """Its members of which a base may have overloads. A base that names no known class may be any."""
        candidates = outline.members & self._overloaded
        if not candidates:
            return candidates
        above = [each for name in self.ancestors(outline.name) for each in self._named.get(name, ())]
        if any(each.bases and each.bases.isdisjoint(self._named) for each in (outline, *above)):
            return candidates
        return candidates & {name for each in above for name in each.overloaded}

    def overridden(self, outline: ClassOutline) -> frozenset[str]:
        """Its members that an heir may have from elsewhere: from itself, or from a mixin."""
        if "Protocol" in outline.bases:
            return outline.members
        if not outline.members or outline.name not in self._heirs:
            return frozenset()
        family = {outline.name, *self.descendants(outline.name)}
        heirs = [heir for name in family for heir in self._derived_from.get(name, ()) if heir != outline]
        bases = {base for heir in heirs for base in heir.bases} - family
        mixins = (bases | reachable(bases, self._bases)) - self.ancestors(outline.name)
        others = [*heirs, *(mixin for name in mixins for mixin in self._named.get(name, ()))]
        return frozenset(name for other in others for name in outline.members & other.members)
