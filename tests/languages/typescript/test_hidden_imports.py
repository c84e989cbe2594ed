"""A file that sees another in a way that its text does not show is checked with it, and found among its references."""

import json

import pytest

from pando.backend.languages.typescript.compiler import sessions


def config(**options):
    return json.dumps({"compilerOptions": {"strict": True, "module": "preserve", "types": [], **options}})


RUNTIME = "export namespace JSX { export interface IntrinsicElements { box: { size: number } } }\n"
GLOBAL, USER = "declare const size: number;\n", "export const text = size.toFixed();\n"
# Each has `size: number` in home.ts, which only its last file uses.
CASES = {
    "a script with an import in a comment": {"home.ts": f"/*\nimport x from 'y'\n*/\n{GLOBAL}", "user.ts": USER},
    "a script with an export in a namespace": {
        "home.ts": f"namespace N {{\nexport type T = 1;\n}}\n{GLOBAL}",
        "user.ts": USER,
    },
    "a script that begins with an alias": {"home.ts": f"import I = Intl;\n{GLOBAL}", "user.ts": USER},
    "the runtime of JSX": {
        "tsconfig.json": config(jsx="react-jsx", jsxImportSource="own", paths={"own/jsx-runtime": ["./home.ts"]}),
        "home.ts": RUNTIME,
        "user.tsx": "export const made = <box size={1} />;\n",
    },
    "the runtime of JSX by a pragma": {
        "tsconfig.json": config(jsx="react-jsx", paths={"own/jsx-runtime": ["./home.ts"]}),
        "home.ts": RUNTIME,
        "user.tsx": "/** @jsxImportSource own */\nexport const made = <box size={1} />;\n",
    },
    "a specifier that leads elsewhere in another project": {
        "tsconfig.json": None,
        "a/tsconfig.json": config(paths={"chosen": ["./own.ts"]}),
        "a/own.ts": "export const size = 1;\n",
        "a/index.ts": 'export * from "chosen";\n',
        "b/tsconfig.json": config(paths={"chosen": ["../home.ts"]}),
        "home.ts": f"export {GLOBAL}",
        "b/user.ts": f'import {{ size }} from "../a/index";\n{USER}',
    },
}


@pytest.mark.parametrize("spare_bytes", [0, sessions._MOST_SPARE_BYTES])
@pytest.mark.parametrize("case", CASES)
def test_the_user_is_checked_and_found(project, monkeypatch, case, spare_bytes):
    monkeypatch.setattr(sessions, "_MOST_SPARE_BYTES", spare_bytes)
    opened, user = project({"tsconfig.json": config(), **CASES[case]}), list(CASES[case])[-1]
    refusal = opened.refused("edit", file_path="home.ts", old_string="size: number", new_string="size: string")
    assert [place["path"] for place in refusal["places"]] == [user]
    where = {"references": {"symbolId": opened.symbol_id("size", "home.ts")}}
    found = opened.ok("browse-code", queries=[{"key": "uses", "select": "relationships", "where": where}])
    assert {item["path"] for item in found["results"][0]["items"]} == {user}
