import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import get_args

from pando.app.log_lines import log_lines
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.model.manifest import Delta
from pando.backend.model.replies.base import read_reply, to_wire
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.snapshots import PERSON, HistoryType
from pando.backend.tools.catalog.history import MoveField, ReceiptField
from pando.backend.workspace.retained_results import continuation_at, retain
from support.processes import pando

PLAIN = {"tsconfig.json": None, "notes.txt": "one\n"}
START = datetime(2026, 1, 1, tzinfo=UTC)
TYPES = get_args(HistoryType)


def grow(p, count, parent=None):
    """Snapshot N is made N minutes after START by `op<N % 3>`, and the types take turns."""
    history = p.workspace.store.history
    with p.workspace.store.database.transaction():
        for _ in range(count):
            number, below = history.next_id, p.workspace.snapshot(parent or p.workspace.head)
            time = (START + timedelta(minutes=number)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            fields = {"type": TYPES[number % 8], "operation": f"op{number % 3}", "created_at": time}
            history.add(replace(below, id=number, parent_id=below.id, **fields), Delta(), {})


def create(p, name, **fields):
    return p.ok("write-entry", parentDirectoryId="root", name=name, kind="file", **fields)


def ids(entries):
    return [int(entry["snapshotId"]) for entry in entries]


def listed(p, **request):
    page = p.ok("history", request)
    found = page["entries"]
    while "continuation" in page:
        assert len(page["entries"]) == 20 and not page["exhausted"]
        found += (page := p.ok("history", continuation=page["continuation"]))["entries"]
    return ids(found)


def test_selecting_branches_and_loses_nothing(project):
    p = project(PLAIN)
    create(p, "a")
    assert p.ok("history", select="1")["head"] == "1"
    create(p, "b", by="other")
    page = p.ok("history")
    assert (page["head"], ids(page["entries"]), ids(page["branchTips"])) == ("3", [3, 1], [3, 2])
    assert page["entries"][0].items() >= {"parentId": "1", "author": "other", "summary": "create b"}.items()
    p.ok("history", select="2")
    assert list(p.view.manifest.by_path) == ["a", "notes.txt"]
    assert "select 9" in p.refused("history", select="9")["message"]


def test_pages_hold_while_the_head_moves_and_across_a_restart(project):
    p = project(PLAIN)
    grow(p, 39)
    first = p.ok("history")
    grow(p, 1, parent=5)
    p.reopen()
    second = p.ok("history", continuation=first["continuation"])
    assert ids(first["entries"] + second["entries"]) == list(range(40, 0, -1))
    assert second["exhausted"] and "continuation" not in second and second["head"] == "41"
    for forged in ("x", first["continuation"][::-1], continuation_at(p.workspace, "result", "steps", 1)):
        assert p.refused("history", continuation=forged)["code"] == "invalid-request"
    assert "filter" in p.refused("history", continuation=first["continuation"], filter={"types": ["node"]})["message"]


def test_filters_apply_before_paging(project):
    p = project(PLAIN, clock=lambda: START)
    grow(p, 199)
    numbers = range(200, 1, -1)
    for position, name in enumerate(TYPES):
        capture = [1] if name == "discovery" else []
        assert listed(p, filter={"types": [name]}) == [n for n in numbers if n % 8 == position] + capture
    both = {"types": list(TYPES[:4]), "operations": ["op1", "op0"]}
    assert listed(p, filter=both) == [n for n in numbers if n % 8 < 4 and n % 3 < 2]
    assert listed(p, filter={"operations": ["é"]}) == []
    assert listed(p, filter={"since": "2026-01-01T00:03:00Z", "until": "2026-01-01T01:05:00+01:00"}) == [5, 4, 3]
    assert listed(p, filter={"since": "2026-01-01t00:03:00.0001z", "until": "2026-01-01T00:04:60Z"}) == [4]
    assert len(listed(p, filter={"since": "0001-01-01T00:00:00+05:00", "until": "9999-12-31T23:59:59-05:00"})) == 200
    long = {"operations": ["op1", *(f"{n:x<128}" for n in range(19))]}
    page = p.ok("history", filter=long)
    assert p.ok("history", filter=long, continuation=page["continuation"])["entries"][0]["snapshotId"] == "139"
    assert ids(page["branchTips"]) == [200]
    for time in ("yesterday", "2026-01-01", "2026-01-01T00:00:00", "2026-02-30T00:00:00Z"):
        assert "filter.until" in p.refused("history", filter={"until": time})["message"]


def test_every_tip_can_be_reached(project):
    p = project(PLAIN)
    grow(p, 25, parent=1)
    first = p.ok("history")
    second = p.ok("history", continuation=first["branchTipsContinuation"])
    assert ids(first["branchTips"] + second["branchTips"]) == list(range(26, 1, -1))
    assert second["entries"] == [] and "branchTipsContinuation" not in second


def test_effects_come_from_receipts(project):
    p = project(PLAIN)
    create(p, "a", compilerCheck=False)
    assert "effects" not in p.ok("history")["entries"][0]
    effects = p.ok("history", include=["effects"])["entries"][0]["effects"]
    assert effects.items() >= {"changedFileCount": 1, "semanticStatus": "unchecked", "transactionId": "2"}.items()


def test_annotations_only_append(project):
    p, events = project(PLAIN), []
    p.workspace.events.subscribe(lambda event: events.append(to_wire(event)))
    p.ok("history", annotate="1", title="First", label="base", addTags=["a", "b", "a"])
    result = p.ok("history", annotate="1", title="Second", removeTags=["a"], addTags=["c"])
    expected = {"snapshotId": "1", "title": "Second", "label": "base", "tags": ["b", "c"]}
    assert result == {"head": "1", "annotation": expected}
    assert p.ok("history", annotate="1", addTags=[])["annotation"] == expected
    told = [event for event in events if event["kind"] == "annotation"]
    assert len(told) == 2 and told[1] == {"kind": "annotation", "author": "tester", **expected}
    assert p.refused("history", annotate="1", title="Lost", removeTags=["a"])["code"] == "not-found"
    assert p.refused("history", annotate="1", addTags=["b"], removeTags=["b"])["code"] == "invalid-request"
    assert p.refused("history", annotate="2", title="x")["code"] == "not-found"
    p.reopen()
    page = p.ok("history")
    assert page["entries"][0].items() >= expected.items() and page["branchTips"][0]["label"] == "base"
    titles = p.workspace.store.database.column("SELECT value FROM annotations WHERE kind = 'title' ORDER BY id")
    assert titles == ["First", "Second"]


def test_tags_are_bounded(project):
    p = project(PLAIN)
    for first in range(0, 100, 20):
        whole = p.ok("history", annotate="1", addTags=[f"{n:01000}" for n in range(first, first + 20)])
    assert len(whole["annotation"]["tags"]) == 100
    assert p.refused("history", annotate="1", addTags=["more"])["code"] == "limit-exceeded"
    entry = p.ok("history")["entries"][0]
    assert (len(entry["tags"]), entry["tagCount"]) == (4, 100)


def paged(p, **asked):
    page = p.ok("history", resultPage=asked)
    items = page["items"]
    while not page["exhausted"]:
        assert len(page["items"]) == asked.get("limit", 20)
        items += (page := p.ok("history", page["nextRequest"]))["items"]
    return items


def test_a_receipt_is_paged_by_offset(project):
    p = project(PLAIN)
    retained = {field: [f"{field}{n}" for n in range(45)] for field in get_args(ReceiptField)}

    def plan(candidate):
        candidate.create("a", "file", 0o644, b"")
        candidate.receipt["retained"] = retained

    run_edit(p.workspace, Edit(PERSON, "node", "insert"), plan)
    where = {"operation": "insert", "snapshotId": "2", "transactionId": "2"}
    for field, items in retained.items():
        assert paged(p, **where, field=field) == items
    assert paged(p, **where, field="edits", offset=39, limit=3) == retained["edits"][39:]
    assert paged(p, **where, field="edits", offset=10**30) == []
    assert p.ok("history", include=["effects"])["entries"][0]["effects"]["counts"]["edits"] == 45
    for wrong in ({"transactionId": "1"}, {"snapshotId": "1", "transactionId": "1"}, {"snapshotId": "3"}):
        assert p.refused("history", resultPage=where | wrong | {"field": "edits"})["code"] == "not-found"


def test_retained_results_are_paged_by_continuation(project):
    p = project(PLAIN)
    for operation, fields in (("transform-nodes", ("outcomes", "effects")), ("insert", get_args(MoveField))):
        lists = {field: [{field: n} for n in range(41)] for field in (*fields, "steps")}
        result_id = retain(p.workspace, operation, lists)
        for field, items in lists.items():
            asked = {"operation": operation, "resultId": result_id, "field": field}
            continuation = continuation_at(p.workspace, result_id, field, 20)
            assert paged(p, **asked, continuation=continuation, limit=7) == items[20:]
            if field not in get_args(MoveField):
                assert paged(p, **asked) == items
    assert p.refused("history", resultPage=asked | {"operation": "transform-nodes"})["code"] == "not-found"
    stolen = asked | {"field": "moveBindingChanges", "continuation": continuation}
    assert p.refused("history", resultPage=stolen)["code"] == "invalid-request"


def test_forms_do_not_mix(project):
    p = project(PLAIN)
    result = {"operation": "insert", "resultId": f"result_{'0' * 36}"}
    for request, field in [
        ({"select": "1", "filter": {}}, "filter"),
        ({"select": "1", "annotate": "1", "title": "x"}, "annotate"),
        ({"annotate": "1"}, "title"),
        ({"addTags": []}, "annotate"),
        ({"annotate": "1", "label": "x", "include": ["effects"]}, "include"),
        ({"filter": {"types": ["node", "node"]}}, "types"),
        ({"resultPage": result | {"field": "steps"}, "continuation": "x"}, "continuation"),
        ({"resultPage": result | {"field": "steps", "offset": 0}}, "offset"),
        ({"resultPage": result | {"field": "outcomes"}}, "outcomes"),
        ({"resultPage": result | {"field": "edits"}}, "snapshotId"),
        ({"resultPage": result | {"field": "moveBindingChanges"}}, "continuation"),
    ]:
        refusal = p.refused("history", request)
        assert refusal["code"] == "invalid-request" and field in refusal["message"], refusal


def test_the_graph_joins_branches_at_their_parent():
    parents = {7: 2, 6: 4, 5: 2, 4: 3, 3: 2, 2: 1, 1: None}
    common = {"createdAt": "2026-01-01T00:00:00.000Z", "author": "you", "summary": "", "semanticStatus": "checked"}
    entries = [common | {"snapshotId": str(n), "parentId": parent and str(parent)} for n, parent in parents.items()]
    entries = [read_reply(SnapshotSummary, entry | {"type": "node", "operation": "insert"}) for entry in entries]
    drawn = [line.partition("  20")[0] for line in log_lines(entries, "6", "1")]
    assert drawn == ["○ 7", "│ @ 6", "│ │ ○ 5", "├─│─╯", "│ ○ 4", "│ ○ 3", "├─╯", "○ 2", "◆ 1"]


def test_the_log_command_shows_every_branch(project):
    p = project(PLAIN)
    grow(p, 600)
    p.ok("history", select="600")
    create(p, "a", compilerCheck=False)
    p.ok("history", annotate="602", title="two\nlines\x1b[2J", label="mine", addTags=["tag"])
    p.close()
    lines = pando(p.checkout, "log", "-n", "3").stdout.splitlines()
    assert lines[0].startswith("@ 602")
    assert lines[0].endswith('tester  create a  "two lines\\x1b[2J"  (mine)  #tag  [unchecked]')
    assert [line[:7] for line in lines[1:]] == ["│ ○ 601", "├─╯", "○ 600  "]
    whole = json.loads(pando(p.checkout, "log", "--json").stdout)
    assert (whole["head"], ids(whole["branchTips"])) == ("602", [602, 601])
    assert ids(whole["entries"]) == list(range(602, 0, -1))
