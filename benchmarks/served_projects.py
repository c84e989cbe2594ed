"""One real project for each language that a server serves, with the commands that build and test it."""

import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.corpora import cached, debian_files, debian_source


@dataclass(frozen=True)
class ServedProject:
    """`build` and `test` are shell commands. `outcomes` matches once for each test, with how it ended as its group.

    `symbol` is the path and name of the function that the benchmark takes.
    Paths that begin with one of `foreign` are code that the project only bundles.
    """

    fetch: Callable[[], Path]
    build: str
    test: str
    outcomes: str
    symbol: tuple[str, str]
    foreign: tuple[str, ...] = ()

    @contextlib.contextmanager
    def copy(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            yield shutil.copytree(self.fetch(), Path(folder, "project"), symlinks=True)


def shell(command: str, folder: Path) -> subprocess.CompletedProcess[str]:
    pipe, both = subprocess.PIPE, subprocess.STDOUT
    return subprocess.run(command, shell=True, cwd=folder, stdout=pipe, stderr=both, errors="replace", timeout=3600)


def _strsim() -> Path:
    return next(debian_files("librust-strsim-dev").glob("usr/share/cargo/registry/strsim-*"))


def _jargs() -> Path:
    """With the JUnit that its tests need."""

    def build(folder: Path) -> None:
        shutil.copytree(debian_source("jargs"), folder, dirs_exist_ok=True)
        shutil.copy(debian_files("junit") / "usr/share/java/junit.jar", folder / "junit.jar")

    return cached("jargs", build)


PROJECTS = {
    "go": ServedProject(
        partial(debian_source, "golang-github-gorilla-mux"),
        "go test -vet=off -c -o ../tests .",
        "../tests -test.v",
        r"--- (PASS|FAIL|SKIP)",
        ("mux.go", "NewRouter"),
    ),
    "rust": ServedProject(
        _strsim,
        "cargo test --offline --no-run --target-dir ../built",
        "cargo test --offline --no-fail-fast --target-dir ../built",
        r"(?m)^test .* \.\.\. (\w+)",
        ("src/lib.rs", "flat_index"),
    ),
    "java": ServedProject(
        _jargs,
        "javac -nowarn -cp junit.jar -d ../built $(find src -name '*.java')",
        "java -cp junit.jar:../built junit.textui.TestRunner jargs.test.gnu.AllTests",
        r"(?m)^(OK \(\d+ tests\)|Tests run:.*)",
        ("src/jargs/gnu/CmdLineParser.java", "addOption"),
    ),
    "c": ServedProject(
        partial(debian_source, "cjson"),
        "cmake -B ../built -DENABLE_CJSON_UTILS=On -DENABLE_CUSTOM_COMPILER_FLAGS=Off"
        " -DCMAKE_EXPORT_COMPILE_COMMANDS=On . && cmake --build ../built",
        "cd ../built && ctest -V",
        r"(?m):(PASS|FAIL|IGNORE)\b",
        ("cJSON.c", "cJSON_Duplicate"),
        foreign=("tests/unity/",),
    ),
    "cpp": ServedProject(
        partial(debian_source, "tinyxml2"),
        "make -s xmltest",
        "mkdir -p resources/out && ./xmltest",
        r"(?m)^\[(pass|fail)\]",
        ("tinyxml2.h", "ToInt"),
    ),
}
