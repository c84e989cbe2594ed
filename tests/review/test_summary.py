"""The summary names what changed, once, and nothing else."""

import pytest

from support.reviews import commit, edit, person

ONE = "export function one() {\n  return 1;\n}\n"
TWO = "/** Twice. */\nexport function two(n: number) {\n  const twice = n * 2;\n  return twice;\n}\n"
THREE = "export function three() {\n  return 3;\n}\n"
CLASS = "export class Cart {\n  add() {\n    return 1;\n  }\n\n  clear() {\n    return 2;\n  }\n}\n"


def summary(opened):
    return [each["text"] for each in person(opened, "show", commit(opened))["summary"]]


@pytest.mark.parametrize(
    ("steps", "wanted"),
    [
        ([{"a.ts": f"{ONE}\n{THREE}"}], ["removed function two"]),
        ([{"a.ts": f"{TWO}\n{THREE}"}], ["removed function one"]),
        ([{"a.ts": f"{ONE}\n// Between.\n\n{TWO}\n{THREE}"}], ["changed a.ts"]),
        ([{"a.ts": f"{ONE}\n{THREE}"}, {"a.ts": f"{ONE}\n{TWO.replace('2', '4')}\n{THREE}"}], ["changed two in a.ts"]),
        ([{"a.ts": f"{ONE}\n{THREE}", "b.ts": f"{CLASS}\n{TWO}"}], ["moved two to b.ts"]),
        ([{"a.ts": f"{ONE}\n{THREE}"}, {"b.ts": f"{CLASS}\n{TWO}"}], ["moved two to b.ts"]),
        ([{"b.ts": CLASS.replace("  add() {\n    return 1;\n  }\n\n", "")}], ["removed method Cart.add"]),
        ([{"b.ts": CLASS.replace("1", "3") + "new Cart();\n"}], ["changed Cart.add and other lines in b.ts"]),
        ([{"b.ts": CLASS.replace("    return 1;\n", "")}], ["changed Cart.add in b.ts"]),
    ],
)
def test_each_declaration_is_named_for_what_happened_to_it(project, steps, wanted):
    opened = project({"a.ts": f"{ONE}\n{TWO}\n{THREE}", "b.ts": CLASS})
    for files in steps:
        edit(opened, files)
    assert summary(opened) == wanted


@pytest.mark.parametrize("way", ["tool", "at once", "file by file", "users first", "written anew"])
def test_a_renames_references_are_counted_however_it_was_made(project, way):
    files = {"a.ts": ONE} | {f"use{n}.ts": 'import { one } from "./a.js";\n\nconsole.log(one());\n' for n in range(5)}
    opened, renamed = project(files), {path: text.replace("one", "first") for path, text in files.items()}
    if way == "tool":
        opened.rename("one", "first")
    elif way == "at once":
        edit(opened, renamed)
    else:
        for path in sorted(renamed, reverse=way == "users first"):
            if way == "written anew" and path != "a.ts":
                edit(opened, {path: ""})
            edit(opened, {path: renamed[path]})
    assert summary(opened) == ["renamed one → first, 10 references"]
