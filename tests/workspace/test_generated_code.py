"""The checker reads the ignored code that the project's tools generate, as the project's own compiler does."""

import json

import pytest

from pando.backend.workspace import generations
from support.projects import write_files
from support.siblings import mode, output_of, sibling_of  # noqa: F401

CONFIG = {"compilerOptions": {"strict": True, "module": "preserve", "outDir": "out"}, "include": ["src", ".kit/types"]}
FILES = {
    ".gitignore": ".kit\nout\ndist\ngenerated\n/src/*.d.ts\n",
    "tsconfig.json": json.dumps(CONFIG),
    "package.json": '{"exports": "./dist/index.js"}',
    ".kit/types/routes.d.ts": 'type Route = "/";\n',
    "src/index.ts": 'export const home: Route = "/";\n',
}
ADD_ROUTE = """echo 'type Route = "/" | "/cart";' > .kit/types/routes.d.ts"""
USE_ROUTE = 'export const cart: Route = "/cart";'


def append(opened, code):
    return opened.call("insert", nodeId=str(opened.source("src/index.ts").root.id), position="body-end", code=code)


def errors(opened):
    query = {"key": "errors", "select": "diagnostics"}
    return [item["message"] for item in opened.ok("browse-code", queries=[query])["results"][0]["items"]]


@pytest.mark.usefixtures("mode")
def test_what_a_job_generates_is_checked_against_from_then_on(project):
    opened = project(FILES)
    assert append(opened, USE_ROUTE)["refusal"]["code"] == "new-diagnostics"
    output_of(opened, f"{ADD_ROUTE} && mkdir generated && echo 'export const version = 1;' > generated/client.ts")
    latest = opened.ok("history")["entries"][0]
    assert (latest["type"], latest["summary"]) == ("indexing", "update generated code")
    assert append(opened, USE_ROUTE)["semanticStatus"] == "checked"
    assert append(opened, 'export { version } from "../generated/client";')["semanticStatus"] == "checked"
    assert opened.ok("change", action="commit", message="Add a route")["reviewId"] == "1"
    assert (opened.checkout / ".kit/types/routes.d.ts").read_text() == FILES[".kit/types/routes.d.ts"]

    output_of(
        opened, "mv .kit/types/routes.d.ts .kit/types/none.d.ts && echo 'type Route = never' > .kit/types/none.d.ts"
    )
    assert errors(opened) == [f"""Type '"{route}"' is not assignable to type 'never'.""" for route in ("/", "/cart")]
    opened.ok("history", select="1")
    assert errors(opened) == [] and append(opened, USE_ROUTE)["status"] == "refused"


def test_build_output_and_code_that_comes_out_the_same_make_no_snapshot(project):
    opened = project(FILES)
    declarations = "out/index.d.ts dist/index.d.ts dist/other.d.ts src/index.d.ts"
    output_of(opened, f"mkdir out dist && touch {declarations} .kit/types/routes.d.ts .kit/cache.bin")
    assert opened.workspace.head == 1


def test_a_review_keeps_the_checks_that_ran_before_the_code_was_generated(project):
    opened = project(FILES | {"test.sh": "true\n", "build.sh": ADD_ROUTE})
    append(opened, "export const one = 1;")
    output_of(opened, "sh test.sh")
    output_of(opened, "sh build.sh")
    assert opened.workspace.head == 3
    opened.ok("change", action="commit", message="Add one")
    jobs = opened.ok("review-show", reviewId="1", by=None)["jobs"]
    assert {job["command"]: job["exact"] for job in jobs} == {"sh test.sh": True, "sh build.sh": True}


def test_the_siblings_older_code_does_not_replace_what_a_sync_brought(project):
    opened = project(FILES)
    sibling_of(opened)
    pulled = {".kit/types/routes.d.ts": 'type Route = "/" | "/cart";\n', "node_modules/new/package.json": "{}"}
    write_files(opened.checkout, pulled)
    assert opened.ok("sync", by=None)["dependenciesChanged"]
    output_of(opened, "true")
    assert append(opened, USE_ROUTE)["semanticStatus"] == "checked"


def test_code_is_taken_from_a_folder_that_is_too_large_to_copy(project, monkeypatch, pando_home):
    (pando_home / "config.toml").write_text('[capture]\noutput = [".kit/"]\n')
    monkeypatch.setattr(generations, "MAX_DERIVED_BYTES", 1000)
    opened = project(FILES | {".kit/cache/pack.bin": bytes(2000)})
    assert not (sibling_of(opened) / ".kit/cache").exists()
    assert errors(opened) == []
