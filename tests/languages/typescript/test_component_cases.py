"""The cases of tests/cases/components/. Each is a folder of one project, so that one run of a judge serves them all.

A case is as in support/cases.py. If it applies, the framework's own checker must find no error in it, and its `Main`
component must render what it did before.
"""

import pytest

from benchmarks.components import own_errors, rendered
from support.cases import BOM, OPERATIONS, as_saved, cases_in
from support.components import SETTINGS, install_above
from support.invariants import assert_facts_match_fresh_ones, assert_trees_match_a_fresh_parse
from support.projects import write_files


def carry_out(opened, case):
    key = next(key for key in OPERATIONS if key in case)
    tool, request = OPERATIONS[key]
    paths = ("at", "path", *(["to"] if key.startswith("move") else []))
    asked = request(
        opened, {name: f"{case['id']}/{each}" if name in paths else each for name, each in case[key].items()}
    )

    result = opened.call(tool, asked)

    if "risks" in case:
        risks = result.get("refusal", {}).get("risks", ())
        places = [f"{each['code']} {place['path']}:{place['line']}" for each in risks for place in each["places"]]
        assert sorted(place.replace(f"{case['id']}/", "") for place in places) == case["risks"], result
    elif "code" in case:
        assert result.get("refusal", {}).get("code") == case["code"], result
    else:
        assert (result["status"], result.get("semanticStatus")) == ("applied", "checked"), result
    for path, texts in case.get("has", {}).items():
        for text in texts:
            assert text in opened.text(f"{case['id']}/{path}")
    for path in case["files"] if key != "move_file" else ():
        text, saved = opened.text(f"{case['id']}/{path}"), case.get("saved", ())
        assert text.startswith(BOM) == ("bom" in saved)
        assert text.count("\r\n") == (text.count("\n") if "crlf" in saved else 0)


@pytest.mark.parametrize("framework", ["vue", "svelte"])
def test_cases(framework, project, checkout, tmp_path, subtests):
    install_above(tmp_path, framework)
    cases = cases_in(f"components/{framework}")
    before = {f"{case['id']}/{path}": text for case in cases for path, text in as_saved(case).items()}
    opened = project(checkout(SETTINGS | before))
    opened.workspace.indexer.index_head()

    for case in cases:
        with subtests.test(case["id"]):
            carry_out(opened, case)

    view = opened.view
    assert_trees_match_a_fresh_parse(view)
    assert_facts_match_fresh_ones(view)
    files = {f"before/{path}": text for path, text in before.items()}
    files |= {f"after/{entry.path}": view.content(entry) for entry in view.manifest.managed}
    both = write_files(tmp_path / "both", SETTINGS | files)
    assert own_errors(framework, both) == []
    html = rendered(framework, both, [path for path in files if path.endswith(f"/Main.{framework}")])
    for case in cases:
        then, now = (html[f"{side}/{case['id']}/Main.{framework}"] for side in ("before", "after"))
        with subtests.test(f"{case['id']} renders"):
            assert not then.startswith("Error") and now == then
