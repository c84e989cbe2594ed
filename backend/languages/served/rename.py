"""Renaming in a served language. The check of the result finds captures and collisions, as it does in any language."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from pando.backend.languages.capabilities.rename import Renaming
from pando.backend.languages.interface import Program
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.language import ServedLanguage
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.misreadings import read_otherwise
from pando.backend.languages.served.names import Mention
from pando.backend.languages.served.risks import outside_name, risks_of
from pando.backend.model.facts import Declaration, Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.paths import is_within
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Rewrite, Splice, respell
from pando.backend.model.syntax import Node


class ServedRenaming(Renaming):
    language: ServedLanguage

    def plan(self, program: Program, symbol: Symbol, new_name: str, *, checked: bool) -> Rewrite:
        self._require_valid(symbol, new_name)
        if new_name == symbol.name:
            return Rewrite()
        with self.language.engine.analysing(program) as analysis:
            linked = analysis.linked_names(_readable_declaration(analysis, symbol))
            if checked:
                # The check compares both names. Asked now, they spare the server a return to this program.
                for name in (symbol.name, new_name):
                    sources = linked.sources(name)
                    analysis.prefetch(each for source in sources for each in analysis.engine.mentions(source, name))
            return _rewrite(linked, linked.mentions, new_name)

    def replan(
        self, before: Program, after: Program, symbol: Symbol, new_name: str, *, checked: bool
    ) -> Rewrite | None:
        """Spellings that the server cannot account for follow only if the program does not compile without them."""
        with self.language.engine.analysing(before) as old, self.language.engine.analysing(after) as new:
            linked = old.linked_names(_readable_declaration(old, symbol))
            unaccounted = [each for each in linked.unaccounted(linked.name) if _is_compiled(old, each)]
            if checked and not unaccounted:
                changed = sorted(new.files.changed_since(old.files) & new.files.sources.keys())
                new.read_ahead(
                    changed if linked.scope else dict.fromkeys([*changed, *sorted(new.files.users(changed))])
                )
            if checked and linked.is_method:
                _refuse_new_ties(linked, new)
            documents = {old.files.sources[path].document_id for path in linked.paths}
            if unaccounted and _error_count(new, documents) > _error_count(old, documents):
                return _rewrite(linked, [*linked.mentions, *unaccounted], new_name)
        return None

    def _require_valid(self, symbol: Symbol, name: str) -> None:
        if not symbol.name.isidentifier() or symbol.declarations[0].name_node is None:
            message = f"The {symbol.kind} `{symbol.name}` has no name of its own to change."
            raise Refusal("not-renamable", message, "Make the change with edit.")
        if not name.isidentifier():
            hint = "Use letters, digits and _, and do not begin with a digit."
            raise Refusal("invalid-name", f"newName {name!r} is not an identifier.", hint)
        if name in self.language.engine.description.reserved_in(symbol.source.language):
            raise Refusal("invalid-name", f"newName `{name}` is a reserved word.", "Choose another name.")


def _readable_declaration(analysis: Analysis, symbol: Symbol) -> Declaration:
    for declaration in symbol.declarations:
        if declaration.name_node and analysis.targets(Mention.of(declaration.name_node)):
            return declaration
    first = symbol.declarations[0]
    reason = analysis.left_out.get(symbol.source.path) or "The compiler does not read its declaration in this build."
    message = f"The uses of `{symbol.name}` are not known. {reason}"
    raise Refusal("incomplete-coverage", message, "Make the change with edit.", places=[first.node.place(reason)])


def _rewrite(linked: LinkedNames, mentions: Iterable[Mention], new_name: str) -> Rewrite:
    splices: defaultdict[DocumentId, list[Splice]] = defaultdict(list)
    by_token: defaultdict[Node, list[Mention]] = defaultdict(list)
    reshaped = set()
    for mention in mentions:
        is_shorthand = linked.analysis.meanings.is_shorthand(mention)
        if is_shorthand and (splice := linked.analysis.description.respelling(mention, linked.start, new_name)):
            splices[mention.source.document_id].append(splice)
            reshaped |= {mention.token.id, mention.token.owner.id}
        else:
            by_token[mention.token].append(mention)
    for token, within in by_token.items():
        text = token.code
        for mention in sorted(within, key=lambda each: -each.start):
            text = text[: mention.start - token.start] + new_name.encode() + text[mention.end - token.start :]
        splices[token.source.document_id].append(respell(token, text))
    for declaration in linked.declarations:
        splices[declaration.node.source.document_id] += _in_doc_comment(declaration, new_name)
    misread = set()
    for source in {token.source for token in by_token}:
        respelled = [each for token, within in by_token.items() if token.source is source for each in within]
        misread |= read_otherwise(linked.analysis.engine.grammar(source), source, respelled, new_name)
    return Rewrite(
        {key: sorted(set(some), key=lambda each: each.start) for key, some in splices.items()},
        moved=frozenset(misread),
        reshaped=frozenset(reshaped | misread),
        witnesses=frozenset() if linked.scope else None,
        warnings=tuple(risks_of(linked, new_name)),
        paths=_new_paths(linked, new_name),
    )


def _new_paths(linked: LinkedNames, new_name: str) -> dict[DocumentId, str]:
    manifest, paths = linked.analysis.program.manifest, dict[DocumentId, str]()
    for old, new in linked.analysis.description.moves(linked, new_name).items():
        if new in manifest.by_path:
            raise Refusal("already-exists", f"{old} would have to become {new}, which exists.", "Choose another name.")
        paths |= {each.document_id: new + each.path.removeprefix(old) for each in manifest if is_within(each.path, old)}
    return paths


def _in_doc_comment(declaration: Declaration, new_name: str) -> Iterator[Splice]:
    """A comment just above it that begins with its name, as Go's do."""
    node = declaration.node
    pattern = rb"(?:\A|\n)[ \t]*//+ ?(%b)\b[^\n]*\n(?:[ \t]*//[^\n]*\n)*[ \t]*\Z" % re.escape(declaration.name.encode())
    if match := re.search(pattern, node.source.text[node.full_start : node.start]):
        yield Splice(node.full_start + match.start(1), node.full_start + match.end(1), (new_name.encode(),))


def _is_compiled(analysis: Analysis, mention: Mention) -> bool:
    if mention.source.path in analysis.left_out:
        return False
    inactive = analysis.inactive(analysis.files.sources[mention.source.path])
    return not any(start <= mention.start < end for start, end in inactive)


def _error_count(analysis: Analysis, documents: set[DocumentId]) -> int:
    built = (entry for path, entry in analysis.files.sources.items() if path not in analysis.left_out)
    entries = [entry for entry in built if entry.document_id in documents]
    return sum(map(len, analysis.problems(entries)))


def _refuse_new_ties(linked: LinkedNames, after: Analysis) -> None:
    """A method that takes the name of another may begin to override it, and no call of either need change."""
    node = after.source(linked.start.node.source.path).node(linked.start.node.id)
    declaration = node and after.engine.declaration_at(node)
    if not declaration:
        return
    now, known = after.linked_names(declaration), {each.node.id for each in linked.declarations}
    places = [each.node.place("It would be tied to this one") for each in now.declarations if each.node.id not in known]
    places += [own.node.place(f"It would be tied to the one in {outside_name(each)}") for own, each in now.outside]
    if places:
        message = f"As `{now.name}` it would override or implement another method, or be overridden. {places[0]}: "
        raise Refusal("binding-changed", f"{message}{places[0].message}.", "Choose another name.", places=places)
