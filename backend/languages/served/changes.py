"""How far a change reaches, and which of the code that it concerns the compiler does not read.

In `int area(int w) { return w * 2; }`:

    change `2`     the file alone is checked again, where bodies are private
    add `int h`    its users are too, and an `#ifdef` branch that spells `area` is unjudged
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from pando.backend.languages.capabilities.unjudged import any_word
from pando.backend.languages.interface import Program, Reach
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.engine import Engine
from pando.backend.languages.served.names import words_in
from pando.backend.model.facts import Declaration
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node, Source

_WHOLE = ("statement", "member", "declaration", "parameter")
_FUNCTIONS = ("function", "method", "constructor")
_INACTIVE = "a branch that this build leaves out"


@dataclass(frozen=True)
class Change:
    """Between two programs."""

    engine: Engine
    before: Program
    after: Program

    def reach(self) -> Reach:
        old, new = self.engine.files(self.before), self.engine.files(self.after)
        if new.has_other_settings(old):
            everything = frozenset(entry.document_id for entry in new.sources.values())
            return Reach(everything, everything)
        changed = new.changed_since(old)
        public = changed - self._private()
        paths = (changed | new.users(public) | old.users(public)) & new.sources.keys()
        # A file may declare a symbol again without using any file that declares it.
        linked = {entry.path for name in self._redeclared_names() for entry in new.spelling(name)}
        if any(now is None for then, now in self.pairs() if then):
            paths |= linked
        recheck, more = (frozenset(new.sources[path].document_id for path in each) for each in (paths, linked))
        return Reach(recheck, recheck | more)

    def bystanders(self) -> list[Entry]:
        """The files beyond its reach in which a changed body can still cause an error, such as a cycle of initialisers.

        Their names keep their meaning, so only their errors are compared.
        """
        files, private = self.engine.files(self.after), self._private()
        peers = (files.sources[path] for path in sorted(files.users(private) & files.used_by(private)))
        reached = self.reach().recheck
        return [entry for entry in peers if entry.document_id not in reached]

    def altered_names(self) -> set[str]:
        """Those that are declared otherwise than before, or only on one side. Locals are left out.

        One that only follows the rename of another, such as its parameter or its type, is as it was.
        """
        olds, news = ([each for pair in self.pairs() if (each := pair[side])] for side in (0, 1))
        names = {each.node.id: each.name for source in news for each in self.engine.declarations(source)}
        declared = (each for source in olds for each in self.engine.declarations(source))
        renamed = {
            names[each.node.id]: each.name for each in declared if names.get(each.node.id, each.name) != each.name
        }
        heads = [self._heads(olds, renamed), self._heads(news, renamed)]
        return {name for name, *_ in (heads[0] - heads[1]) + (heads[1] - heads[0])}

    def unjudged(self, analysis: Analysis) -> dict[str, str]:
        """By path, with the reason. `analysis` is of the program after."""
        found = {}
        for then, now in self.pairs():
            if now and (reason := analysis.why_unjudged(self._entry(now)) or self._why_inactive(analysis, then, now)):
                found[now.path] = reason
        old, new = self.engine.files(self.before), analysis.files
        changed, is_everything = new.changed_since(old), new.has_other_settings(old)
        names, users = self.altered_names(), new.with_users(changed) | old.users(changed)
        for entry in new.sources.values():
            if is_everything and (reason := analysis.why_unjudged(entry)):
                found.setdefault(entry.path, f"It may use what changed. {reason}")
            elif entry.path in users and not names.isdisjoint(new.words(entry)):
                if reason := analysis.why_unjudged(entry):
                    found.setdefault(entry.path, f"It may use what changed. {reason}")
                elif spelled := names & _words_of(self.after.content(entry), analysis.inactive(entry)):
                    found.setdefault(entry.path, f"It spells `{min(spelled)}` in {_INACTIVE}.")
        return found

    def blinded(self, old: Analysis, new: Analysis) -> dict[str, str]:
        """The files that have more errors than before, where errors are only guesses and so refuse nothing."""
        found = {}
        for key in self.reach().recheck & self.before.manifest.entries.keys():
            then, now = self.before.manifest.entries[key], self.after.manifest.entries[key]
            is_read = then.path in old.files.sources and then.path not in old.left_out and now.path not in new.left_out
            reason = is_read and new.why_unjudged(now)
            if reason and len(new.problems([now])[0]) > len(old.problems([then])[0]):
                found[now.path] = f"It may have new errors. {reason}"
        return found

    def embedded(self) -> dict[str, str]:
        """The other files that source may take in, where their change can break the build."""
        embedder, found = self.engine.description.embedder, {}
        for then, _ in self.after.manifest.changes_since(self.before.manifest):
            if embedder and then and then.kind == "file" and not then.language:
                is_removed = then.path not in self.after.manifest.by_path
                if embedder.may_embed(self.after, then.path, is_removed=is_removed):
                    found[then.path] = "Source may embed it, which only `build` can judge."
        return found

    def pairs(self) -> Iterator[tuple[Source | None, Source | None]]:
        """Each changed file before and after, where it is one of the server's."""
        old, new = self.engine.files(self.before).sources, self.engine.files(self.after).sources
        for then, now in self.after.manifest.changes_since(self.before.manifest):
            if not (then and now and (then.path, then.version_id) == (now.path, now.version_id)):
                yield (
                    self.before.source(then) if then and then.path in old else None,
                    self.after.source(now) if now and now.path in new else None,
                )

    def _entry(self, source: Source) -> Entry:
        return self.after.manifest.entries[source.document_id]

    def _private(self) -> set[str]:
        return {now.path for then, now in self.pairs() if then and now and self._is_private(then, now)}

    def _is_private(self, then: Source, now: Source) -> bool:
        if not self.engine.description.has_private_bodies or then.path != now.path:
            return False
        same_nodes = self._public_ids([then]) == self._public_ids([now])
        return same_nodes and self._without_bodies(then) == self._without_bodies(now)

    def _without_bodies(self, source: Source) -> list[bytes]:
        parts, reached = [], 0
        for declaration in self.engine.declarations(source):
            body = declaration.node.child("body") if declaration.kind in _FUNCTIONS else None
            if body and body.start >= reached:
                parts.append(source.text[reached : body.start])
                reached = body.end
        return [*parts, source.text[reached:]]

    def _public_ids(self, sources: list[Source]) -> set[tuple[str, int]]:
        return {(each.name, each.node.id) for source in sources for each in self.engine.public_declarations(source)}

    def _redeclared_names(self) -> set[str]:
        sides = [self._public_ids([each for pair in self.pairs() if (each := pair[side])]) for side in (0, 1)]
        return {name for name, _ in sides[0] ^ sides[1]} if self.engine.description.links_by_name else set()

    def _heads(self, sources: list[Source], renamed: Mapping[str, str]) -> Counter[tuple[str, str, str]]:
        """With each new name in them spelled as the old one."""
        spelled = re.compile(any_word(renamed))
        return Counter(
            (each.name, source.path, spelled.sub(lambda match: renamed[match[0]], _head(each)))
            for source in sources
            for each in self.engine.public_declarations(source)
        )

    def _why_inactive(self, analysis: Analysis, then: Source | None, now: Source) -> str | None:
        """The directives around a branch must stand there too, so that taking out its first or last line counts."""
        lines = [b"", *now.text.splitlines(keepends=True), b"", b""]
        for start, end in analysis.inactive(self._entry(now)):
            first, last = now.line_of(start), now.line_of(end)
            opening, closing = (lines[line].lstrip()[:2] for line in (first - 1, last + 1))
            branch = re.escape(b"".join(lines[first : last + 1]))
            pattern = rb"%b.*\n?%b\s*%b" % (re.escape(opening), branch, re.escape(closing))
            if then is None or not re.search(pattern, then.text):
                return f"Line {first} begins {_INACTIVE}, and it was changed."
        return None


def _head(declaration: Declaration) -> str:
    """What its users depend on: its text up to its body, and for a type the number of its members."""
    node: Node = declaration.node
    whole = next((each for each in (node, *node.ancestors()) if each.role in _WHOLE), node)
    members = node.child("members") if declaration.kind not in _FUNCTIONS else None
    body = members or node.child("declarations") or node.child("body")
    text = whole.source.text[whole.start : body.start if body else whole.end].decode()
    return f"{text} {len(members.values)}" if members else text


def _words_of(text: bytes, stretches: list[tuple[int, int]]) -> frozenset[str]:
    return words_in(b" ".join(text[start:end] for start, end in stretches))
