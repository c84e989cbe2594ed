"""Giving the travelling code what it uses, and relieving its old file of what only it used."""

from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.effects.call_syntax import is_written
from pando.backend.languages.typescript.modules.graph import Origin
from pando.backend.languages.typescript.modules.mentions import Mention, escaped
from pando.backend.languages.typescript.modules.specifiers import Manner, is_same, spell
from pando.backend.languages.typescript.modules.top_level import (
    NAMESPACE,
    Alias,
    is_reference,
    is_type_only,
    member_read,
    statement_of,
    units_of,
)
from pando.backend.languages.typescript.move_symbol.links import Link
from pando.backend.languages.typescript.move_symbol.move import Move
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.paths import is_dotted, reached, way, written_like
from pando.backend.model.refusal import EditWarning
from pando.backend.model.splices import Splice, insertion, respell
from pando.backend.model.syntax import Node


def supply_needs(move: Move) -> list[str]:
    """Returns the names that the old file newly exports."""
    old, graph = move.old, move.graph
    spelled = {spelling(each) for unit in move.units for each in unit.descendants("Identifier") if is_reference(each)}
    implied = move.documented(travelling=True).union(*map(graph.jsx_names, move.units))
    uses = move.uses(old, spelled - {move.name})
    staying = [unit for statement in old.statements for unit in units_of(statement) if unit not in move.units]
    still_implied = move.documented(travelling=False).union(*map(graph.jsx_names, staying))
    exported: list[str] = []
    order = {name: index for index, name in enumerate((*old.imports, *old.declared))}
    for name in sorted({*uses, *implied} - {move.name}, key=lambda name: (order.get(name, -1), name)):
        tokens = [token for token in uses[name] if move.travels(move.home, token.start)]
        if not tokens and not (name in implied and old.binds(name)):
            continue
        if name in old.declared:
            exported += _supply_declaration(move, name, tokens, is_implied=name in implied)
        elif alias := old.imports.get(name):
            _supply_import(move, alias, tokens)
            others = move.uses(old, [name])[name] if not tokens else uses[name]
            if name not in still_implied and all(move.travels(move.home, token.start) for token in others):
                move.edit(move.home).dropped.add(alias.node)
        elif move.new.binds(name):
            raise move.clash(tokens[0], f"`{name}` is a global here, and something else in the target")
    for mention in graph.mentions_in(move.home):
        if move.travels(move.home, mention.start) and (text := _carried_specifier(move, mention)) != mention.text:
            move.inner.append(Splice(mention.start, mention.end, (escaped(text, mention.quote),)))
            if mention.token:
                move.edit(move.home).removed.add(mention.token.id)
    return exported


def wants_type_import(move: Move, importer: DocumentId, origin: Origin, tokens: list[Node]) -> bool:
    """`import type` is written where it is needed, or where it is the habit."""
    graph = move.graph
    top = graph.top(tokens[0].source.document_id) if tokens else None
    is_decorated = top is not None and bool(top.source.root.descendants("Decorator"))
    only_in_types = top is not None and not is_decorated and all(top.in_types[token.row] for token in tokens)
    if is_javascript(graph.top(importer).source) or not (graph.is_type(origin) or only_in_types):
        return False
    aliases = [alias for each in (importer, move.home) for alias in graph.top(each).imports.values()]
    is_habit = any(is_type_only(alias.statement) or alias.is_inline_type for alias in aliases)
    return is_habit or graph.keeps_imports(importer) or (is_decorated and graph.is_type(origin))


def rename_uses(move: Move, tokens: list[Node], name: str) -> None:
    """Make uses of an alias spell the name of the declaration that it stood for."""
    for token in tokens:
        if spelling(token) == name:
            continue
        move.require_unshadowed(name, token)
        document_id, owner = token.source.document_id, token.owner
        if owner.kind == "ShorthandPropertyAssignment":
            splices = move.edit(document_id).replace(owner, token.code + b": " + name.encode())
        elif owner.kind == "ExportSpecifier" and not owner.child("propertyName"):
            splices = move.edit(document_id).replace(
                owner, owner.code[: -len(token.code)] + f"{name} as {token.text}".encode()
            )
        else:
            splices = [respell(token, name.encode())]
        move.splice(document_id, splices)


def forbid_assignments(move: Move, tokens: list[Node]) -> None:
    move.obstacles += [
        EditWarning("shared-variable", token.place(f"`{token.text}` would be an import here, which cannot be assigned"))
        for token in tokens
        if is_written(token)
    ]


def _is_supplied(move: Move, name: str, origin: Origin, *, as_type: bool) -> bool:
    """Whether the target has this name for the same thing already. Another meaning is refused."""
    if not move.new.binds(name):
        return False
    alias = move.new.imports.get(name)
    if move.graph.origin(move.target, name) != origin:
        node = alias.node if alias else move.new.declared[name][0]
        raise move.clash(node, f"`{move.name}` uses another `{name}` than this one")
    if alias and alias.is_type and not as_type:
        move.edit(move.target).dropped.add(alias.node)
        return False
    return True


def _supply_declaration(move: Move, name: str, tokens: list[Node], *, is_implied: bool) -> list[str]:
    origin, home = (move.home, name), move.edit(move.home)
    forbid_assignments(move, tokens)
    only_in_types = not is_implied and all(move.old.in_types[token.row] for token in tokens)
    if _is_supplied(move, name, origin, as_type=only_in_types):
        return []
    offered = [each.name for each in move.old.exports.values() if each.local == name]
    taken = name if name in offered or not offered else offered[0]
    is_type = wants_type_import(move, move.target, origin, tokens)
    link = Link("import", move.require_specifier(move.target, move.home), taken, name, is_type)
    move.edit(move.target).links.append(link)
    if offered:
        return []
    units = move.old.declared[name]
    if all(len(units_of(statement_of(unit))) == 1 for unit in units) and units[0].descendants("BindingElement") == []:
        home.splices += [export_modifier(statement_of(unit)) for unit in units]
    else:
        home.links.append(Link("export", None, name, name, after=statement_of(units[-1])))
    return [name]


def export_modifier(statement: Node) -> Splice:
    """It goes after the decorators, where every version of the language takes it."""
    modifiers = statement.child("modifiers")
    parts = [*(modifiers.values if modifiers else ()), *(each for each in statement.children if each != modifiers)]
    return insertion(next(each.start for each in parts if each.kind != "Decorator"), b"export ")


def _supply_import(move: Move, alias: Alias, tokens: list[Node]) -> None:
    graph = move.graph
    origin = graph.origin_of(alias)
    if origin == (move.target, NAMESPACE):
        for token in tokens:
            _unqualify(move, token)
    elif origin[0] == move.target and origin[1] != "default":
        rename_uses(move, tokens, origin[1])
    elif not _is_supplied(move, alias.local, origin, as_type=alias.is_type or _only_in_types(move, tokens)):
        mention = next(each for each in graph.mentions_in(move.home) if each.token == alias.specifier)
        link = Link("import", _carried_specifier(move, mention), alias.name, alias.local, alias.is_type, alias)
        move.edit(move.target).links.append(link)


def _only_in_types(move: Move, tokens: list[Node]) -> bool:
    return bool(tokens) and all(move.old.in_types[token.row] for token in tokens)


def _unqualify(move: Move, token: Node) -> None:
    """`b.name` becomes `name` within b itself."""
    read = member_read(token)
    offered = move.new.exports.get(read[1]) if read else None
    if read is None or offered is None or offered.local == "default":
        raise move.refusal("not-movable", [token.place(f"The target would have to import itself as `{token.text}`")])
    move.require_unshadowed(offered.local, token)
    move.inner += move.edit(move.home).replace(read[0], offered.local.encode())


def _carried_specifier(move: Move, mention: Mention) -> str:
    """What leads from the target to where a specifier or path of the old file leads."""
    graph = move.graph
    entry, target = graph.entry(move.target), graph.targets.get(mention)
    if target and target.entry:
        is_plain = mention.kind == "import" and target.entry.language and "?" not in mention.text
        like = None if is_dotted(mention.text) and _has_habit(move) else mention
        text = move.specifier_for(move.target, target, like) if is_plain else None
        text = text or spell(
            graph.resolver, entry, mention.kind, target, Manner.of(mention.text, target, may_cross=False)
        )
    elif is_dotted(mention.text) or (not mention.is_module and mention.kind != "prefix" and ":" not in mention.text):
        head, slash, tail = mention.text.rpartition("/") if mention.kind == "prefix" else (mention.text, "", "")
        text = written_like(head, way(entry.folder, reached(mention.entry.folder, head))) + slash + tail
    else:
        is_reached = not target or is_same(target, graph.resolver.resolve([(entry, mention.kind, mention.text)])[0])
        text = mention.text if is_reached else None
    if text is None:
        place = mention.place(f"No specifier leads from the target to what `{mention.text}` means here")
        raise move.refusal("unresolvable-specifier", [place])
    return text


def _has_habit(move: Move) -> bool:
    mentions = move.graph.mentions_in(move.target).items()
    return any(mention.kind == "import" and to and to.entry and to.entry.language for mention, to in mentions)
