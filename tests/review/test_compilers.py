"""`build` by the real compilers, and the project's checks by the real tools."""

import json
import shutil
import subprocess

import pytest

from pando.backend.languages.checkers.compilers.c_flags import CompileCommands
from support.processes import eventually
from support.projects import tree_of, write_files
from support.reviews import commit, edit, person
from support.siblings import skip_without

large = pytest.mark.languages
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId>
<version>1</version><properties>
<maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>3.5.3</version><dependencies><dependency>
<groupId>org.codehaus.plexus</groupId><artifactId>plexus-utils</artifactId><version>3.6.0</version>
</dependency></dependencies></plugin>
</plugins></build><dependencies><dependency><groupId>org.junit.jupiter</groupId>
<artifactId>junit-jupiter-engine</artifactId><version>5.14.4</version></dependency></dependencies></project>
"""
JAVA = {
    "src/main/java/shop/Cart.java": "package shop;\n// 🛒\npublic class Cart {\n"
    " public static int total() { return 1; } }\n",
    "src/test/java/Use.java": "// A user.\r\n\r\nclass Use { int sum = shop.Cart.total(); }\r\n",
}
# The first file declares `total`, which the second uses on its line 3.
PROJECTS = {
    "go": {
        "cart/cart.go": "package cart\n\ntype Cart struct{}\n\nfunc (Cart) Subtotal() int { return 1 }\n",
        "cmd/main_test.go": 'package main\r\nimport "shop/cart" // 🛒\r\nvar sum = cart.Cart{}.Subtotal()\r\n',
        "cmd/main.go": "package main\n\nfunc main() {}\n",
        "go.mod": "module shop\n\ngo 1.21\n",
    },
    "cargo": {
        "src/my cart.rs": "pub fn total() -> u8 { 1 }\n",
        "tests/use.rs": '// 🛒\r\n\r\nfn main() { println!("{}", shop::cart::total()) }\r\n',
        "src/lib.rs": '#[path = "my cart.rs"]\npub mod cart;\n',
        "benches/nightly.rs": "#![feature(test)]\nextern crate test;\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    },
    "javac": JAVA,
    "mvn": JAVA | {"pom.xml": POM},
    "gradle": JAVA | {"build.gradle": "plugins { id 'java' }\ncompileJava.options.encoding = 'UTF-8'\n"},
    "cc": {
        "include/my shop/cart.h": "static int total(void) { return 1; }\n",
        "src/use.c": '#include "my shop/cart.h" // 🛒\r\n\r\nint sum(void) { return total() + LIMIT; }\r\n',
        "Makefile": "CFLAGS = -DLIMIT=$(LIMIT)\n",
    },
    "c++": {
        "cart.h": "namespace shop { inline int total() { return 1; } }\n",
        "use.cpp": '#include "cart.h"\ntemplate <class T> concept Any = true;\nint sum = shop::total();\n',
        "CMakeLists.txt": "set(CMAKE_CXX_STANDARD 20)\n",
    },
}


@pytest.fixture
def shop(project, tmp_path):
    def opened(tool, more=None):
        skip_without(None if shutil.which(tool) else f"{tool} is not installed")
        if tool == "mvn":
            # Pando builds offline, from what the person's own build has downloaded.
            own = write_files(tmp_path / "own", PROJECTS[tool] | (more or {}))
            subprocess.run(["mvn", "-B", "-q", "test"], cwd=own, check=False)
        return project({"tsconfig.json": None, **PROJECTS[tool], **(more or {})})

    return opened


def built(opened, files):
    edit(opened, files)
    return opened.call("change", action="build")


def places(build):
    assert build["status"] == "failed", build
    return [(each["path"], each["line"]) for each in build["diagnostics"]]


def reasons(build):
    assert build["status"] == "unchecked", build
    return {each["path"]: each["reason"] for each in build["unjudged"]}


def assert_an_undefined_name_fails(opened, tool):
    (home, text), (user, _), *_ = PROJECTS[tool].items()
    checkout = tree_of(opened.checkout)
    passed = built(opened, {home: text.replace("1", "2")})
    assert passed["status"] == "passed", passed.get("notes") or passed
    assert any(character.isdigit() for character in passed["exactCompilerVersions"][0])

    failed = built(opened, {home: text.replace("total", "other")})
    assert places(failed) == [(user, 3)] and "total" in failed["diagnostics"][0]["message"]
    assert opened.refused("change", action="commit", message="Broken")["code"] == "new-diagnostics"
    assert tree_of(opened.checkout) == checkout
    edit(opened, {home: text})


@pytest.mark.parametrize(
    "tool", ["cc", "c++", *(pytest.param(each, marks=large) for each in ("cargo", "javac", "mvn", "gradle"))]
)
def test_an_undefined_name_fails_at_its_line_in_a_file_that_did_not_change(shop, tool):
    assert_an_undefined_name_fails(shop(tool), tool)


@pytest.mark.parametrize("tool", PROJECTS)
@pytest.mark.usefixtures("no_compilers")
def test_without_the_compiler_nothing_is_said_to_build(project, tool):
    opened = project({"tsconfig.json": None, **PROJECTS[tool]})
    home, text = next(iter(PROJECTS[tool].items()))
    assert f"there is no {tool} command" in reasons(built(opened, {home: text.replace("1", "2")}))[home]


@large
def test_a_file_that_no_module_names_is_unjudged(shop):
    assert list(reasons(built(shop("cargo"), {"src/stray.rs": "fn lost() { nothing() }\n"}))) == ["src/stray.rs"]


def test_go(shop):
    """It is one test, since each workspace compiles Go's library anew."""
    embedding = 'package cart\n\nimport _ "embed"\n\n//go:embed terms.txt\nvar terms string\n'
    opened = shop("go", {"cart/terms.go": embedding, "cart/terms.txt": "Terms."})
    assert_an_undefined_name_fails(opened, "go")
    assert list(reasons(built(opened, {"cart/a_plan9.go": "package cart\nvar lost = nothing\n"}))) == [
        "cart/a_plan9.go"
    ]
    edit(opened, {"cart/a_plan9.go": None})
    assert places(built(opened, {"cart/terms.txt": None})) == [("cart/terms.go", 5)]
    assert built(opened, {"cart/terms.go": None})["status"] == "passed"
    assert places(built(opened, {"cmd/main.go": "package main\n"})) == [("cmd/main.go", 1)]
    lost = 'package main\n\nimport _ "shop/lost"\n\nfunc main() {}\n'
    assert places(built(opened, {"cmd/main.go": lost})) == [("cmd/main.go", 3)]


def test_a_go_module_that_is_not_downloaded_is_no_error_of_the_code(shop):
    needing = {
        **dict.fromkeys(["cmd/main.go", "cmd/main_test.go"]),
        "go.mod": "module shop\n\ngo 1.21\n\nrequire example.com/absent v1.0.0\n",
        "go.sum": "".join(f"example.com/absent v1.0.0{part} h1:{'A' * 43}=\n" for part in ("", "/go.mod")),
        "cart/more.go": 'package cart\n\nimport _ "example.com/absent"\n',
    }
    build = built(shop("go", needing), {"cart/new.go": "package cart\n"})
    assert "does not run here" in reasons(build)["cart/new.go"] and "go mod download" in build["notes"][0]


def test_an_old_error_is_not_counted_and_one_that_stops_the_compiler_leaves_the_build_unchecked(shop):
    opened = shop("cc", {"old.c": "int old = nothing;\n", "windows.c": "#include <windows.h>\n"})
    assert built(opened, {"old.c": "int first;\nint old = nothing;\n"})["status"] == "passed"
    assert "windows.c" in reasons(built(opened, {"windows.c": "#include <windows.h>\nint lost = nothing;\n"}))


def test_a_header_that_is_not_found_is_an_error_only_if_the_change_removed_it(shop):
    opened = shop("cc")
    assert "library" in reasons(built(opened, {"new.c": '#include "Elsewhere.h"\n'}))["new.c"]
    assert places(built(opened, {"new.c": None, "include/my shop/cart.h": None})) == [("src/use.c", 1)]


@large
def test_new_uses_of_a_library_that_javac_lacks_are_no_errors(shop):
    text = "import org.absent.Tool;\nclass Old {}\n"
    opened = shop("javac", {"Old.java": text})
    assert "library" in reasons(built(opened, {"Old.java": text.replace("{}", "{ Tool tool; }")}))["Old.java"]


@pytest.mark.usefixtures("no_compilers")
def test_deleting_another_file_concerns_no_compiler(project):
    opened = project({"tsconfig.json": None, "notes.txt": "", **PROJECTS["gradle"], **PROJECTS["go"]})
    build = built(opened, {"notes.txt": None})
    assert (build["status"], build.get("notes", [])) == ("passed", [])


def test_an_error_in_a_librarys_template_is_at_the_projects_line(shop):
    text = "#include <algorithm>\nstruct A {};\nvoid f(A a) { std::max(a, a); }\n"
    assert places(built(shop("c++"), {"use.cpp": text})) == [("use.cpp", 3)]


def test_flags_come_from_the_database_or_the_flags_file(project):
    files = {
        "src/a.c": "",
        "lib/b.cc": "",
        "lib/compile_flags.txt": "-I\r\n../inc\r\n-Wall\r\n",
        ".gitignore": "build\n",
    }
    opened = project({"tsconfig.json": None, **files})
    command = (
        f"ccache /usr/bin/gcc -DA='\"b c\"' -I{opened.checkout}/inc -isystem /opt/x -fplugin=p -o a.o -c ../src/a.c"
    )
    listed = [{"directory": f"{opened.checkout}/build", "file": "../src/a.c", "command": command}]
    write_files(opened.checkout, {"build/compile_commands.json": json.dumps(listed)})
    commands = CompileCommands(opened.view)
    assert commands.command("src/a.c") == ("gcc", '-DA="0"', "-I", "inc", "-isystem", "/opt/x")
    assert commands.command("lib/b.cc") == ("c++", "-x", "c++", "-I", "inc")


# Each has a test that passes while `total` is 1.
TESTS = {
    "go": {
        "cmd/main_test.go": 'package main\nimport ("testing"; "shop/cart")\n'
        "func TestSum(t *testing.T) { if (cart.Cart{}).Subtotal() != 1 { t.Fail() } }\n"
    },
    "cargo": {"tests/use.rs": "#[test]\nfn sum() { assert_eq!(shop::cart::total(), 1) }\n"},
    "mvn": {
        "src/test/java/CartTest.java": "public class CartTest {\n"
        "@org.junit.jupiter.api.Test void testSum() { assert shop.Cart.total() == 1; } }\n"
    },
    "c++": {
        "use.cpp": '#include "cart.h"\nint main() { return shop::total() - 1; }\n',
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(shop CXX)\nadd_executable(use use.cpp)\n"
        "enable_testing()\nadd_test(sum use)\n",
    },
}


@large
@pytest.mark.parametrize(
    ("tool", "failure"), [("go", "TestSum"), ("cargo", "sum"), ("mvn", "CartTest.testSum"), ("c++", "sum")]
)
def test_a_review_is_judged_by_the_projects_own_tests(shop, tool, failure):
    opened = shop(tool, TESTS[tool])
    home, text = next(iter(PROJECTS[tool].items()))
    edit(opened, {home: text.replace("1", "2")})
    review = commit(opened)

    def ended():
        (check,) = person(opened, "show", review)["checks"]
        return check["state"] != "running" and check

    check = eventually(ended, 900)
    assert check["state"] == "failed" and [each.removesuffix("()") for each in check["failures"]] == [failure], check
