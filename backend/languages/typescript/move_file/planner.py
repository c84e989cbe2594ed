"""Following a moved file: respelling every specifier and relative path that the move would lead astray."""

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from urllib.parse import quote, unquote

from pando.backend.languages.capabilities.move_file import EntryMoving, Repairs
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.endings import ending_of, spelled, stem
from pando.backend.languages.typescript.modules.mentions import Mention, all_mentions, escaped
from pando.backend.languages.typescript.modules.resolve import Resolver, Target, split_query
from pando.backend.languages.typescript.modules.specifiers import Manner, crosses_packages, is_same, spell
from pando.backend.languages.typescript.move_file.module_format import judge_circumstances
from pando.backend.languages.typescript.move_file.settings import repair_settings
from pando.backend.model.content import ascii_compatible, encoded_like
from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.paths import Relocation, is_dotted, is_within, reached, way, written_like
from pando.backend.model.refusal import EditWarning
from pando.backend.model.risks import Risk
from pando.backend.model.splices import Splice

_NOT_RELATIVE = re.compile(r"[a-zA-Z][\w+.-]*:|[/#?]|$")
_PATTERN_START = re.compile(r"[*?{\[]|\$\{")
_ALIAS_LIKE = re.compile(r"(?:[@~#]|[$#~]\w+)?/(.+)")


class TypeScriptEntryMoving(EntryMoving):
    language: TypeScript

    def repair_settings(self, before: Program, move: Relocation) -> Repairs:
        return self.language.within(before, lambda session: repair_settings(session, move))

    def repair_references(self, before: Program, after: Program, move: Relocation) -> Repairs:
        return self.language.within_both(before, after, lambda old, new: _repair(Resolver(old), Resolver(new), move))


def _repair(old: Resolver, new: Resolver, move: Relocation) -> Repairs:
    repairs = Repairs()
    follower = _Follower(old, new, move, repairs)
    mentions = all_mentions(old.session.program)
    modules = [mention for mention in mentions if mention.is_module]
    then = old.resolve([(each.entry, each.kind, each.text) for each in modules])
    now = new.resolve([(follower.moved(each.entry), each.kind, each.text) for each in modules])
    for mention, before, after in zip(modules, then, now, strict=True):
        if before and before.entry:
            follower.follow_document(mention, before, after)
        else:
            follower.follow_outsider(mention, before, after)
    for mention in mentions:
        if mention.kind == "prefix":
            follower.follow_prefix(mention)
        elif not mention.is_module:
            follower.follow_path(mention)
    follower.finish()
    imported = {target.entry.document_id for target in then if target and target.entry}
    judge_circumstances(old, new, imported, repairs)
    return repairs


class _Follower:
    def __init__(self, old: Resolver, new: Resolver, move: Relocation, repairs: Repairs) -> None:
        self._old = old
        self._new = new
        self._move = move
        self._repairs = repairs
        self._splices: defaultdict[Entry, dict[Splice, bytes]] = defaultdict(dict)

    def moved(self, entry: Entry) -> Entry:
        return self._new.session.program.manifest.entries[entry.document_id]

    def follow_document(self, mention: Mention, before: Target, after: Target | None) -> None:
        assert before.entry
        importer = self.moved(mention.entry)
        wanted = replace(before, path=self._move.of(before.path), entry=self.moved(before.entry))
        crossed = is_dotted(mention.text) and crosses_packages(self._old, mention.entry, before.path)
        manner = Manner.of(mention.text, before, may_cross=crossed)
        if wanted.path.endswith(".jsx") and mention.text.endswith(posixpath.basename(before.path)):
            manner = replace(manner, ending="source")
        # The compiler forgives `./a.ts` for a.tsx, and nothing that runs the code does.
        is_misnamed = manner.ending == "source" and _suffix(before.path) != _suffix(wanted.path)
        if is_same(wanted, after) and not is_misnamed:
            return
        text = spell(self._new, importer, mention.kind, wanted, manner)
        if text is None and is_dotted(mention.text):
            text = spell(self._new, importer, mention.kind, wanted, replace(manner, may_cross=True))
            if text:
                place = mention.place(f"This now reaches into another package for {wanted.path}")
                self._repairs.warnings.append(EditWarning("crosses-packages", replace(place, path=importer.path)))
        if text is None:
            self._block(mention, f"No specifier like `{mention.text}` would lead from here to {wanted.path}")
        else:
            self._respell(mention, text)

    def follow_outsider(self, mention: Mention, before: Target | None, after: Target | None) -> None:
        """A specifier of a dependency, of built output, or of nothing that can be found."""
        if is_dotted(mention.text):
            # A move may be what mends a broken import.
            if before or not after:
                self._keep_leading_to(mention, reached(mention.entry.folder, mention.text))
        elif before and (after is None or after.identity != before.identity):
            outcome = f"lead to {after.path} instead" if after else "no longer be found"
            self._block(mention, f"`{mention.text}` would {outcome}")
        elif not before and after and after.entry and mention.text.partition("/")[0].isalnum():
            self._risk(mention, "file-mismatch", f"`{mention.text}` would lead to {after.path}")
        elif not before and (alias := _ALIAS_LIKE.fullmatch(split_query(mention.text)[0])):
            tails = [f"/{stem(alias[1])}", *(f"/{folder}" for folder in folders_of(alias[1]))]
            message = f"`{mention.text}` may mean {self._move.old} through an alias that no tsconfig declares"
            if f"/{stem(self._move.old)}".endswith(tuple(tails)):
                self._risk(mention, "path-mention", message)

    def follow_path(self, mention: Mention) -> None:
        if _NOT_RELATIVE.match(mention.text):
            return
        is_url = mention.kind == "url"
        text, query = split_query(mention.text) if is_url else (mention.text, "")
        path = reached(mention.entry.folder, unquote(text) if is_url else text)
        is_folder = not path or text.endswith(("/", "."))
        target = None if is_folder else self._old.file_meant(path)
        if target is None and not mention.entry.language and not is_dotted(text):
            return
        goal = self._move.of(path)
        if target and target.path != path and self._move.old == target.path:
            goal = spelled(self._move.new, ending_of(text, target.path))
        folder = self.moved(mention.entry).folder
        if reached(folder, unquote(text) if is_url else text) != goal:
            new = written_like(text, way(folder, goal))
            self._respell(mention, (_as_url(new, text, mention) if is_url else new) + query)

    def follow_prefix(self, mention: Mention) -> None:
        sign, text = ("!", mention.text[1:]) if mention.text.startswith("!") else ("", mention.text)
        if not is_dotted(text):
            return
        fixed = _PATTERN_START.split(text)[0]
        is_context = mention.token is not None and mention.token.owner.code.startswith(b"require.context")
        head = fixed if is_context else fixed[: fixed.rfind("/") + 1] or fixed
        path = reached(mention.entry.folder, head)
        folder, goal = self.moved(mention.entry).folder, self._move.of(path)
        if reached(folder, head) != goal:
            self._respell(mention, sign + written_like(head, way(folder, goal)) + text[len(head) :])
        beginning = posixpath.join(path, fixed[len(head) :])
        ends = [each for each in (self._move.old, self._move.new) if each.startswith(beginning)]
        if ends and not self._move.takes(path) and self._move.old != mention.entry.path:
            self._risk(mention, "computed-specifier", f"`{mention.text}…` may mean what is moved")

    def finish(self) -> None:
        for entry, splices in self._splices.items():
            self._repairs.count += len(splices)
            if self.moved(entry).language:
                self._repairs.splices[entry.document_id] = list(splices)
                continue
            content = self._old.session.program.content(entry)
            text = bytearray(ascii_compatible(content))
            for splice in sorted(splices, key=lambda splice: -splice.start):
                text[splice.start : splice.end] = splices[splice]
            self._repairs.contents[entry.document_id] = encoded_like(bytes(text), content)

    def _keep_leading_to(self, mention: Mention, path: str) -> None:
        folder = self.moved(mention.entry).folder
        # Ignored output stays where it is, but is made again beside its sources.
        goal = self._move.of(path) if is_within(posixpath.dirname(path), self._move.old) else path
        if reached(folder, mention.text) != goal:
            self._respell(mention, written_like(mention.text, way(folder, goal)))

    def _respell(self, mention: Mention, text: str) -> None:
        written = escaped(text, mention.quote)
        is_plain = written == text.encode(errors="replace") and "*/" not in text.replace(mention.text, "")
        if not (is_plain or (mention.token and text.isprintable())):
            self._block(mention, "The new path holds a character that cannot be written here")
        elif text != mention.text:
            self._splices[mention.entry][Splice(mention.start, mention.end, (written,))] = written

    def _block(self, mention: Mention, message: str) -> None:
        self._repairs.obstacles.append(EditWarning("unresolvable-specifier", mention.place(message)))

    def _risk(self, mention: Mention, code: str, message: str) -> None:
        self._repairs.warnings.append(Risk(code, mention.place(message)))


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]


def _as_url(path: str, model: str, mention: Mention) -> str:
    needs_escapes = "%" in model or re.search(r"[%?#]", path) or (not mention.quote and re.search(r"[\s()'\"]", path))
    return quote(path, "/@", errors="surrogateescape") if needs_escapes else path
