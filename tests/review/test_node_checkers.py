"""Builds that are judged by the project's own vue-tsc, svelte-check and tsc."""

import json
import shutil
import subprocess
import threading

import pytest

from benchmarks.corpora import npm_packages
from pando.backend.jobs import run_to_end
from support.reviews import build, commit, edit, errors, person

VUE = ("vue@3.5.48", "vue-tsc@3.4.5", "typescript@6.0.3")
SVELTE_KIT = (
    *("svelte@5.63.0", "svelte-check@4.8.2", "@sveltejs/kit@2.70.4", "@sveltejs/vite-plugin-svelte@7.3.3"),
    *("vite@8.4.3", "typescript@6.0.3"),
)
OPTIONS = {"strict": True, "module": "esnext", "moduleResolution": "bundler", "skipLibCheck": True, "noEmit": True}
OPTIONS |= {"types": [], "lib": ["es2022"]}


def install(folder, name, *packages):
    shutil.copytree(npm_packages(name, *packages) / "node_modules", folder / "node_modules", symlinks=True)
    return folder


def component(script, template="<p />"):
    return f'<script setup lang="ts">\n{script}\n</script>\n<template>{template}</template>\n'


def test_vue_in_a_monorepo(project, checkout):
    app = {"scripts": {"type-check": "vue-tsc --build"}, "devDependencies": {"vue-tsc": "*"}}
    old = "class Cart {}\nnew Cart().total;"
    files = {
        "tsconfig.json": None,
        ".gitignore": "dist\n",
        "package.json": '{"workspaces": ["app", "lib"]}',
        "lib/package.json": '{"name": "lib", "exports": {".": {"types": "./dist/index.d.ts"}}}',
        "lib/src/index.ts": "export const price = 1;\n",
        "lib/dist/index.d.ts": "export declare const price: number;\n",
        "app/package.json": json.dumps(app),
        "app/tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "app/tsconfig.app.json": json.dumps({"compilerOptions": OPTIONS, "include": ["src"]}),
        "app/src/Price.vue": component('import { price } from "lib";', "{{ price.toFixed() }}"),
        "app/src/Old.vue": component(old),
    }
    folder = install(checkout(files), "vue-checker", *VUE)
    (folder / "node_modules/lib").symlink_to("../lib")
    opened = project(folder)

    # An old error may move, and its names may change. A file outside the config is Pando's to judge.
    correct = {
        "app/src/main.ts": 'import Price from "./Price.vue";\nexport default Price;\n',
        "app/src/Old.vue": component("\n" + old.replace("Cart", "Basket")),
        "app/attic/Loose.vue": component("const n: string = 1;"),
    }
    edit(opened, correct)
    built = build(opened)
    assert "vue-tsc 3.4.5 (the project's own)" in built["exactCompilerVersions"]
    assert [(each["path"], each["code"]) for each in built["diagnostics"]] == [("app/attic/Loose.vue", 2322)]
    edit(opened, {"app/attic/Loose.vue": component("const n: number = 1;")})
    assert build(opened)["status"] == "passed"

    # The library's built types are the base's, and vue-tsc says nothing of a component that does not parse.
    edit(opened, {"lib/src/index.ts": 'export const price = "1";\n', "app/src/Junk.vue": "@@@ junk\n"})
    refusal = opened.refused("change", action="commit", message="x")
    assert errors(refusal) == [("app/src/Junk.vue", 1, "syntax"), ("app/src/Price.vue", 4, 2551)]


def test_svelte_kit(project, checkout):
    described = {"type": "module", "scripts": {"check": "svelte-kit sync && svelte-check --tsconfig ./tsconfig.json"}}
    files = {
        ".gitignore": ".svelte-kit\n.env\n",
        ".env": "DECOY_KEY=decoy\n",
        "package.json": json.dumps(described | {"devDependencies": {"@sveltejs/kit": "*"}}),
        "svelte.config.js": "export default {};\n",
        "tsconfig.json": '{"extends": "./.svelte-kit/tsconfig.json", "compilerOptions": {"skipLibCheck": true}}',
        "src/routes/+page.svelte": "<p>Home</p>\n",
    }
    folder = install(checkout(files), "svelte-checker", *SVELTE_KIT)
    subprocess.run(["node_modules/.bin/svelte-kit", "sync"], cwd=folder, check=True)
    opened = project(folder)

    load = 'import { DECOY_KEY } from "$env/static/private";\nexport const load = () => ({ n: DECOY_KEY.length });\n'
    page = '<script lang="ts">\nimport type { PageProps } from "./$types";\nlet { data }: PageProps = $props();\n'
    page += "</script>\n{data.n.toFixed()}\n"
    edit(opened, {"src/routes/new/+page.server.ts": load, "src/routes/new/+page.svelte": page})
    built = build(opened)
    assert (built["status"], built.get("notes")) == ("passed", None)

    edit(opened, {"src/routes/new/+page.server.ts": load.replace(".length", ""), "src/routes/+page.svelte": "{#if}\n"})
    assert {(path, line) for path, line, _ in errors(build(opened))} == {
        ("src/routes/+page.svelte", 1),
        ("src/routes/new/+page.svelte", 5),
    }


@pytest.mark.parametrize("version", ["6.0.3", "7.1.2"])
def test_the_projects_own_typescript(project, checkout, version):
    files = {
        "package.json": '{"scripts": {"build": "tsc -b && vite build"}}',
        "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
        "tsconfig.app.json": json.dumps(
            {"compilerOptions": OPTIONS | {"types": ["kit/client"], "composite": True}, "include": ["src"]}
        ),
        "src/a.ts": "export const a = 1;\n",
        "src/b.ts": 'import { a } from "./a";\nexport const b: number = a;\nexport const old: 1 = 2;\n',
    }
    folder = install(checkout(files), f"typescript-{version}", f"typescript@{version}")
    (folder / "node_modules/kit").mkdir()
    (folder / "node_modules/kit/client.d.ts").write_text("interface ImportMeta { dev: boolean }\n")
    opened = project(folder)
    edit(opened, {"src/a.ts": "export const a = import.meta.dev;\n"})
    built = build(opened)
    assert errors(built) == [("src/b.ts", 2, 2322)]
    assert built["exactCompilerVersions"] == [f"typescript {version} (the project's own)"]
    edit(opened, {"src/a.ts": "export const Hidden = class { private n = 1; };\n", "src/b.ts": None})
    assert errors(build(opened)) == [("src/a.ts", 1, 4094)]


def test_importing_a_component_is_no_error_where_nothing_can_read_it(project):
    files = {"package.json": '{"scripts": {"check": "vue-tsc --noEmit"}}', "App.vue": component("")}
    opened = project(files | {"main.ts": "export {};\n"})
    edit(opened, {"main.ts": 'import App from "./App.vue";\nimport Gone from "./Gone.vue";\nexport { App, Gone };\n'})
    built = build(opened)
    assert errors(built) == [("main.ts", 2, 2307)]
    assert "vue-tsc was not used, since it is not installed." in built["notes"]


def with_vue_tsc(project, script):
    """A project whose installed vue-tsc is this script."""
    files = {
        "package.json": '{"scripts": {"check": "vue-tsc --noEmit"}}',
        "node_modules/vue-tsc/package.json": '{"version": "3.0.0", "bin": {"vue-tsc": "main.js"}}',
        "node_modules/vue-tsc/main.js": script,
        "a.ts": "export {};\n",
    }
    opened = project(files)
    edit(opened, {"a.ts": "export const a = 1;\n"})
    return opened


FINISHED = "console.log(process.cwd() + '/a.ts');"


@pytest.mark.parametrize(
    "fault", ["throw new Error('Broken')", "", "console.log('Usage')", f"{FINISHED} process.exit(2)"]
)
def test_a_checker_that_does_not_finish_properly_gives_no_pass(project, fault):
    # One that cannot run here at all holds up no commit, but the build says so.
    built = with_vue_tsc(project, fault).ok("change", action="commit", message="x")["build"]
    assert built["status"] == "unchecked" and "vue-tsc does not run here" in built["notes"][0]

    is_changed = "require('fs').readFileSync('a.ts', 'utf8').includes('const')"
    opened = with_vue_tsc(project, f"if ({is_changed}) {{ {fault} }} else {{ {FINISHED} }}")
    assert opened.refused("change", action="build")["code"] == "compiler-failed"
    assert "NOT BUILT" in opened.ok("change", action="commit", message="x", force=True)["warning"]


def test_a_checker_that_hangs_is_ended(project, monkeypatch):
    monkeypatch.setattr(run_to_end, "COMPILER_CALL_SECONDS", 0.5)
    opened = with_vue_tsc(project, f"{FINISHED} setInterval(() => {{}}, 1000)")
    assert "too long" in opened.refused("change", action="build")["message"]


def test_others_edit_while_a_commit_builds_and_it_stages_only_what_was_built(project, monkeypatch):
    opened = with_vue_tsc(project, "console.log(process.cwd() + '/a.ts')")
    read, built = run_to_end.Output, []

    def edit_during_the_first_build(*output):
        if not built:
            other = threading.Thread(target=edit, args=[opened, {"a.ts": "export const a = 2;\n"}])
            other.start()
            other.join(120)
            assert not other.is_alive()
        built.append(opened.text("a.ts"))
        return read(*output)

    monkeypatch.setattr(run_to_end, "Output", edit_during_the_first_build)
    review = commit(opened)
    assert len(built) == 2 and person(opened, "show", review)["snapshotId"] == str(opened.workspace.head)

    # The report is kept, also for another host, until gc.
    opened.reopen()
    assert build(opened)["status"] == "passed" and len(built) == 2
    opened.ok("gc", by=None)
    assert build(opened)["status"] == "passed" and len(built) == 3
