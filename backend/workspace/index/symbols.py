"""Finding symbols, and the documents that mention them, without waiting for the whole index."""

from collections.abc import Callable, Iterable

from pando.backend.languages.registry import LISTINGS
from pando.backend.model.facts import RELATIONSHIP_CODE, Declaration, Symbol
from pando.backend.model.ids import SymbolId, first_declaration_of, is_symbol_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View

HOLDERS = ("function", "method", "accessor", "constructor", "class", "interface", "type", "enum", "namespace", "alias")
SCOPES = ("namespace", "class")


def symbol_declared_by(view: View, node: Node) -> Symbol | None:
    """A file's root declares its module."""
    if node.row == 0:
        return _symbol(view, view.manifest.symbol_id([node.id]), [node])
    facts = view.facts(view.entry_of(node.source))
    symbol_id = facts.declared.get(node.id)
    if symbol_id is None:
        return None
    about = (facts.targets == symbol_id).nonzero()[0]
    here = map(node.source.node, facts.sources[about[facts.kinds[about] == RELATIONSHIP_CODE["declaration"]]].tolist())
    elsewhere = map(view.find_node, facts.declared_elsewhere(symbol_id))
    return _symbol(view, symbol_id, [*here, *elsewhere])


def _symbol(view: View, symbol_id: SymbolId, nodes: Iterable[Node | None]) -> Symbol | None:
    found: list[Declaration] = [
        declaration for node in nodes if node and (declaration := view.language(node.source).declaration_at(node))
    ]
    found.sort(key=lambda declaration: (declaration.node.source.path, declaration.node.row))
    return Symbol(symbol_id, tuple(found)) if found else None


def find_symbol(view: View, symbol_id: int) -> Symbol | None:
    if not is_symbol_id(symbol_id):
        return None
    heirs = [node_id for node_id, carried in view.manifest.carried.items() if carried == symbol_id]
    for node in map(view.find_node, [first_declaration_of(symbol_id), *heirs]):
        if node and (symbol := symbol_declared_by(view, node)) and symbol.id == symbol_id:
            return symbol
    return None


def require_symbol(view: View, symbol_id: int, field_name: str = "symbolId") -> Symbol:
    """The symbol, or a refusal that says what the number is instead."""
    if symbol := find_symbol(view, symbol_id):
        return symbol
    what, hint = (
        f"is no symbol of snapshot {view.snapshot_id}",
        'Get symbol IDs from browse-code with select "symbols".',
    )
    details = {}
    if node := view.find_node(symbol_id):
        what = "is a node's ID, not a symbol's"
        if declared := symbol_declared_by(view, node):
            hint = f"That node declares {declared.name}, whose symbolId is {declared.id}."
    elif removed_in := view.removal_of(first_declaration_of(symbol_id)):
        what, details = f"was removed in snapshot {removed_in}", {"removedInSnapshotId": str(removed_in)}
    raise Refusal("not-found", f"{field_name} {symbol_id} {what}.", hint, details=details)


def enclosing_declaration(view: View, node: Node) -> Node:
    """The declaration that a piece of code is part of, passing over locals; at the top level, the file's root."""
    language, outermost = view.language(node.source), node.source.root
    declared = view.facts(view.entry_of(node.source)).declared
    for each in (node, *node.ancestors()):
        declaration = language.declaration_at(each) if each.id in declared else None
        if declaration and declaration.kind in HOLDERS:
            # A namespace's variables and a class's fields are not locals.
            return outermost if declaration.kind in SCOPES and outermost.row else each
        if declaration and (declaration.kind == "variable" or each.role == "member"):
            outermost = each
    return outermost


def documents_declaring(
    view: View, name: str, among: Callable[[Entry], bool] = lambda _: True, *, with_aliases: bool = True
) -> list[Entry]:
    """The documents that may declare this name, in path order. Those that have no tree yet are judged by their text."""
    spelled = name.encode(errors="replace")
    unstored = [entry for entry in view.manifest.managed if entry.version_id in view.unstored] if view.unstored else []
    unparsed = [
        entry
        for entry in filter(among, view.unparsed())
        if spelled in (content := view.content(entry)) or b"\\u" in content
    ]
    listed = map(view.manifest.entries.get, view.workspace.store.documents.declaring(name, with_aliases=with_aliases))
    found = {
        entry.path: entry for entry in (*listed, *unstored, *unparsed) if entry and entry.language and among(entry)
    }
    return [found[path] for path in sorted(found)]


def documents_mentioning(view: View, symbol: Symbol, check: Callable[[], None] = lambda: None) -> list[Entry]:
    """The documents whose facts may name this symbol, in path order. `check` may raise, to end a long wait."""
    family = LISTINGS[symbol.source.language].family
    waiting = {entry for entry in view.unindexed() if entry.language and LISTINGS[entry.language].family == family}
    listed = (view.manifest.entries.get(each) for each in view.workspace.store.facts.mentioning(symbol.id))
    found = {entry for entry in listed if entry and entry.language and entry not in waiting}
    found |= {view.entry_of(declaration.node.source) for declaration in symbol.declarations}
    if waiting:
        waiting = view.language(symbol.source).able_to_see(view, symbol, waiting)
    if waiting and symbol.declarations[0].name_node:
        waiting = _spelling_any_name(view, symbol, found, waiting, check)
    return sorted(found | waiting, key=lambda entry: entry.path)


def _spelling_any_name(
    view: View, symbol: Symbol, known: set[Entry], waiting: set[Entry], check: Callable[[], None]
) -> set[Entry]:
    """Those of the `waiting` documents that spell the symbol's name or that of an alias; all, if it can go unnamed.

    Only a document that may give it another name needs its facts for this.
    """
    names, read, unread, spelling = {symbol.name}, set[Entry](), known, set[Entry]()
    while unread:
        for entry in unread:
            check()
            facts, source = view.facts(entry), view.source(entry)
            language, about = view.language(source), facts.about(symbol.id)
            if (about & facts.of_kind(["export"])).any() and language.may_hide_names(source):
                return waiting
            aliases = map(source.node, facts.sources[about & facts.of_kind(["alias"])].tolist())
            names |= {name for node in aliases if node and (name := language.name_of(node))}
        read |= unread
        spellings = [b"\\u", *(name.encode(errors="replace") for name in names)]
        spellings += [each for name in names for each in view.language(symbol.source).other_spellings(name)]
        spelling = {entry for entry in waiting if any(each in view.content(entry) for each in spellings)}
        unread = set()
        for batch in in_batches(list(spelling - read)):
            check()
            sources = view.sources(batch)
            unread |= {view.entry_of(source) for source in sources if view.language(source).may_respell(source, names)}
    return spelling
