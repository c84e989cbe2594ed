"""Finding the symbol or the node that a file means by a name, a line, or both.

    1  import { getUser } from "./user";      name `getUser`, or with line 3   -> the function in user.ts
    2  export function run(id: number) {      line 2                           -> `run`, which holds `id`
    3    const user = getUser(id);            name `run.user`, or just `user`  -> the local
    4  }                                      line 3                           -> ambiguous: `user`, `getUser`, `id`

An import stands for what it imports, unless it gives that another name.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from pando.backend.browse.file_outline import outline_of
from pando.backend.model.facts import MEMBER_KINDS, Declaration, Symbol
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.syntax import Node, Source
from pando.backend.model.text import clip, counted, printable
from pando.backend.workspace.declaration_extent import full_name
from pando.backend.workspace.index.symbols import find_symbol, symbol_declared_by
from pando.backend.workspace.view import View

_NOT_USES = ("declaration", "overrides", "implements-member", "module-target")


class _Fit(IntEnum):
    """How a name fits the full name `Cart.add.item`: as all of it, as `add.item`, or as `Cart.item`."""

    WHOLE = 0
    END = 1
    LOOSE = 2


def locate_symbol(view: View, source: Source, name: str | None, line: int | None, *, past_aliases: bool) -> Symbol:
    """`past_aliases` also follows an import that gives another name."""
    symbols = [_imported(view, each, past_aliases) for each in _symbols_meant(view, source, name, line)]
    symbols = list({each.id: each for each in symbols}.values())
    if len(symbols) == 1:
        return symbols[0]
    if not symbols:
        raise _not_found(view, source, name, line)
    message = f"{_described(source, name, line)} fits {len(symbols)} symbols."
    hint = "Give `name` as one of `places` spells it, add `line`, or send the symbol's ID."
    raise Refusal("ambiguous", message, hint, places=[_place(view, each) for each in symbols])


def locate_node(view: View, source: Source, name: str | None, line: int | None) -> Node:
    """A name's declaration in this file; the outermost statement, member or the like that begins a line; the root."""
    if name is None:
        nodes = [source.root] if line is None else _values_beginning(source, line)
    else:
        nodes = [each.node for each in _best_fitting(view, _declarations(view, source, line), name)]
        if not nodes:
            symbols = _symbols_meant(view, source, name, line)
            nodes = [each.node for symbol in symbols for each in symbol.declarations]
    if not nodes:
        raise _not_found(view, source, name, line)
    if len(nodes) > 1:
        places = [each.place(f"`{each.preview}`: nodeId {each.id}") for each in nodes]
        message = f"{_described(source, name, line)} fits {len(nodes)} nodes."
        raise Refusal("ambiguous", message, "Give both `name` and `line`, or a nodeId of `places`.", places=places)
    if nodes[0].source.document_id != source.document_id:
        place = nodes[0].place(f"`{nodes[0].preview}`")
        hint = "Name that file. For the code on a line of this one, give `line` alone."
        raise Refusal("not-found", f"{_described(source, name, line)} is declared at {place}.", hint, places=[place])
    return nodes[0]


def _symbols_meant(view: View, source: Source, name: str | None, line: int | None) -> list[Symbol]:
    declarations = _declarations(view, source, line)
    if name is None:
        declarations = [each for each in declarations if not _is_within_another(each, declarations)]
        outline = outline_of(view, source)
        if named := [each for each in declarations if each in outline.around(each.node)[-1:]]:
            return _declared(view, named)
    else:
        declarations = _best_fitting(view, declarations, name)
        if declarations and line is None:
            return _declared(view, declarations)
    uses = _uses(view, source, name, line)
    # The key of a typed literal declares a property, but means the type's.
    used_tokens = {token for token, _ in uses}
    declarations = [each for each in declarations if each.kind != "property" or each.name_node not in used_tokens]
    return list({each.id: each for each in (*_declared(view, declarations), *(used for _, used in uses))}.values())


def _declarations(view: View, source: Source, line: int | None) -> list[Declaration]:
    return [each for each in view.language(source).declarations(source) if each.node.row and line in (None, each.line)]


def _is_within_another(declaration: Declaration, others: Sequence[Declaration]) -> bool:
    return any(each.node != declaration.node and each.node.contains(declaration.node) for each in others)


def _declared(view: View, declarations: Iterable[Declaration]) -> list[Symbol]:
    symbols = filter(None, (symbol_declared_by(view, each.node) for each in declarations))
    return list({each.id: each for each in symbols}.values())


def _best_fitting(view: View, declarations: Iterable[Declaration], name: str) -> list[Declaration]:
    fits = [(fit, each) for each in declarations if (fit := _fit(view, each, name)) is not None]
    best = min((fit for fit, _ in fits), default=None)
    return [each for fit, each in fits if fit == best]


def _fit(view: View, declaration: Declaration, name: str) -> _Fit | None:
    if not f".{name}".endswith(f".{declaration.name}"):
        return None
    full = full_name(view.language(declaration.node.source), declaration)
    # A member or parameter of something nameless has a bare full name, but is not at the top.
    if full == name and (name != declaration.name or declaration.kind not in (*MEMBER_KINDS, "parameter")):
        return _Fit.WHOLE
    if f".{full}".endswith(f".{name}"):
        return _Fit.END
    remaining = iter(full.split("."))
    return _Fit.LOOSE if all(word in remaining for word in name.split(".")) else None


def _uses(view: View, source: Source, name: str | None, line: int | None) -> list[tuple[Node, Symbol]]:
    """Each name token, with the symbol that is spelled like it."""
    facts, language = view.facts(view.entry_of(source)), view.language(source)
    chosen = (facts.comment_lines == 0) & ~facts.of_kind(_NOT_USES)
    columns = (column[chosen].tolist() for column in (facts.sources, facts.targets, facts.vias))
    uses = []
    for node_id, target, via in zip(*columns, strict=True):
        token = source.node(node_id)
        if token is None or token.size > 1 or line not in (None, token.line):
            continue
        spelled = language.name_of(token)
        if name is not None and spelled != name.rpartition(".")[2]:
            continue
        symbols = filter(None, (find_symbol(view, each) for each in (target, via)))
        symbol = next((each for each in symbols if each.name == spelled), None)
        if symbol and (name is None or _best_fitting(view, symbol.declarations, name)):
            uses.append((token, symbol))
    return uses


def _imported(view: View, symbol: Symbol, past_aliases: bool) -> Symbol:
    if symbol.kind != "alias":
        return symbol
    facts = view.facts(view.entry_of(symbol.source))
    targets = facts.targets[(facts.sources == symbol.declarations[0].node.id) & facts.of_kind(["alias"])]
    for target in filter(None, (find_symbol(view, each) for each in targets.tolist())):
        if target.declarations[0].node.row and (past_aliases or target.name == symbol.name):
            return target
    return symbol


def _values_beginning(source: Source, line: int) -> list[Node]:
    starts, table = source.line_starts, source.table
    if line > len(starts):
        return []
    end = starts[line] if line < len(starts) else len(source.text)
    found: list[Node] = []
    for node in source.nodes((table.starts >= starts[line - 1]) & (table.starts < end) & (table.ends > table.starts)):
        is_value = node.parent and node.parent.is_list and node.role not in ("separator", "modifier")
        if is_value and not (found and found[-1].contains(node)):
            found.append(node)
    return found


def _place(view: View, symbol: Symbol) -> Place:
    first = symbol.declarations[0]
    name = clip(printable(full_name(view.language(symbol.source), first)), 200)
    return Place(symbol.source.path, first.line, f"{symbol.kind} `{name}`: symbolId {symbol.id}")


def _described(source: Source, name: str | None, line: int | None) -> str:
    where = source.path if line is None else f"{source.path}:{line}"
    return where if name is None else f"`{clip(name, 200)}` in {where}"


def _not_found(view: View, source: Source, name: str | None, line: int | None) -> Refusal:
    word = (name or "").rpartition(".")[2]
    namesakes = _declared(view, [each for each in _declarations(view, source, None) if each.name == word])
    hint = "Give a name that the file declares or uses, such as `total` or `Cart.add`, or the line where it stands."
    if namesakes:
        hint = f"`places` has the file's {counted(len(namesakes), 'symbol')} of that name."
    message = f"{_described(source, name, line)} names nothing of this project."
    return Refusal("not-found", message, hint, places=[_place(view, each) for each in namesakes])
