"""Leading those who use the symbol to its new file."""

import re
from dataclasses import replace

from pando.backend.languages.typescript.modules.endings import spelled
from pando.backend.languages.typescript.modules.mentions import Mention
from pando.backend.languages.typescript.modules.top_level import NAMESPACE, Alias, is_type_only, member_read
from pando.backend.languages.typescript.move_symbol.imports import rename_uses
from pando.backend.languages.typescript.move_symbol.links import Link
from pando.backend.languages.typescript.move_symbol.move import Move
from pando.backend.languages.typescript.syntax.grammar import RESERVED_WORDS
from pando.backend.languages.typescript.syntax.names import may_spell, spelling
from pando.backend.model.content import ascii_compatible
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import Place
from pando.backend.model.risks import Risk
from pando.backend.model.splices import respell
from pando.backend.model.syntax import Node


def redirect_importers(move: Move) -> list[Place]:
    """Returns the uses that cannot be redirected, for which the old file must go on offering the symbol."""
    if not move.offered:
        return []
    graph = move.graph
    _drop_targets_aliases(move)
    stuck = []
    if move.home in graph.entry_points:
        stuck.append(Place(move.old.source.path, 1, "This file is an entry point of its package"))
    mentions = graph.mentions_of[move.home]
    stars = [each for each in mentions if each.token and each.token.owner in graph.top(each.entry.document_id).stars]
    for mention in mentions:
        if mention not in stars and not _redirect(move, mention):
            stuck.append(mention.place("This use of the module cannot be redirected"))
    if not stuck:
        extensions = [(star, _barrel_links(move, star)) for star in stars]
        stuck = [star.place("This barrel cannot reach the target") for star, links in extensions if links is None]
        for star, links in () if stuck else extensions:
            move.edit(star.entry.document_id).links += links or []
    return stuck


def members_taken(value: Node) -> set[str] | None:
    """The members that are read from a module object where this expression stands, or None if it escapes."""
    while value.owner.kind in ("AwaitExpression", "ParenthesizedExpression"):
        value = value.owner
    if read := member_read(value):
        return None if read[1] == "then" else {read[1]}
    pattern = value.owner.child("name") if value.field == "initializer" else None
    if pattern is None or pattern.kind != "ObjectBindingPattern":
        return set() if value.owner.kind == "ExpressionStatement" else None
    keys = [element.children[0] for element in pattern.listed("elements")]
    return set(map(spelling, keys)) if all(key.kind in ("Identifier", "StringLiteral") for key in keys) else None


def _drop_targets_aliases(move: Move) -> None:
    """The target needs no import of what it declares, whether that came directly or through a barrel."""
    graph, new, edit = move.graph, move.new, move.edit(move.target)
    for alias in new.imports.values():
        if graph.origin_of(alias) != move.origin:
            continue
        edit.dropped.add(alias.node)
        tokens = move.uses(new, [alias.local])[alias.local]
        if tokens and move.name == "default":
            raise move.refusal("not-movable", [tokens[0].place("The target uses it, and it has no name")], "Name it.")
        offer = new.exports.get(move.exported_as)
        if offer and offer.local == alias.local:
            edit.dropped.add(offer.node)
            tokens = [token for token in tokens if not offer.node.contains(token)]
        rename_uses(move, tokens, move.name)
    for alias in new.reexports.values():
        if graph.origin_of(alias) == move.origin:
            edit.dropped.add(alias.node)
            if alias.local != move.exported_as:
                edit.links.append(Link("export", None, move.name, alias.local, alias.is_type, after=alias.statement))


def _redirect(move: Move, mention: Mention) -> bool:
    token, importer = mention.token, mention.entry.document_id
    if token is None or not move.graph.session.follows(mention.entry):
        text = ascii_compatible(move.graph.program.content(mention.entry))
        takes_all = "default" in move.offered or re.search(rb"(?:import|export)\s*\*", text)
        return not takes_all and not any(may_spell(text, name) for name in move.offered)
    if mention.kind == "mock":
        move.warnings.append(Risk("mocked-module", mention.place(f"This would no longer cover `{move.name}`")))
        return True
    holder = token.owner.owner if token.owner.kind in ("LiteralType", "ExternalModuleReference") else token.owner
    if holder.kind == "ImportType":
        return _redirect_import_type(move, mention, token, holder)
    if holder.kind == "CallExpression":
        taken = members_taken(holder)
        return taken is not None and taken.isdisjoint(move.offered)
    if holder.kind == "ModuleDeclaration":
        return not any(may_spell(holder.code, name) for name in move.offered)
    # Each alias is followed even if another cannot be.
    followed = [_redirect_alias(move, mention, alias) for alias in move.graph.top(importer).aliases_in(holder)]
    return all(followed)


def _redirect_alias(move: Move, mention: Mention, alias: Alias) -> bool:
    importer, is_import = mention.entry.document_id, alias.statement.kind != "ExportDeclaration"
    if alias.name == NAMESPACE:
        return is_import and _redirect_namespace(move, mention, alias)
    if alias.name not in move.offered or importer == move.target:
        return True
    specifier = move.specifier(importer, move.target, mention)
    if specifier is not None:
        edit = move.edit(importer)
        edit.dropped.add(alias.node)
        link = Link("import" if is_import else "export", specifier, move.exported_as, alias.local, alias.is_type, alias)
        edit.links.append(replace(link, replaces=True, after=alias.statement))
    return specifier is not None


def _redirect_import_type(move: Move, mention: Mention, token: Node, holder: Node) -> bool:
    qualifier = holder.child("qualifier")
    head = qualifier.source.token_at(qualifier.start) if qualifier else None
    if head is None or spelling(head) not in move.offered:
        return head is not None
    importer = mention.entry.document_id
    specifier = move.specifier(importer, move.target, mention)
    if specifier is None or move.travels(importer, token.start):
        return False
    edit = move.edit(importer)
    edit.respecify(token, specifier)
    edit.splices.append(respell(head, move.exported_as.encode()))
    return True


def _redirect_namespace(move: Move, mention: Mention, alias: Alias) -> bool:
    """`a.name` becomes `b.name`, through a namespace import of the target."""
    importer = mention.entry.document_id
    top = move.graph.top(importer)
    tokens = move.uses(top, [alias.local])[alias.local]
    taken = {token: members_taken(token) for token in tokens}
    ours = [token for token, members in taken.items() if members and not members.isdisjoint(move.offered)]
    reads = {token: member_read(token) for token in ours}
    is_target = importer == move.target
    simple = [t for t in ours if reads[t] or (taken[t] == {move.exported_as} and not is_target)]
    specifier = "" if is_target else move.specifier(importer, move.target, mention)
    if None in taken.values() or simple != ours or (ours and (specifier is None or importer == move.home)):
        return False
    if not ours:
        return True
    edit = move.edit(importer)
    if len(ours) == len(tokens):
        edit.dropped.add(alias.node)
    local = _namespace_of(move, importer, alias) or _fresh_name(move, importer)
    if not is_target and local not in top.imports and not any(link.local == local for link in edit.links):
        edit.links.append(Link("import", specifier, NAMESPACE, local, alias.is_type, alias, after=alias.statement))
    for token, read in reads.items():
        move.require_unshadowed(move.name if is_target else local, token)
        if read and (is_target or read[1] != move.exported_as):
            edit.splices += edit.replace(read[0], (move.name if is_target else f"{local}.{move.exported_as}").encode())
        else:
            edit.splices += edit.replace(token, local.encode())
    return True


def _namespace_of(move: Move, importer: DocumentId, like: Alias) -> str | None:
    """The name under which a file has the target as a namespace already."""
    aliases = move.graph.top(importer).imports.values()
    usable = (each for each in aliases if each.name == NAMESPACE and (like.is_type or not each.is_type))
    return next((each.local for each in usable if move.graph.module(each.specifier) == move.target), None)


def _fresh_name(move: Move, importer: DocumentId) -> str:
    words = re.findall(r"[A-Za-z0-9]+", spelled(move.new.source.path, "folder").rpartition("/")[2]) or ["module"]
    base = words[0] + "".join(word[0].upper() + word[1:] for word in words[1:])
    base = f"_{base}" if base[0].isdigit() else base
    source = move.graph.top(importer).source
    taken = RESERVED_WORDS | {each.text for each in source.root.descendants("Identifier")}
    names = (base, f"{base}Module", *(f"{base}Module{number}" for number in range(2, len(taken))))
    return next(name for name in names if name not in taken)


def _barrel_links(move: Move, star: Mention) -> list[Link] | None:
    """What a file with `export *` from the old file must add to go on offering the symbol."""
    assert star.token
    graph, barrel = move.graph, star.entry.document_id
    top = graph.top(barrel)
    names = [name for name in move.offered if name != "default" and name not in (*top.exports, *top.reexports)]
    if barrel == move.target or move.target in graph.starred_by(barrel):
        names = [name for name in names if name != move.exported_as]
    is_type = is_type_only(star.token.owner) or graph.is_type(move.origin)
    link = Link("export", None, move.name, move.name, is_type, after=star.token.owner)
    if names and barrel != move.target:
        if (specifier := move.specifier(barrel, move.target, star)) is None:
            return None
        link = replace(link, specifier=specifier, name=move.exported_as)
    return [replace(link, local=name) for name in names]
