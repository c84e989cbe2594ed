"""What every mutation does with a risk. Which places are risks is in tests/cases/."""

RENAME = "rename-symbol-and-refs"
MAIN = "export interface Row { id: number }\nconst row: Row = { id: 1 };\nconsole.log(JSON.stringify(row));\n"
REQUEST = {"file_path": "main.ts", "name": "Row.id", "newName": "key"}


def test_a_risk_refuses_until_its_own_code_is_accepted(project):
    opened = project({"main.ts": MAIN})
    for fields in ({}, {"dryRun": True}, {"accept": ["load-order"]}):
        refusal = opened.refused(RENAME, REQUEST, **fields)
        [risk] = refusal["risks"]
        assert (refusal["code"], risk["code"]) == ("may-change-behaviour", "reflected-name")
        assert [(each["path"], each["line"]) for each in risk["places"]] == [("main.ts", 3)]
    assert opened.refused(RENAME, REQUEST, accept=["reflected"])["code"] == "invalid-request"
    assert opened.workspace.head == 1

    receipt = opened.ok(RENAME, REQUEST, accept=["reflected-name", "load-order"])

    assert (receipt["semanticStatus"], receipt["acceptedRisks"]) == ("checked", [risk])
    assert [each.code for each in opened.workspace.store.history.caveats(2).accepted_risks] == ["reflected-name"]


def test_an_edit_without_the_check_records_its_risks(project):
    receipt = project({"main.ts": MAIN}).ok(RENAME, REQUEST, compilerCheck=False)
    assert [each["code"] for each in receipt["acceptedRisks"]] == ["reflected-name"]


def test_a_transaction_accepts_for_its_steps(project):
    opened, step = project({"main.ts": MAIN}), {"tool": RENAME, "arguments": REQUEST}
    assert opened.refused("transaction", steps=[step])["code"] == "may-change-behaviour"
    own = step | {"arguments": REQUEST | {"accept": ["reflected-name"]}}
    assert opened.refused("transaction", steps=[own])["code"] == "invalid-request"
    assert opened.ok("transaction", steps=[step], accept=["reflected-name"])["acceptedRisks"]


def test_new_code_that_is_a_risk_for_the_other_sides_rename_is_a_conflict(project):
    opened = project({"main.ts": MAIN.rpartition("console")[0] + "export const rows = [row];\n"})
    opened.ok("edit", file_path="show.ts", content="export {};\n")
    start = str(opened.workspace.head)
    show = 'import { rows } from "./main";\nconsole.log((rows[0] as any).id);\n'
    reading = opened.ok("edit", file_path="show.ts", content=show)["snapshotId"]
    opened.ok("history", select=start)
    opened.ok(RENAME, REQUEST)

    assert opened.refused("fork", action="pick", snapshotId=reading)["code"] == "conflict"
    assert opened.ok("fork", action="pick", snapshotId=reading, accept=["untied-mention"])["changedPaths"] == [
        "show.ts"
    ]
