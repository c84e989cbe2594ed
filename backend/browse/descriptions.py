"""What `type` and the workstation say about a symbol, and the one text that both show."""

from collections.abc import Iterator, Sequence

from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.lookup import Check, Name, Rank, declarations_named, file_at
from pando.backend.browse.scopes import SCOPE_PREFIX, scope_named, scope_pages
from pando.backend.languages.capabilities.describe import Describing, Description, Member
from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.languages.interface import Language
from pando.backend.model import limits
from pando.backend.model.ids import parse_id
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.graph import DescribedMember, DescribedSymbol, TypeDescription
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, counted, printable
from pando.backend.workspace.index.symbols import require_symbol, symbol_declared_by
from pando.backend.workspace.view import View

_MEMBER_SIGNATURES = 3
_MEMBER_CHARACTERS = 300
_HINT = "Name a symbol as NAME, Class.member, FILE#NAME or MODULE#NAME, or by its ID. `type scope:` lists the scopes."


def describe_name(view: View, text: str, check: Check) -> TypeDescription:
    if text.startswith(SCOPE_PREFIX):
        return _result(view, [scope_named(text.removeprefix(SCOPE_PREFIX))])
    for found in _attempts(view, text, check):
        if found:
            return _result(view, found)
        check()
    if text in scope_pages():
        return _result(view, [scope_named(text)])
    raise Refusal("not-found", f"Neither the project nor its dependencies declare {clip(text, 200)!r}.", _HINT)


def describe_node(view: View, node: Node) -> TypeDescription:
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
    languages = view.workspace.languages.used_in(view.manifest)
    describers = [language.capability(Describing) for language in languages if language.offers(Describing)]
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


def _at(view: View, nodes: Sequence[Node], members: Sequence[str] = ()) -> list[Description]:
    by_language: dict[Language, list[Node]] = {}
    for node in nodes:
        by_language.setdefault(view.language(node.source), []).append(node)
    found = []
    for language, own in by_language.items():
        if language.offers(Describing):
            found += language.capability(Describing).at(view, own, members)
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


def _result(view: View, found: Sequence[Description]) -> TypeDescription:
    symbols = [_described(view, description) for description in found[: limits.MAX_DESCRIPTIONS]]
    lines = [line for symbol in symbols for line in (("", ""), ("---", "muted"), ("", ""), *_lines(symbol))][3:]
    if is_cut := len(symbols) < len(found):
        lines += [("", ""), ("More symbols have this name. Choose one with FILE#NAME or Class.member.", "warning")]
    split = [[part, meaning] for text, meaning in lines for part in text.splitlines() or [""]]
    return TypeDescription(str(view.snapshot_id), symbols, is_cut, split)


def _described(view: View, description: Description) -> DescribedSymbol:
    described = DescribedSymbol(
        name=_text(description.name, 256),
        path=printable(description.path),
        signatures=_some(description.signatures, limits.MAX_DESCRIBED_SIGNATURES, limits.MAX_SIGNATURE_CHARACTERS),
        documentation=_text(description.documentation, limits.MAX_DOCUMENTATION_CHARACTERS),
        members=[_described_member(member) for member in description.members],
        member_count=description.member_count,
    )
    if node := description.declaration:
        described.path = printable(node.source.path)
        described.line = (view.language(node.source).declaration_at(node) or node).line
        if symbol := symbol_declared_by(view, node):
            described.symbol_id = str(symbol.id)
    return described


def _described_member(member: Member) -> DescribedMember:
    """Each signature, and the first paragraph of the documentation, on one line."""
    summary, *signatures = (
        " ".join(each.split()) for each in (member.documentation.partition("\n\n")[0], *member.signatures)
    )
    shown = _some(signatures, _MEMBER_SIGNATURES, _MEMBER_CHARACTERS)
    return DescribedMember(_text(member.name, 256), shown, _text(summary, _MEMBER_CHARACTERS))


def _text(text: str, length: int) -> str:
    return clip(printable(text), length)


def _some(signatures: Sequence[str], count: int, length: int) -> list[str]:
    more = [f"… and {counted(len(signatures) - count, 'more signature')}"] if len(signatures) > count else []
    return [*(_text(each, length) for each in signatures[:count]), *more]


def _lines(symbol: DescribedSymbol) -> Iterator[tuple[str, str]]:
    """Each with the meaning that gives it its colour in the workstation."""
    yield from ((each, "strong") for each in symbol.signatures)
    place = symbol.path.replace("\n", "\\n") + (f":{symbol.line}" if symbol.line else "")
    yield place + (f", symbol {symbol.symbol_id}" if symbol.symbol_id else ""), "muted"
    if symbol.documentation:
        yield from (("", ""), (symbol.documentation, ""))
    if symbol.members:
        yield from (("", ""), ("Members:", "strong"))
    for member in symbol.members:
        yield from ((f"  {each}", "") for each in member.signatures)
        if member.documentation:
            yield f"      {member.documentation}", "muted"
    if more := symbol.member_count - len(symbol.members):
        yield f"  … and {counted(more, 'more member')}. Ask for one as NAME.member.", "warning"
