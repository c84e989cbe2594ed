"""Which checks a project has, and which failures a run has."""

import json

import pytest

from pando.backend.review.checks.failures import Failures
from pando.backend.review.checks.find import found_checks
from pando.backend.review.checks.plan import plan_checks
from support.reviews import edit

PYTEST = "python3 -m pytest -rfE --maxfail=0 --continue-on-collection-errors"
DIRECT = 'export PATH="$PWD/node_modules/.bin:$PATH" && '


def package(**scripts):
    return json.dumps({"scripts": {name.replace("_", ":"): body for name, body in scripts.items()}})


PROJECTS = {
    "placeholder": ({"package.json": package(test='echo "Error: no test specified" && exit 1', dev="vite")}, {}),
    "not json": ({"package.json": "{"}, {}),
    "scripts": (
        {"package.json": "\ufeff" + package(test="vitest", lint="eslint .", build="tsc")},
        {"test": "npm test", "lint": "npm run lint", "build": "npm run build"},
    ),
    "another that does not watch": (
        {"package.json": package(test="jest --watch", test_ci="jest")},
        {"test": "npm run test:ci"},
    ),
    "watches in a second script": (
        {"package.json": package(test="npm run unit", unit="jest --watchAll -w 2")},
        {"test": f"{DIRECT}jest -w 2"},
    ),
    "told not to watch": ({"package.json": package(test="jest --watchAll=false")}, {"test": "npm test"}),
    "angular": ({"package.json": package(test="ng test")}, {"test": f"{DIRECT}ng test --watch=false"}),
    "monorepo": (
        {
            "package.json": package(build="tsc -b"),
            "pnpm-workspace.yaml": "packages: [packages/*]",
            "packages/my cart/package.json": package(test="vitest", build="tsc"),
            "examples/one/package.json": package(test="vitest"),
        },
        {"build": "pnpm run build", "packages/my cart: test": "pnpm run build && cd './packages/my cart' && pnpm test"},
    ),
    "manager not installed": ({"package.json": package(test="jest"), "yarn.lock": ""}, {"test": "npm test"}),
    "pytest behind make": (
        {"tests/test_a.py": "def test_a(): pass", "Makefile": "test:\n\tuv run pytest\nlint: x\n\truff check\n"},
        {"pytest": PYTEST, "make lint": "make -k lint"},
    ),
    "django": (
        {"server/manage.py": "import django", "server/app/tests.py": "class A(TestCase): pass"},
        {"server: django": "cd ./server && python3 manage.py test"},
    ),
    "unittest": ({"tests/test_a.py": "class A(TestCase): pass"}, {"unittest": "python3 -m unittest discover -s tests"}),
    "cargo and go": (
        {"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": "", "tool/go.mod": ""},
        {"cargo": "cargo test --workspace --no-fail-fast", "tool: go": "cd ./tool && go test ./..."},
    ),
    "java": (
        {"pom.xml": "", "core/pom.xml": "", "app/build.gradle.kts": "", "app/gradlew": "", "app/lib/build.gradle": ""},
        {"maven": "mvn -B --fail-at-end test", "app: gradle": "cd ./app && sh gradlew --no-daemon --continue test"},
    ),
    "dotnet": (
        {"My Shop.sln": "", "Shop/Shop.csproj": "", "tests/A/A.csproj": "Microsoft.NET.Test.Sdk"},
        {"dotnet build": "dotnet build './My Shop.sln'", "dotnet test": "dotnet test './My Shop.sln'"},
    ),
    "dotnet without tests": ({"Shop.csproj": ""}, {"dotnet build": "dotnet build ./Shop.csproj"}),
    "dart": (
        {"pubspec.yaml": "", "test/a_test.dart": "", "android/build.gradle": ""},
        {"dart analyze": "dart analyze --no-fatal-warnings", "dart test": "dart test"},
    ),
    "clojure": (
        {"deps.edn": "{:aliases {:test {:exec-fn a/b}}}", "a/project.clj": "", "b/bb.edn": "{:tasks {test (run)}}"},
        {"clojure": "clojure -X:test", "a: lein": "cd ./a && lein test", "b: bb": "cd ./b && bb test"},
    ),
    "make": ({"Makefile": "test := 1\r\nall check: a\r\n\t./a\r\n"}, {"make check": "make -k check"}),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_found(name, project, monkeypatch):
    monkeypatch.setattr("pando.backend.review.checks.find._is_installed", lambda _, program: program != "yarn")
    files, expected = PROJECTS[name]
    assert {check.name: check.command for check in found_checks(project(files).view)} == expected


def test_scripts_that_a_change_alters_or_removes_also_run_as_before(project):
    shop = project({"package.json": package(test="npm run unit", unit="jest", lint="eslint"), "a.test.txt": "x"})
    before = shop.view
    edit(shop, {"package.json": package(test="npm run unit", unit="true"), "a.test.txt": None, "conftest.py": ""})
    plan = plan_checks(before, shop.view)
    assert [check.name for check in plan.checks] == ["test", "test (as before)", "lint (as before)"]
    assert json.loads(plan.checks[1].restored["package.json"])["scripts"]["unit"] == "jest"
    assert plan.warnings == [
        "The change alters the check test, from `npm run unit; jest` to `npm run unit; true`.",
        "The change removes the check lint.",
        "The change edits what the checks run, or their settings: conftest.py.",
        "The change deletes 1 file of tests: a.test.txt.",
    ]


@pytest.mark.parametrize(
    "form",
    [
        "FAILED tests/test_a.py::{name} - assert {n} == 0",
        "SUBFAILED(url='a b') tests/test_a.py::Cart::{name} - AssertionError: {n} != 0",
        "FAIL: {name} (app.tests.Cart.{name})",
        "    not ok {n} - {name}",
        "✖ {name} ({n}.5ms)",
        "  ● cart > {name}",
        " FAIL  src/a.test.ts > cart > {name}",
        "--- FAIL: {name} (0.0{n}s)",
        "test cart::{name} ... FAILED",
        "[ERROR] shop.CartTest.{name} -- Time elapsed: 0.0{n} s <<< FAILURE!",
        "CartTest > {name}() FAILED",
        "\t  {n} - {name} (Failed)",
        "  Failed Shop.Tests.{name} [{n} ms]",
        "00:0{n} +{n} -1: test/cart_test.dart: {name} [E]",
        "FAIL in ({name}) (cart_test.clj:{n})",
        "src/a.ts({n},7): error TS2304: Cannot find name '{name}'.",
        "  {n}:3  error  '{name}' is not defined  no-undef",
        "{name} is wrong, in {n} ms\n    at run (file:///tmp/x{n}/a.js:{n}:1)",
    ],
)
def test_a_failure_is_the_same_in_another_run_and_unlike_another(form):
    def run(n, *names):
        return Failures.of("\r\n".join([f"ok {n}", *(form.format(name=name, n=n) for name in names)]), "1")

    old = run(1, "alpha")
    assert run(2, "alpha").beyond(old, {}) == []
    for names in (["alpha", "beta"], ["beta"]):
        (new,) = run(3, *names).beyond(old, {})
        assert "beta" in new


def test_a_moved_test_keeps_its_failure_and_a_count_is_enough():
    old, new = (Failures.of(f"FAILED {path}::test_a", "1") for path in ("a.py", "b.py"))
    assert new.beyond(old, {}) and not new.beyond(old, {"a.py": "b.py"})
    assert Failures.of("2 failed, 1 passed", "1").beyond(Failures.of("1 failed, 2 passed", "1"), {})
