"""Random structural edits, and what must hold after each."""

from pando.backend.languages.capabilities.structure import Structuring
from pando.backend.languages.typescript.formatting.extents import comments_between

_CODE = {
    "statements": ["p(1)", "// new\nlet q = 1;", "[p] = q", "if (p) {\n  q(`\n`); // new\n}", "(p)", "}"],
    "members": ["p", "// new\np", "[p]: 1"],
    "properties": ["p", "...p // new"],
    "arguments": ["p", "p, q", "() => {\n  p;\n}", "p // new"],
    "parameters": ["p", "/* new */ p, q"],
    "elements": ["p", "p, // new\nq"],
}
_SCALARS = ["p", "p + q", "p ? q : r", "{ p }", "() => p", "p | q", "-p", "// new\np", "p;", "p || q", "||", "*", "`"]
_TRIVIA = ["", " ", "\n", "\n// new\n", " /* new */ ", "// new", "p"]


def _nodes(source):
    return source.nodes(source.table.ends >= 0)


def random_request(random, sources):
    """A tool, its request, and the old nodes that it may remove or rewrite."""
    nodes = _nodes(random.choice(sources))
    value = random.choice([node for node in nodes if node.parent and node.parent.is_list and node.role != "separator"])
    sequence, key = value.parent, str(value.id)
    code = random.choice(_CODE.get(sequence.field, ["p"]))
    match random.randrange(8):
        case 0 | 1:
            return "insert", {"nodeId": key, "position": random.choice(["before", "after"]), "code": code}, None
        case 2:
            return "insert", {"nodeId": key, "position": "replace", "code": random.choice([code, ""])}, value
        case 3:
            slot = random.choice([node for node in nodes if node.field and not node.is_list and node.size < 30])
            return "insert", {"nodeId": str(slot.id), "position": "replace", "code": random.choice(_SCALARS)}, slot
        case 4:
            lists = [node for node in _nodes(random.choice(sources)) if node.is_list and node.field == sequence.field]
            target = random.choice(lists or [sequence])
            index = random.randint(0, len(target.values) - (target == sequence))
            return "insert", {"existingNodeId": key, "targetSequenceId": str(target.id), "targetIndex": index}, None
        case 5:
            roots = [str(each.id) for each in random.sample(sequence.values, min(2, len(sequence.values)))]
            code, path = ("try {} finally {}", [1, 1]) if sequence.field == "statements" else ("p()", [2])
            adopt = [{"nodeIds": roots, "destination": {"rootIndex": 0, "childIndexPath": path}}]
            return "insert", {"nodeId": key, "position": "before", "code": code, "adopt": adopt}, None
        case 6:
            order = [str(each.id) for each in random.sample(sequence.values, len(sequence.values))]
            action = {"action": "permute-child-sequence", "nodeId": str(sequence.id), "childNodeIds": order}
            return "transform-nodes", {"actions": [action]}, None
    action = {"action": "replace-leading-trivia", "nodeId": key, "trivia": random.choice(_TRIVIA)}
    return "transform-nodes", {"actions": [action]}, None


def _tokens(sources):
    """The text of each token by its ID, except punctuation and JSX text, which layout may add, drop or indent."""
    tokens = (token for source in sources for token in source.nodes(source.table.sizes == 1))
    return {token.id: token.code for token in tokens if token.code.strip(b",;|&<>") and "JsxText" not in token.kind}


def _comments(sources):
    gaps = (
        (source, start, end)
        for source in sources
        for start, end in zip(
            [0, *source.table.ends[source.table.tokens]], [*source.table.token_starts, None], strict=True
        )
    )
    spans = (
        (source, span)
        for source, start, end in gaps
        for span in comments_between(source, start, len(source.text) if end is None else end)
    )
    return sorted(b"".join(source.text[start:end].split()) for source, (start, end) in spans)


def apply_random_edit(project, random, paths, checked=False):
    """Returns the request and its result."""
    before, head = [project.source(path) for path in paths], project.workspace.head
    tool, request, target = random_request(random, before)
    result = project.call(tool, request, compilerCheck=checked)
    after = [project.source(path) for path in paths]
    if result["status"] == "refused":
        assert project.workspace.head == head and [each.text for each in after] == [each.text for each in before]
        return request, result
    old, new = _tokens(before), _tokens(after)
    gone = set(target.source.table.ids[target.row : target.row + target.size].tolist()) if target else set()
    assert not gone & new.keys(), request
    assert {key: text for key, text in old.items() if key not in gone}.items() <= new.items(), request
    for source in after:
        assert not project.view.language(source).capability(Structuring).syntax_errors(source, None), request
    if not target and "trivia" not in str(request):
        kept = [[each for each in _comments(sources) if b"new" not in each] for sources in (before, after)]
        assert kept[0] == kept[1], request
    return request, result
