"""The checks of projects in Rust, Go, Java, C, C++, C#, Dart and Clojure, each by its usual tool."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.review.checks.records import ProjectCheck
from pando.backend.workspace.file_trees import FileTree

_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
_SOLUTIONS = (".sln", ".slnx")
_CMAKE = (
    'out=$(mktemp -d) && cmake -S . -B "$out" && cmake --build "$out" && ctest --test-dir "$out" --output-on-failure'
)
_Commands = Iterator[tuple[str, str]]


class Folder:
    def __init__(self, tree: FileTree, path: str) -> None:
        self.tree, self.path = tree, path
        self.names = [entry.name for entry in tree.view.manifest.children.get(path, ())]

    def read(self, name: str) -> bytes:
        return self.tree[posixpath.join(self.path, name)].content

    def has(self, *names: str) -> bool:
        return any(name in self.names for name in names)

    def ending(self, *suffixes: str) -> list[str]:
        return [name for name in self.names if name.endswith(suffixes)]

    @property
    def around(self) -> list["Folder"]:
        return [Folder(self.tree, each) for each in ("", *folders_of(self.path)) if self.path]

    def is_top_with(self, *names: str) -> bool:
        return self.has(*names) and not any(each.has(*names) for each in self.around)


def toolchain_checks(folder: Folder) -> Iterator[ProjectCheck]:
    """A member of a larger build has none of its own."""
    for commands in (_native, _java, _dotnet, _dart, _clojure):
        yield from (ProjectCheck.within(folder.path, name, command) for name, command in commands(folder))


def _native(folder: Folder) -> _Commands:
    if folder.has("Cargo.toml") and not any(b"[workspace" in each.read("Cargo.toml") for each in folder.around):
        yield "cargo", "cargo test --workspace --no-fail-fast"
    if folder.has("go.mod"):
        yield "go", "go test ./..."
    if folder.is_top_with("CMakeLists.txt"):
        yield "cmake", _CMAKE


def _java(folder: Folder) -> _Commands:
    if folder.is_top_with("pom.xml"):
        yield "maven", f"{'sh mvnw' if folder.has('mvnw') else 'mvn'} -B --fail-at-end test"
    elif folder.is_top_with(*_GRADLE_FILES) and not any(each.has("pubspec.yaml") for each in folder.around):
        yield "gradle", f"{'sh gradlew' if folder.has('gradlew') else 'gradle'} --no-daemon --continue test"


def _dotnet(folder: Folder) -> _Commands:
    if any(each.ending(*_SOLUTIONS) for each in folder.around):
        return
    manifest = folder.tree.view.manifest
    for name in (folder.ending(*_SOLUTIONS) or folder.ending(".csproj"))[:1]:
        projects = (each for each in manifest if each.name.endswith(".csproj") and is_within(each.path, folder.path))
        yield "dotnet build", f"dotnet build {shlex.quote(f'./{name}')}"
        # Without a project of tests, `dotnet test` passes and compiles nothing.
        if any(re.search(rb"(?i)Test\.Sdk|xunit|nunit|tunit", folder.tree.view.content(each)) for each in projects):
            yield "dotnet test", f"dotnet test {shlex.quote(f'./{name}')}"


def _dart(folder: Folder) -> _Commands:
    if folder.has("pubspec.yaml"):
        is_flutter = re.search(rb"sdk:\s*flutter", folder.read("pubspec.yaml"))
        tool, lenient = ("flutter", " --no-fatal-infos") if is_flutter else ("dart", "")
        yield f"{tool} analyze", f"{tool} analyze --no-fatal-warnings{lenient}"
        if folder.has("test"):
            yield f"{tool} test", f"{tool} test"


def _clojure(folder: Folder) -> _Commands:
    """`deps.edn` has no tests of its own, only the custom of an alias named `:test` that starts a runner."""
    if folder.has("project.clj"):
        yield "lein", "lein test"
    elif runner := re.search(rb"(?s):test\s*\{.*?:(exec-fn|main-opts)", folder.read("deps.edn")):
        yield "clojure", f"clojure -{'X' if runner[1] == b'exec-fn' else 'M'}:test"
    elif re.search(rb"(?s):tasks.*[\s{]test\s+[{(]", folder.read("bb.edn")):
        yield "bb", "bb test"
