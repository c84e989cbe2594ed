"""The parameters and type parameters that the syntax alone resolves. In generic code they are half of all names."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from pando.backend.languages.typescript.syntax.declarations import outside_patterns
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

# Those of classes and interfaces merge, and those of `infer` and of mapped types have scopes of another shape.
_HOLDERS = frozenset(
    (
        *("FunctionDeclaration", "FunctionExpression", "ArrowFunction", "MethodDeclaration", "MethodSignature"),
        *("FunctionType", "ConstructorType", "CallSignature", "ConstructSignature", "TypeAliasDeclaration"),
    )
)
_UNSCOPED = ("property", "method", "accessor")


def plain_type_parameters(source: Source, declared: Sequence[Declaration]) -> dict[Node, list[Node]]:
    """Each with the tokens that surely name it. Any doubt leaves a parameter, or a use of one, to the compiler."""
    if source.language != "ts":
        return {}
    table = source.table
    scopes = _scopes(source, declared)
    found: dict[Node, list[Node]] = {parameter: [] for some in scopes.values() for _, _, parameter in some}
    entered = dict.fromkeys(scopes, 0)
    around: defaultdict[str, list[tuple[int, Node]]] = defaultdict(list)
    references = np.flatnonzero(table.of_kind("TypeReference"))
    in_heritage = table.of_kind("HeritageClause")[table.parents[table.parents[references]]]
    names = references[~in_heritage] + 1
    for row in names[table.of_kind("Identifier")[names]].tolist():
        if (name := spelling(token := Node(source, row))) not in scopes:
            continue
        waiting, stack = scopes[name], around[name]
        while entered[name] < len(waiting) and waiting[entered[name]][0] <= row:
            stack.append(waiting[entered[name]][1:])
            entered[name] += 1
        while stack and stack[-1][0] <= row:
            stack.pop()
        if stack:
            found[stack[-1][1]].append(token)
    return found


def lone_parameters(source: Source, declared: Sequence[Declaration]) -> list[Node]:
    """Those that make a symbol of their own: no property, and nothing that a `var` or a twin declares again."""
    if source.language != "ts":
        return []
    table = source.table
    rows: defaultdict[str, list[int]] = defaultdict(list)
    lists = Counter[tuple[int, str]]()
    parameters = []
    for each in declared:
        if each.kind == "parameter":
            lists[table.parents.item(outside_patterns(each.node).row), each.name] += 1
            parameters.append(each)
        elif each.kind not in _UNSCOPED:
            rows[each.name].append(each.node.row)
    found = []
    for each in parameters:
        row = each.node.row
        holder = table.parents.item(first := table.parents.item(row))
        is_plain = each.name_node and each.name_node.row == row + 1 and each.name != "this"
        has_rival = _has_between(rows[each.name], holder + 1, holder + table.sizes.item(holder))
        if is_plain and lists[first, each.name] == 1 and not has_rival and Node(source, holder).kind in _HOLDERS:
            found.append(each.node)
    return found


def _scopes(source: Source, declared: Sequence[Declaration]) -> dict[str, list[tuple[int, int, Node]]]:
    """By name and in order, the rows from and up to which a parameter holds, unless another of these hides it.

    None has within it any other kind of declaration of its name, nor a decorator, which is resolved further out.
    """
    candidates: defaultdict[str, dict[int, Node]] = defaultdict(dict)
    rivals: defaultdict[str, list[int]] = defaultdict(list)
    for each in declared:
        node = each.node
        first = source.table.parents.item(node.row)
        if each.kind == "type-parameter" and node.owner.kind in _HOLDERS and first not in candidates[each.name]:
            candidates[each.name][first] = node
        elif each.kind not in _UNSCOPED:
            rivals[each.name].append(node.row)
    decorators = np.flatnonzero(source.table.of_kind("Decorator")).tolist()
    scopes = defaultdict(list)
    for name, parameters in candidates.items():
        for first, node in sorted(parameters.items()):
            end = (holder := node.owner).row + holder.size
            if not (_has_between(rivals[name], first, end) or _has_between(decorators, first, end)):
                scopes[name].append((first, end, node))
    return dict(scopes)


def _has_between(rows: list[int], first: int, end: int) -> bool:
    return bisect.bisect_left(rows, first) < bisect.bisect_left(rows, end)
