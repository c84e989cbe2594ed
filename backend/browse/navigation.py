"""Where a node stands, and where to go from it."""

import numpy as np

from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.index.symbols import find_symbol, symbol_declared_by
from pando.backend.workspace.language_support import require_references
from pando.backend.workspace.view import View

_COMMENT_LENGTH = 1000
_USES = ("call", "construct", "extends", "implements", "import", "module-target", "reference")


def navigation_of(view: View, node: Node) -> Json:
    """What the syntax says is always there. What the compiler says is left out, with the reason, if it cannot."""
    language = view.language(node.source)
    outlining = language.capability(Outlining)
    around = [each for each in node.ancestors() if each.row]
    holders = {
        "containingDeclaration": next((each for each in around if language.name_of(each)), None),
        "containingCallable": next((each for each in around if outlining.is_callable(each)), None),
    }
    navigation: Json = {"rootNodeId": str(node.source.root.id)}
    if node.parent:
        navigation["parentNodeId"] = str(node.parent.id)
    if comments := node.source.text[node.full_start : node.start].decode().lstrip("\ufeff").strip():
        navigation["leadingComments"] = clip(comments, _COMMENT_LENGTH)
    if outlining.is_callable(node):
        navigation["signature"] = outlining.signature(node)
    for key, holder in holders.items():
        if holder:
            navigation[key] = {"nodeId": str(holder.id), "kind": holder.kind, "line": holder.line}
            if name := language.name_of(holder):
                navigation[key]["name"] = clip(name, 512)
            if key == "containingCallable" or holder != holders["containingCallable"]:
                navigation[key]["signature"] = outlining.signature(holder)
    try:
        for key, holder in holders.items():
            if holder and (symbol := symbol_declared_by(view, holder)):
                navigation[key]["symbolId"] = str(symbol.id)
        if declared := symbol_declared_by(view, node):
            navigation["symbolId"] = str(declared.id)
        return navigation | _uses(view, node)
    except Refusal as refusal:
        return navigation | {"semanticsUnavailable": refusal.message}


def _uses(view: View, node: Node) -> Json:
    require_references(view, node.source)
    facts = view.facts(view.entry_of(node.source))
    inside = np.isin(facts.sources, node.source.table.ids[node.row : node.row + node.size])
    local = set(facts.targets[inside & facts.of_kind(["declaration"])].tolist())
    used = facts.targets[inside & facts.of_kind(_USES) & (facts.comment_lines == 0)].tolist()
    targets = [target for target in dict.fromkeys(used) if target not in local]
    uses = [
        {
            "symbolId": str(symbol.id),
            "name": clip(printable(symbol.name), 512),
            "kind": symbol.kind,
            "path": printable(symbol.source.path),
            "line": symbol.declarations[0].line,
            "nodeId": str(symbol.declarations[0].node.id),
        }
        for target in targets[:PAGE_SIZE]
        if (symbol := find_symbol(view, target))
    ]
    return {"uses": uses} | ({"useCount": len(targets)} if len(targets) > PAGE_SIZE else {})
