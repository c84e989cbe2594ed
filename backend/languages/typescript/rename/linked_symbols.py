"""Everything that must be spelled alike: a symbol, the members tied to it, and the aliases that pass it on.

    interface Shape { area(): number }
    class Disc implements Shape { area() { return 3; } }      from either `area`: both, and every use of each

Symbols are known by their keys (see `Meaning`), since each project has a checker and symbols of its own. Most ties go
both ways, but an import only follows its source. Shorthand such as `{ area }` names two symbols, of which only one may
be linked. Members that match by shape alone are not found here: see shapes.py.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from pando.backend.languages.shared.graphs import reachable
from pando.backend.languages.typescript.compiler.checker import Checker, CompilerType
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.modules.top_level import IMPORT_BINDINGS
from pando.backend.languages.typescript.rename.comments import Mention, mentions_in_comments
from pando.backend.languages.typescript.rename.keyed_strings import members_named_by
from pando.backend.languages.typescript.semantics.flow_sites import Flow, flows_in
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.occurrences import LITERALS, Occurrence, resolve
from pando.backend.languages.typescript.syntax.declarations import is_at_top, is_member, is_svelte_prop
from pando.backend.languages.typescript.syntax.names import STRINGS, tokens_spelling
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.syntax import Node, Source

Key = int | str
_NOT_VALUES = ("LiteralType", "ImportDeclaration", "ExportDeclaration", "ExternalModuleReference")


class LinkedSymbols:
    """`occurrences` and `mentions` are all that spell the name, whether or not they belong to `keys`.

    Of its `declarations`, `members` make a property, and `exports` may be offered by a module or namespace.
    """

    def __init__(
        self, session: Session, name: str, declarations: Collection[Node], also: Collection[NodeId] = ()
    ) -> None:
        """`also` are tokens that are known in some other way to name it."""
        self.session = session
        self.name = name
        self.keys: set[Key] = set()
        self.occurrences: list[Occurrence] = []
        self.mentions: list[Mention] = []
        self.declarations: list[Node] = []
        self.members: list[Node] = []
        self.exports: list[Node] = []
        self._nodes = set(declarations)
        # A file's own name for an import is not what the file exports it as.
        self.is_import = all(node.kind in IMPORT_BINDINGS for node in declarations)
        self._follows: defaultdict[Key, set[Key]] = defaultdict(set)
        self._flows: dict[tuple[Checker, Source], list[Flow]] = {}
        self.sources = session.sources_spelling(name)
        judged = []
        spelled = {source: tokens_spelling(source, [name]) for source in self.sources}
        for checker in session.checkers:
            checker.ask_ahead(spelled)
        for source, tokens in spelled.items():
            for checker in session.checkers_of(source.document_id):
                judged.append((checker, self._read(checker, source, tokens)))
        self._reach([node.id for node in declarations])
        if self.members:
            for checker, occurrences in judged:
                self._tie_strings(checker, occurrences)
        own = (each.meaning for each in self.occurrences if each.meaning and self.holds(each.meaning.keys))
        if also and (meaning := next(own, None)):
            for each in (each for each in self.occurrences if each.token.id in also):
                each.ties.append(("reference", meaning))
                self.couple(each.outer_keys)

    @cached_property
    def literal_members(self) -> set[Key]:
        """All that have the name, linked or not."""
        return {node.id for node in self._nodes if node.owner.kind in LITERALS}

    @property
    def is_held(self) -> bool:
        """Whether an object or a module has it under its name, so that code can reach it without a reference."""
        return not self.name.startswith("#") and bool(self.members or self.exports)

    def holds(self, keys: frozenset[Key]) -> bool:
        return not self.keys.isdisjoint(keys)

    def touches(self, occurrence: Occurrence) -> bool:
        return self.holds(occurrence.own_keys) or self.holds(occurrence.outer_keys)

    def is_member_of(self, checker: Checker, types: Sequence[CompilerType | None]) -> list[bool]:
        found = checker.properties([(type_, self.name) for type_ in types])
        return [any(self.holds(member.keys) for member in members) for members in found]

    def flows_in(self, checker: Checker, source: Source) -> list[Flow]:
        """Kept, since several searches for one symbol read the same files."""
        if (checker, source) not in self._flows:
            self._flows[checker, source] = list(flows_in(checker, source))
        return self._flows[checker, source]

    def dependants(self) -> set[DocumentId]:
        """The documents that can see one of the declarations."""
        return ImportGraph(self.session).dependants({node.source.document_id for node in self.declarations})

    def untied_declarations(self) -> list[Node]:
        return [node for node in self._nodes if node.id not in self.keys]

    def couple(self, together: frozenset[Key]) -> None:
        if len(together) > 1:
            hub = next(iter(together))
            self._follows[hub] |= together
            for key in together:
                self._follows[key].add(hub)
            if self.holds(together) and not together <= self.keys:
                self._reach(together)

    def _reach(self, keys: Collection[Key]) -> None:
        self.keys.update(keys, reachable(keys, self._follows))
        held = (node for node in self._nodes if node.id in self.keys)
        self.declarations = sorted(held, key=lambda node: (node.source.path, node.row))
        self.members = [node for node in self.declarations if is_member(node) or is_svelte_prop(node)]
        self.exports = [node for node in self.declarations if not is_member(node) and is_at_top(node)]

    def _follow(self, leaders: frozenset[Key], followers: frozenset[Key]) -> None:
        for key in leaders:
            self._follows[key] |= followers

    def _read(self, checker: Checker, source: Source, tokens: list[Node]) -> list[Occurrence]:
        found = resolve(checker, tokens)
        self.occurrences += found
        for each in found:
            meanings = (each.meaning, *(meaning for _, meaning in each.ties))
            self._nodes.update(node for meaning in meanings if meaning for node in meaning.declarations)
            self.couple(each.outer_keys)
            self.couple(each.own_keys)
            # `import { a }` follows its source, but its source does not follow it: it can say `a as b`.
            kind = each.token.owner.kind
            if each.split and (kind == "ImportSpecifier" or (kind == "ExportSpecifier" and not self.is_import)):
                self._follow(each.outer_keys, each.own_keys)
        for mention in mentions_in_comments(checker, source, self.name):
            self.mentions.append(mention)
            self._follow(mention.follows, mention.keys)
        # An import of a default export that repeats the declaration's name keeps repeating it.
        defaults = [each for each in found if each.token.owner.kind in ("ImportClause", "ImportEqualsDeclaration")]
        defaults = [each for each in defaults if each.token.field == "name"]
        for occurrence, target in zip(defaults, checker.targets([each.meaning for each in defaults]), strict=True):
            if target:
                self._follow(target.keys, occurrence.own_keys)
        return found

    def _tie_strings(self, checker: Checker, occurrences: list[Occurrence]) -> None:
        for each in occurrences:
            if each.token.kind in STRINGS and not each.outer_keys and each.token.owner.kind not in _NOT_VALUES:
                each.ties += [("reference", member) for member in members_named_by(checker, each.token)]
                self.couple(each.outer_keys)
