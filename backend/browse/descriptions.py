"""What `type` and the workstation say about a symbol, and the one text that both show."""

from collections.abc import Iterator, Sequence

from pando.backend.browse.lookup import IMPORTED, TOP_LEVEL, Check, Name, declarations_named, file_at, symbols_of
from pando.backend.browse.panes.outlines import outline_of
from pando.backend.languages.capabilities.describing import Describing, Description, Member
from pando.backend.languages.capabilities.outlining import Outlining
from pando.backend.languages.interface import Language
from pando.backend.model import limits
from pando.backend.model.facts import Declaration
from pando.backend.model.ids import parse_id
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, counted, printable
from pando.backend.program.symbols import require_symbol, symbol_declared_by
from pando.backend.program.view import View

_MEMBER_SIGNATURES = 3
_MEMBER_CHARACTERS = 300
_HINT = "Name a symbol as NAME, Class.member, FILE#NAME or MODULE#NAME, or by its ID."


def describe_name(view: View, text: str, check: Check) -> Json:
    found = dict[tuple[object, ...], Description]()
    for each in _named(view, text, check):
        found.setdefault((each.declaration,) if each.declaration else (each.path, each.signatures), each)
        if len(found) > limits.MAX_DESCRIPTIONS:
            break
    if not found:
        raise Refusal("not-found", f"Neither the project nor its dependencies declare {clip(text, 200)!r}.", _HINT)
    return _result(view, list(found.values()))


def describe_node(view: View, node: Node) -> Json:
    """What a name stands for; for any other node, the declaration that it is or is part of."""
    language = view.language(node.source)
    around = (each for each in (node, *node.ancestors()) if language.declaration_at(each))
    within = outline_of(view, node.source).first_within(node) if node.row and node.size > 1 else None
    is_statement = within and not language.declaration_at(node)
    for each in (node, *([within.node] if within and is_statement else ()), *around):
        if description := _at(view, each, ()):
            return _result(view, [description])
    raise Refusal("not-found", "There is no symbol here.", "Put the cursor on a name.")


def _named(view: View, text: str, check: Check) -> Iterator[Description]:
    """The first of these that finds any: the project's own names, imports, globals and dependencies, then the rest."""
    if text.isascii() and text.isdigit():
        yield from filter(None, [_at(view, require_symbol(view, parse_id(text), "ID").declarations[0].node, ())])
        return
    if (entry := file_at(view, text)) and entry.language:
        yield from filter(None, [_at(view, view.source(entry).root, ())])
        return
    name = Name.read(view, text)
    home = file_at(view, name.home) if name.home else None
    describers = [
        each for language in view.workspace.languages.used_in(view.manifest) if (each := _describer(language))
    ]
    if name.home and not (home and home.language):
        yield from filter(None, (each.in_module(view, name.home, name.words) for each in describers))
        return
    rank, whole = declarations_named(view, name, check)
    head_rank, heads = declarations_named(view, Name(name.home, name.words[:1]), check)
    attempts = (
        _declared(view, whole if rank == TOP_LEVEL else [], (), check),
        _declared(view, heads if head_rank <= IMPORTED else [], name.words[1:], check),
        filter(None, (_at(view, view.source(each).root, name.words) for each in [home] if each)),
        (found for each in describers if not home for found in each.outside(view, name.words[0], name.words[1:])),
        _declared(view, whole, (), check),
        filter(None, (each.in_module(view, text, ()) for each in describers if not home)),
    )
    for attempt in attempts:
        if first := next(attempt, None):
            yield first
            yield from attempt
            return


def _declared(
    view: View, declarations: Sequence[Declaration], members: Sequence[str], check: Check
) -> Iterator[Description]:
    for symbol in symbols_of(view, declarations, check):
        check()
        if description := _at(view, symbol.declarations[0].node, members):
            yield description


def _describer(language: Language) -> Describing | None:
    try:
        return language.capability(Describing)
    except Refusal:
        return None


def _at(view: View, node: Node, members: Sequence[str]) -> Description | None:
    if describer := _describer(view.language(node.source)):
        return describer.at(view, node, members)
    return None if members else outlined(view, node)


def outlined(view: View, node: Node) -> Description | None:
    """What the syntax alone says of a declaration, for a language that cannot ask a compiler."""
    language = view.language(node.source)
    if (declaration := language.declaration_at(node)) is None:
        return None
    signature = language.capability(Outlining).signature
    parts = outline_of(view, node.source).members.get(node.row, [])
    members = tuple(Member(each.name, (signature(each.node),)) for each in parts[: limits.MAX_DESCRIBED_MEMBERS])
    heading = signature(node) if node.row else declaration.name
    return Description(declaration.name, (heading,), "", members, len(parts), node.source.path, node)


def _result(view: View, found: Sequence[Description]) -> Json:
    symbols = [_to_wire(view, each) for each in found[: limits.MAX_DESCRIPTIONS]]
    lines = [line for symbol in symbols for line in (("", ""), ("---", "muted"), ("", ""), *_lines(symbol))][3:]
    if is_cut := len(symbols) < len(found):
        lines += [("", ""), ("More symbols have this name. Choose one with FILE#NAME or Class.member.", "warning")]
    return {
        "snapshotId": str(view.snapshot_id),
        "symbols": symbols,
        "truncated": is_cut,
        "lines": [[part, meaning] for text, meaning in lines for part in text.splitlines() or [""]],
    }


def _to_wire(view: View, description: Description) -> Json:
    wire: Json = {"name": _text(description.name, 256), "path": printable(description.path)}
    if node := description.declaration:
        wire |= {
            "path": printable(node.source.path),
            "line": (view.language(node.source).declaration_at(node) or node).line,
        }
        if symbol := symbol_declared_by(view, node):
            wire["symbolId"] = str(symbol.id)
    return wire | {
        "signatures": _some(description.signatures, limits.MAX_DESCRIBED_SIGNATURES, limits.MAX_SIGNATURE_CHARACTERS),
        "documentation": _text(description.documentation, limits.MAX_DOCUMENTATION_CHARACTERS),
        "members": [
            {
                "name": _text(each.name, 256),
                "signatures": _some(each.signatures, _MEMBER_SIGNATURES, _MEMBER_CHARACTERS),
                "documentation": _text(" ".join(each.documentation.partition("\n\n")[0].split()), _MEMBER_CHARACTERS),
            }
            for each in description.members
        ],
        "memberCount": description.member_count,
    }


def _text(text: str, length: int) -> str:
    return clip(printable(text), length)


def _some(signatures: Sequence[str], count: int, length: int) -> list[str]:
    more = [f"… and {counted(len(signatures) - count, 'more signature')}"] if len(signatures) > count else []
    return [*(_text(each, length) for each in signatures[:count]), *more]


def _lines(symbol: Json) -> Iterator[tuple[str, str]]:
    """Each with the meaning that gives it its colour in the workstation."""
    yield from ((each, "strong") for each in symbol["signatures"])
    place = symbol["path"] + (f":{symbol['line']}" if "line" in symbol else "")
    yield place + (f", symbol {symbol['symbolId']}" if "symbolId" in symbol else ""), "muted"
    if symbol["documentation"]:
        yield from (("", ""), (symbol["documentation"], ""))
    if symbol["members"]:
        yield from (("", ""), ("Members:", "strong"))
    for member in symbol["members"]:
        yield from ((f"  {each}", "") for each in member["signatures"])
        if member["documentation"]:
            yield f"      {member['documentation']}", "muted"
    if more := symbol["memberCount"] - len(symbol["members"]):
        yield f"  … and {counted(more, 'more member')}. Ask for one as NAME.member.", "warning"
