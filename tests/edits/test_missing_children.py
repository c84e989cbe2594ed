"""Missing children: they survive other edits, restarts and branches, and their repair answers for what came between."""

import itertools

import pytest

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import Edit, run_edit
from pando.backend.edits.planners.insert import plan_fill_child
from pando.backend.languages.typescript.formatting.lists import arrange
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import PERSON
from pando.backend.model.splices import Missing, Rewrite, Splice, insertion, keep
from pando.backend.workspace.missing_children import missing_children
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse

MAIN = """export interface User { name: string }
const süß = "😀";
export function pair(a: number, b: number, c = 0): User[] { return [{ name: süß + a + b + c }]; }
export const users = pair(1, 2 * 21);
/** See {@link pair}. */
export const names = users.map((user) => user.name);
export const old: number = süß;
"""


def edit(project, plan, **terms):
    return run_edit(project.workspace, Edit(PERSON, "node", "test", **terms), plan)


def rewrite(project, *splices, checked=True, **shape):
    planned = Rewrite({project.entry("main.ts").document_id: splices}, **shape)
    return edit(project, lambda candidate: candidate.rewrite(planned), checked=checked)


def empty(project, *nodes):
    splices = [Splice(node.start, node.end, (Missing(node),)) for node in nodes]
    return rewrite(project, *splices, removed=frozenset(node.id for node in nodes))


def fill(project, item, code, **terms):
    slot = (int(item["nodeId"]), item["role"], int(item["predecessorNodeId"]))
    return edit(project, lambda candidate: plan_fill_child(candidate, *slot, code), **terms)


def test_a_missing_child_survives_renames_restarts_and_branches(project):
    opened = project({"main.ts": MAIN})
    value, type_ = opened.node("main.ts", "NumericLiteral", "21"), opened.node("main.ts", "TypeReference", "User")

    receipt = empty(opened, value, type_)

    assert receipt["semanticStatus"] == "unavailable"
    assert opened.text("main.ts") == MAIN.replace("21", "").replace("User[]", "[]")
    assert [(each["predecessorNodeId"], each["line"]) for each in receipt["missingChildren"]] == [
        (str(type_.id), 3),
        (str(value.id), 4),
    ]
    renamed = opened.rename("pair", "couple")
    assert (renamed["semanticStatus"], renamed["missingChildren"]) == ("unavailable", receipt["missingChildren"])
    assert "{@link couple}" in opened.text("main.ts")
    opened.reopen()
    assert_trees_match_a_fresh_parse(opened.view)
    assert_facts_match_fresh_ones(opened.view)
    first, second = missing_children(opened.view)
    assert [first.to_wire(), second.to_wire()] == receipt["missingChildren"]
    assert (second.predecessor.kind, second.predecessor.label) == ("NumericLiteral", "21")
    assert missing_children(opened.view, opened.node("main.ts", "FunctionDeclaration")) == [first]
    source = opened.source("main.ts")
    errors = opened.view.language(source).diagnostics(opened.view, [opened.entry("main.ts")])
    assert [each.node_id for each in errors[:2]] == [first.node.id, second.node.id]
    assert source.text[errors[-1].start : errors[-1].end] == b"old"

    assert fill(opened, first.to_wire(), "User | User")["semanticStatus"] == "unavailable"
    done = fill(opened, second.to_wire(), "20 + 1")
    assert done["semanticStatus"] == "checked" and "missingChildren" not in done
    assert "couple(1, 2 * (20 + 1))" in opened.text("main.ts") and "(User | User)[]" in opened.text("main.ts")
    assert_facts_match_fresh_ones(opened.view)
    opened.workspace.select(2, PERSON)
    assert [each.to_wire() for each in missing_children(opened.view)] == receipt["missingChildren"]


def test_a_missing_child_keeps_its_place_among_edits_beside_it(project):
    opened = project({"main.ts": MAIN})
    empty(opened, opened.node("main.ts", "BinaryExpression", "2 * 21"))
    missing = opened.source("main.ts").missing[0]
    one = missing.parent.values[0]
    point = missing.start
    swap = (Splice(one.start, one.end, (keep(missing),)), Splice(point, point, (keep(one),)))
    for splices, shape, expected in [
        ([insertion(point, b", 3")], {}, ["1", "", "3"]),
        ([insertion(point, b"3, ")], {}, ["1", "3", ""]),
        ([insertion(point, b"/* why */ ")], {}, ["1", ""]),
        ([Splice(one.start, point)], {"removed": frozenset({one.id})}, [""]),
        (swap, {"moved": frozenset({one.id, missing.id})}, ["", "1"]),
    ]:
        opened.workspace.select(2, PERSON)
        rewrite(opened, *splices, checked=False, **shape)
        [kept] = opened.source("main.ts").missing
        assert kept.id == missing.id and [each.text for each in kept.parent.values] == expected
        assert_trees_match_a_fresh_parse(opened.view)


def test_bad_repairs_are_refused(project):
    opened = project({"main.ts": MAIN})
    [item] = empty(opened, opened.node("main.ts", "BinaryExpression", "2 * 21"))["missingChildren"]
    for code in ("", "1, 2", "1); void (2", "1 +", "1;"):
        with pytest.raises(
            Refusal, match=r"needs `code`|does not parse|one value|reach into|does not name|does not fit"
        ):
            fill(opened, item, code, checked=False)
    with pytest.raises(Refusal, match="would add 1 error"):
        fill(opened, item, '"text"')
    for wrong in ({"role": "type"}, {"predecessorNodeId": "2"}, {"nodeId": opened.source("main.ts").root.id}):
        with pytest.raises(Refusal, match="has no missing child"):
            fill(opened, item | wrong, "1")
    assert opened.workspace.head == 2


def test_the_last_repair_answers_for_errors_that_a_missing_child_hid(project):
    other = 'import { users } from "./main";\nexport const first = users[0].name;\n'
    opened = project({"main.ts": MAIN, "other.ts": other, "third.ts": "export const third = 3;\n"})
    [item] = empty(opened, opened.node("main.ts", "CallExpression", "pair(1"))["missingChildren"]
    third = opened.source("third.ts")
    broken = Rewrite({third.document_id: [insertion(len(third.text), b"nowhere();\n")]})
    with pytest.raises(Refusal, match="Cannot find name 'nowhere'"):
        edit(opened, lambda candidate: candidate.rewrite(broken))

    edit(opened, lambda candidate: candidate.rewrite(broken), checked=False)
    with pytest.raises(Refusal, match=r"third\.ts:2: Cannot find name 'nowhere'"):
        fill(opened, item, "pair(1, 2)")
    assert fill(opened, item, "pair(1, 2)", checked=False)["semanticStatus"] == "unchecked"

    opened.workspace.select(2, PERSON)
    assert opened.rename("name", "title", at="main.ts:1")["refusal"]["code"] == "incomplete-coverage"
    assert opened.rename("name", "title", at="main.ts:1", compilerCheck=False)["semanticStatus"] == "unavailable"
    with pytest.raises(Refusal, match="would add 2 errors"):
        fill(opened, item, "pair(1, 2)")
    opened.workspace.select(2, PERSON)
    assert fill(opened, item, "pair(1, 2)")["semanticStatus"] == "checked"


def test_missing_values_travel_with_their_lists(project):
    opened = project({"main.ts": "export const a = [1, 0, 0, 4];\nexport const b = [\n  // One.\n  0,\n  2,\n];\n"})
    empty(opened, *(each for each in opened.source("main.ts").root.descendants("NumericLiteral") if each.text == "0"))
    for literal in opened.source("main.ts").root.descendants("ArrayLiteralExpression"):
        sequence = literal.child("elements")
        for count in (len(sequence.values) - 1, len(sequence.values)):
            for values in itertools.permutations(sequence.values, count):
                candidate = Candidate(opened.view, checked=False)
                removed = frozenset(each.id for each in sequence.values if each not in values)
                candidate.rewrite(Rewrite({literal.source.document_id: arrange(sequence, values)}, removed=removed))
                arranged = candidate.view.node(sequence.id)
                assert [each.id for each in arranged.values] == [each.id for each in values]
                assert arranged.children[-1].role == sequence.children[-1].role


STORE = "export class Store { put(a: string, b: string) { return a + b; } }\nexport const open = () => new Store();\n"


@pytest.mark.parametrize(
    ("use", "is_refused"),
    [
        ("export const a = gone().put('k', 'v');", True),
        ("const { put } = gone();\nput;", True),
        ("export const a = gone()['put'];", True),
        ("export const a = gone({ put: (a: string, b: string) => a + b });", True),
        ("export class Heir extends gone.base { put(a: string, b: string) { return a + b; } }", True),
        ("export const a = [gone(), open().put('k', 'v'), { put: 1 }.put];", False),
    ],
)
def test_a_member_is_left_alone_while_a_missing_child_may_hide_its_uses(project, use, is_refused):
    gone = "function gone(_?: Store) { return open(); }\nnamespace gone { export const base = Store; }\n"
    opened = project({"store.ts": STORE, "main.ts": f'import {{ open, Store }} from "./store";\n{gone}{use}\n'})
    empty(opened, [each for each in opened.source("main.ts").root.descendants("Identifier") if each.text == "gone"][-1])
    method = opened.node("store.ts", "MethodDeclaration")
    swap = {
        "callableSymbolId": opened.symbol_id("put", "store.ts"),
        "signatureAnchorNodeId": str(method.id),
        "finalParameters": [{"parameterNodeId": str(each.id)} for each in method.listed("parameters")[::-1]],
    }
    replies = (
        opened.rename("put", "save", "store.ts", dryRun=True),
        opened.call("change-callable-parameters-and-invocations", swap, dryRun=True),
    )
    codes = [reply.get("refusal", {}).get("code") for reply in replies]
    assert codes == ["incomplete-coverage" if is_refused else None] * 2
