"""The format of tests/cases/*.toml, and what must hold of a case in any language."""

import posixpath
import tomllib
from pathlib import Path

from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse

BOM = "\ufeff"


def rename(project, operation):
    return {"symbolId": project.symbol_id(operation["name"], operation["at"]), "newName": operation["to"]}


def parameters(project, operation):
    symbol = project.symbol(operation["name"], operation["at"])
    anchor = symbol.declarations[0].node
    existing = anchor.descendants("SyntaxList")
    existing = next((each.values for each in existing if each.role == "parameters"), [])
    if constructors := anchor.kind == "ClassDeclaration" and anchor.descendants("Constructor"):
        existing = constructors[0].listed("parameters")
    if constructors := [each for each in anchor.listed("members") if b"def __init__(" in each.code]:
        existing = constructors[0].listed("parameters")
    final = [
        {"parameterNodeId": str(existing[each].id)} if isinstance(each, int) else each for each in operation["final"]
    ]
    return {"callableSymbolId": str(symbol.id), "signatureAnchorNodeId": str(anchor.id), "finalParameters": final}


def delete(project, operation):
    return {"symbolIds": [project.symbol_id(operation["name"], operation["at"])]}


def move(project, operation):
    target = project.entry(operation["to"]).document_id
    return {"symbolId": project.symbol_id(operation["name"], operation["at"]), "targetDocumentId": str(target)}


def move_file(project, operation):
    folder, name = posixpath.split(operation["to"])
    parent = str(project.entry(folder).document_id) if folder else "root"
    return {"documentId": str(project.entry(operation["path"]).document_id), "parentDirectoryId": parent, "name": name}


def replace(project, operation):
    declaration = project.symbol(operation["name"], operation["at"]).declarations[0].node
    return {"position": "replace", "nodeId": str(declaration.id), "code": operation["code"]}


OPERATIONS = {
    "edit": ("edit", lambda _, operation: {"edits": operation}),
    "rename": ("rename-symbol-and-refs", rename),
    "parameters": ("change-callable-parameters-and-invocations", parameters),
    "delete": ("delete-symbol-and-refs", delete),
    "move": ("move-symbol", move),
    "move_file": ("move-entry", move_file),
    "replace": ("insert", replace),
}


def cases_in(pattern):
    """A case with `project` has the files that its own file lists under that name in `projects`, under its own."""
    cases = []
    for path in sorted(Path(__file__).parents[1].glob(f"cases/{pattern}.toml")):
        listed = tomllib.loads(path.read_text())
        for case in listed["case"]:
            shared = {"files": listed["projects"][case["project"]] | case.get("files", {})} if "project" in case else {}
            cases.append(case | shared | {"file": path.stem})
    return cases


def as_saved(case):
    files = {}
    for path, text in case["files"].items():
        text = text.rstrip("\n") + "\n"
        if not path.endswith((".json", ".toml", ".mod")):
            text = text.replace("\n", "\r\n") if "crlf" in case.get("saved", ()) else text
            text = BOM + text if "bom" in case.get("saved", ()) else text
        files[path] = text
    return files


def carry_out(opened, case):
    """The view after the case's operation, or None if that was refused as the case allows.

    A case with `risks` must be refused for just those codes, and apply once they are accepted. It is not run then,
    unless it `runs`. `places` are those of its risks.
    """
    opened.workspace.indexer.index_head()
    head, next_id = opened.workspace.head, opened.workspace.store.history.next_id
    key = next(key for key in OPERATIONS if key in case)
    tool, request = OPERATIONS[key]

    result = opened.call(tool, request(opened, case[key]))

    if risks := case.get("risks"):
        assert sorted(risk["code"] for risk in result.get("refusal", {}).get("risks", ())) == risks, result
        assert opened.workspace.head == head
        places = [f"{each['path']}:{each['line']}" for risk in result["refusal"]["risks"] for each in risk["places"]]
        assert sorted(places) == case.get("places", sorted(places)), result
        result = opened.call(tool, request(opened, case[key]) | {"accept": risks})
        assert sorted(risk["code"] for risk in result.get("acceptedRisks", ())) == risks, result
    assert result["status"] in {"either": ("applied", "refused")}.get(case["expect"], [case["expect"]]), result
    if result["status"] == "refused":
        assert result["refusal"]["message"] and result["refusal"]["hint"]
        assert result["refusal"]["code"] == case.get("code", result["refusal"]["code"]), result
        assert (opened.workspace.head, opened.workspace.store.history.next_id) == (head, next_id)
        return None
    warned = sorted({warning["code"] for warning in result.get("warnings", ())})
    assert warned == case.get("warns", warned), result
    assert result["semanticStatus"] == case.get("status", result["semanticStatus"]), result
    unjudged = sorted(each["path"] for each in result.get("unjudged", ()))
    assert unjudged == case.get("unjudged", unjudged), result
    after = opened.view
    for path, texts in case.get("has", {}).items():
        for text in texts:
            assert text in opened.text(path)
    for path, texts in case.get("lacks", {}).items():
        for text in texts:
            assert text not in opened.text(path)
    for entry in after.manifest.managed:
        text = opened.text(entry.path)
        assert text.startswith(BOM) == ("bom" in case.get("saved", ()))
        assert text.count("\r\n") == (text.count("\n") if "crlf" in case.get("saved", ()) else 0)
    assert_trees_match_a_fresh_parse(after)
    assert_facts_match_fresh_ones(after)
    return None if risks and not case.get("runs") else after
