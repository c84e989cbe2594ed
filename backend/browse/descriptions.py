"""What `type` and the workstation say about a symbol, and the one text that both show."""

from collections.abc import Iterator, Sequence

from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.lookup import Check, Name, Rank, declarations_named, file_at
from pando.backend.languages.capabilities.describe import Describing, Description, Member
from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.languages.interface import Language
from pando.backend.model import limits
from pando.backend.model.ids import parse_id
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, counted, printable
from pando.backend.workspace.index.symbols import require_symbol, symbol_declared_by
from pando.backend.workspace.view import View

_MEMBER_SIGNATURES = 3
_MEMBER_CHARACTERS = 300
_HINT = "Name a symbol as NAME, Class.member, FILE#NAME or MODULE#NAME, or by its ID."


def describe_name(view: View, text: str, check: Check) -> Json:
    for found in _attempts(view, text, check):
        if found:
            return _result(view, found)
        check()
    raise Refusal("not-found", f"Neither the project nor its dependencies declare {clip(text, 200)!r}.", _HINT)


def describe_node(view: View, node: Node) -> Json:
    """What a name stands for; for any other node, the declaration that it is or is part of."""
    language = view.language(node.source)
    around = (each for each in (node, *node.ancestors()) if language.declaration_at(each))
    statement = next((each for each in (node, *node.ancestors()) if each.owner.row == 0), node)
    # The keywords before a variable are not part of its declaration.
    first = outline_of(view, node.source).first_within(statement) if node.row else None
    for each in (node, *([first.node] if first and node.row < first.node.row else ()), *around):
        if found := _at(view, [each]):
            return _result(view, found)
    raise Refusal("not-found", "There is no symbol here.", "Put the cursor on a name.")


def _attempts(view: View, text: str, check: Check) -> Iterator[list[Description]]:
    """The readings of a name, likeliest first."""
    name, file = Name.read(view, text), file_at(view, text)
    home = file_at(view, name.home) if name.home else None
    describers = list(filter(None, map(_describer, view.workspace.languages.used_in(view.manifest))))
    if text.isascii() and text.isdigit():
        yield _at(view, [require_symbol(view, parse_id(text), "ID").declarations[0].node])
    elif file and file.language:
        yield _at(view, [view.source(file).root])
    elif name.home and not (home and home.language):
        yield [found for each in describers if (found := each.in_module(view, name.home, name.words))]
    else:
        head, members = name.words[0], name.words[1:]
        whole = declarations_named(view, name, check)
        yield _at(view, whole[Rank.TOP_LEVEL])
        heads = declarations_named(view, Name(name.home, (head,)), check) if members else whole
        yield from (_at(view, heads[rank], members) for rank in (Rank.TOP_LEVEL, Rank.IMPORTED))
        if home:
            yield _at(view, [view.source(home).root], name.words)
        else:
            yield [found for each in describers for found in each.outside(view, head, members)]
        yield from (_at(view, whole[rank]) for rank in (Rank.MEMBER, Rank.LOCAL))
        yield [found for each in describers if not home and (found := each.in_module(view, text, ()))]


def _describer(language: Language) -> Describing | None:
    try:
        return language.capability(Describing)
    except Refusal:
        return None


def _at(view: View, nodes: Sequence[Node], members: Sequence[str] = ()) -> list[Description]:
    by_language: dict[Language, list[Node]] = {}
    for node in nodes:
        by_language.setdefault(view.language(node.source), []).append(node)
    found = []
    for language, own in by_language.items():
        if describer := _describer(language):
            found += describer.at(view, own, members)
        elif not members:
            found += filter(None, (_outlined(view, node) for node in own[: limits.MAX_DESCRIPTIONS + 1]))
    return found


def _outlined(view: View, node: Node) -> Description | None:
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
        "members": [_member_to_wire(each) for each in description.members],
        "memberCount": description.member_count,
    }


def _member_to_wire(member: Member) -> Json:
    """Each signature, and the first paragraph of the documentation, on one line."""
    summary, *signatures = (
        " ".join(each.split()) for each in (member.documentation.partition("\n\n")[0], *member.signatures)
    )
    return {
        "name": _text(member.name, 256),
        "signatures": _some(signatures, _MEMBER_SIGNATURES, _MEMBER_CHARACTERS),
        "documentation": _text(summary, _MEMBER_CHARACTERS),
    }


def _text(text: str, length: int) -> str:
    return clip(printable(text), length)


def _some(signatures: Sequence[str], count: int, length: int) -> list[str]:
    more = [f"… and {counted(len(signatures) - count, 'more signature')}"] if len(signatures) > count else []
    return [*(_text(each, length) for each in signatures[:count]), *more]


def _lines(symbol: Json) -> Iterator[tuple[str, str]]:
    """Each with the meaning that gives it its colour in the workstation."""
    yield from ((each, "strong") for each in symbol["signatures"])
    place = symbol["path"].replace("\n", "\\n") + (f":{symbol['line']}" if "line" in symbol else "")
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
