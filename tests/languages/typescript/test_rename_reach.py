"""A rename is not checked in the files that cannot tell, and is in all that can."""

import json

import pytest

from pando.backend.languages.typescript.language import TypeScript

CONFIG = {"strict": True, "module": "commonjs", "jsx": "react", "jsxFactory": "h", "noUnusedLocals": True, "types": []}
IMPORT = 'import { Old } from "./home";\n'


def opened_with(project, path, user, name="Old"):
    home = f"export function {name}() {{ return null; }}\n"
    return project({"tsconfig.json": json.dumps({"compilerOptions": CONFIG}), "home.ts": home, path: user})


def test_a_file_that_only_imports_and_uses_it_is_not_checked(project, monkeypatch):
    opened = opened_with(project, "user.ts", IMPORT + "export const used: typeof Old = Old;\nOld();\n")
    checked, diagnostics = [], TypeScript.diagnostics

    def noting(self, program, entries):
        checked.extend(entry.path for entry in entries)
        return diagnostics(self, program, entries)

    monkeypatch.setattr(TypeScript, "diagnostics", noting)
    assert opened.rename("Old", "New", "home.ts")["semanticStatus"] == "checked"
    assert checked == ["home.ts"]


@pytest.mark.parametrize(
    ("path", "user", "old", "new"),
    [
        ("user.ts", IMPORT + "Old();\nexport type New = 1;\nexport function New() {}\n", "Old", "New"),
        ("user.ts", IMPORT + "Old();\n", "Old", "require"),
        ("user.ts", IMPORT + "Old();\n", "Old", "arguments"),
        ("user.ts", 'import { _old } from "./home";\n', "_old", "plain"),
        (
            "user.tsx",
            IMPORT + "declare global { const h: any; namespace JSX { interface IntrinsicElements {} } }\n<Old />;\n",
            "Old",
            "lower",
        ),
    ],
)
def test_a_file_that_can_tell_refuses(project, path, user, old, new):
    opened = opened_with(project, path, user, old)
    refusal = opened.refused("rename-symbol-and-refs", symbolId=opened.symbol_id(old, "home.ts"), newName=new)
    assert refusal["code"] in ("new-diagnostics", "binding-changed", "invalid-name")


@pytest.mark.parametrize(
    ("options", "before", "tag", "renamed"),
    [
        ({"jsxFragmentFactory": "Frag"}, "", "<\n // why\n></>", "Frag"),
        ({"jsxFragmentFactory": "Frag"}, "", "< ></>", "Frag"),
        ({}, "", "<b / >", "h"),
        ({"jsxFactory": None}, "/** Uses its own. @jsx h */\n", "<b/>", "h"),
        ({"jsxFactory": None}, "/** @jsx h */\n/** @jsxfrag Frag */\n", "<></>", "Frag"),
    ],
)
def test_a_factory_of_jsx_is_not_renamed_away(project, options, before, tag, renamed):
    config = CONFIG | {"noUnusedLocals": False, "strict": False} | options
    opened = project(
        {
            "tsconfig.json": json.dumps({"compilerOptions": config}),
            "home.ts": "export const h: any = 1, Frag: any = 2;\n",
            "user.tsx": f'{before}import {{ h, Frag }} from "./home";\nexport const made = {tag};\n',
        }
    )
    refusal = opened.refused("rename-symbol-and-refs", symbolId=opened.symbol_id(renamed, "home.ts"), newName="Other")
    assert refusal["code"] in ("new-diagnostics", "binding-changed")
