"""From a reader's tree to a syntax table, with the lists and roles that the description gives it."""

from itertools import groupby

import numpy as np

from pando.backend.languages.treesitter.branches import END_OF_FILE, ERROR, VALUE, Branch, joined
from pando.backend.languages.treesitter.description import VALUE_ROLES, Description, Run
from pando.backend.model.syntax import LIST, VOCABULARY, Offsets, SyntaxTable

# The field of a named child to which the grammar gives none, so that it too can be replaced.
UNNAMED_FIELD = "child"
_ROLES = {
    **{field: field for field in ("name", "body", "type", "condition", "expression", "initializer")},
    **{role: role for role in VALUE_ROLES},
    "consequence": "then",
    "alternative": "else",
    "return_type": "type",
    "returns": "type",
}


def table_of(text: bytes, description: Description) -> SyntaxTable:
    root = description.reader.read(text, description)
    if root.kind == ERROR:
        # The root's kind and list must not depend on the text, or they could not keep their IDs.
        root = Branch(description.reader.read(b"", description).kind, 0, len(text), children=[root])
    _shape(root, description)
    root.children.append(Branch(END_OF_FILE, len(text), len(text), named=False))
    return _flattened(root, len(text))


def _shape(root: Branch, description: Description) -> None:
    """Children before their parents, so that a parent finds them regrouped and ready to dissolve."""
    regroup, lists = description.regroup, description.lists
    order = [(root, "")]
    for branch, _ in order:
        order += [(child, branch.kind) for child in branch.children if child.children or child.kind in lists]
    dissolving: dict[int, Branch] = {}
    for branch, parent in reversed(order):
        if branch.kind in regroup:
            regroup[branch.kind](branch)
        run = description.run_of(parent, branch.kind) if branch.kind in lists else None
        if run and _gather(branch, run) and run.inline:
            dissolving[id(branch)] = branch
        if any(id(child) in dissolving for child in branch.children):
            parts = (child.children if id(child) in dissolving else (child,) for child in branch.children)
            branch.children = [each for part in parts for each in part]


def _gather(branch: Branch, run: Run) -> bool:
    """Put the run's children into a list, if the node has such a run."""
    children = branch.children
    if any(child.kind == LIST and child.slot == run.role for child in children):
        return False  # It has taken over from a child that was already gathered.
    if run.only:
        within = _among(children, run.only)
        first = stop = within[0] if within else -1
        while stop in within:
            stop += 1
    else:
        first = max((index + 1 for index in _among(children, run.after)), default=-1 if run.after else 0)
        stop = next((index for index in _among(children, run.until) if index >= first), len(children))
    if first < 0:
        return False
    values = _between_commas(children[first:stop]) if run.separator == "," else children[first:stop]
    for value in values:
        value.slot, value.named = "", value.kind != run.separator
    branch.children[first:stop] = [Branch(LIST, 0, 0, run.role, children=values)]
    return True


def _among(children: list[Branch], labels: str) -> list[int]:
    wanted = labels.split()
    return [index for index, child in enumerate(children) if child.kind in wanted or child.slot in wanted]


def _between_commas(children: list[Branch]) -> list[Branch]:
    values = []
    for is_comma, group in groupby(children, lambda child: child.kind == ","):
        some = list(group)
        values += some if is_comma or len(some) == 1 else [joined(VALUE, some)]
    return values


def _flattened(root: Branch, length: int) -> SyntaxTable:
    code = VOCABULARY.code
    rows: list[tuple[int, int, int, int, int, int]] = []
    pending, reached = [(root, -1, "root", "")], 0
    while pending:
        branch, parent, role, field = pending.pop()
        row, children = len(rows), branch.children
        if not children and branch.end > branch.start:
            start, reached = branch.start, branch.end
            rows.append((code(branch.kind), code(role), code(field), start, reached, parent))
            continue
        rows.append((code(branch.kind), code(role), code(field), reached, reached, parent))
        if branch.kind == LIST:
            value_role = VALUE_ROLES[branch.slot]
            pending += [(each, row, value_role if each.named else "separator", "") for each in reversed(children)]
        else:
            unnamed = "" if branch.kind == ERROR else UNNAMED_FIELD
            pending += [
                (each, row, _ROLES.get(each.slot, "child"), each.slot or (unnamed if each.named else ""))
                for each in reversed(children)
            ]
    columns = np.array(rows, np.int32).T
    kinds, roles, fields = (np.ascontiguousarray(column, np.uint16) for column in columns[:3])
    starts, ends, parents = (column.copy() for column in columns[3:])
    sizes = _sizes(parents)
    _span_tokens(starts, ends, sizes, parents)
    starts[0], ends[0], starts[-1], ends[-1] = 0, length, length, length
    return SyntaxTable(kinds, roles, fields, starts, ends, parents, sizes, np.zeros(len(rows), np.int64))


def _sizes(parents: Offsets) -> Offsets:
    sizes, above = [1] * len(parents), parents.tolist()
    for row in range(len(above) - 1, 0, -1):
        sizes[above[row]] += sizes[row]
    return np.array(sizes, np.int32)


def _span_tokens(starts: Offsets, ends: Offsets, sizes: Offsets, parents: Offsets) -> None:
    """A node reaches from its first token to its last. One with none stays where it is, but within its parent."""
    tokens, rows = np.flatnonzero(ends > starts), np.arange(len(sizes))
    first, stop = np.searchsorted(tokens, rows), np.searchsorted(tokens, rows + sizes)
    filled = stop > first
    starts[filled], ends[filled] = starts[tokens[first[filled]]], ends[tokens[stop[filled] - 1]]
    for row in np.flatnonzero(~filled).tolist():
        if parents[row] > 0:
            starts[row] = ends[row] = max(starts[row], starts[parents[row]])
