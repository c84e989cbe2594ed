"""Go's compiler, on each module with its tests.

`go list -export` compiles each package and says which files it has, so that one which a build tag leaves out is not
taken for judged. `go build` then links the commands. `go vet` is left out: its opinions are no errors.
"""

import posixpath
import re
from collections.abc import Collection, Iterator

import msgspec

from pando.backend.languages.checkers.compilers.projects import affected, files_named
from pando.backend.languages.checkers.interface import Compiler, Finding, Invocation, Output, Report, Unusable
from pando.backend.languages.interface import Program
from pando.backend.model.paths import is_within

_OFFLINE = ("env", "GOPROXY=off", "go")
_OPTIONS = ("-buildvcs=false", "-gcflags=-e")
_FIELDS = "Dir,ImportPath,GoFiles,CgoFiles,Error,DepsErrors"
_ERROR = re.compile(r"^(\S[^\n:]*):(\d+)(?::(\d+))?: (.*(?:\n\t.*)*)", re.MULTILINE)
_LINKER_ERROR = re.compile(r"^# (\S+)\n(.+)", re.MULTILINE)
_NOT_DOWNLOADED = "GOPROXY=off"


class _Problem(msgspec.Struct, rename="pascal"):
    err: str
    pos: str = ""


class _Package(msgspec.Struct, rename="pascal"):
    import_path: str
    dir: str = ""
    go_files: list[str] = []
    cgo_files: list[str] = []
    error: _Problem | None = None
    deps_errors: list[_Problem] = []

    @property
    def files(self) -> list[str]:
        """The `main` that Go writes for a package's tests has an absolute path."""
        return [f"{self.dir}/{name}" for name in (*self.go_files, *self.cgo_files) if not posixpath.isabs(name)]


class Go(Compiler):
    name = "go"
    sources = (".go",)
    suffixes = (*sources, "go.mod", "go.sum", "go.work")

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        return self.invocations_for(program, program.manifest.by_path)

    def invocations_for(self, program: Program, changed: Collection[str]) -> Iterator[Invocation | Unusable]:
        modules = files_named(program, "go.mod")
        commands = (
            ("go", "version"),
            (*_OFFLINE, "list", "-e", "-export", "-test", *_OPTIONS, f"-json={_FIELDS}", "./..."),
            (*_OFFLINE, "build", "-o", "/dev/null", *_OPTIONS, "./..."),
        )
        for module in modules if files_named(program, "go.work") else affected(program, modules, changed):
            yield Invocation(self.name, module.folder, commands, cache_variable="GOCACHE", programs=("go",))

    def may_embed(self, program: Program, path: str, *, is_removed: bool) -> bool:
        above = (each for each in program.manifest.managed if each.language == "go" and is_within(path, each.folder))
        return is_removed and any(b"//go:embed" in program.content(each) for each in above)

    def read(self, outputs: list[Output]) -> Report:
        version, listed, built = outputs
        version.require_success()
        if _NOT_DOWNLOADED in listed.stdout + listed.stderr:
            raise ValueError("A module that the project needs is not downloaded. Run `go mod download`.")
        listed.require_success()
        texts = re.findall(r"^\{$.*?^\}$", listed.stdout, re.MULTILINE | re.DOTALL)
        packages = [msgspec.json.decode(text, type=_Package) for text in texts]
        findings = list(dict.fromkeys(_findings(packages)))
        is_broken = any(package.error or package.deps_errors for package in packages)
        if built.exit_code and not is_broken:
            files = {package.import_path: package.files[0] for package in packages if package.files}
            findings = [
                _finding(files[name], "", "", text)
                for name, text in _LINKER_ERROR.findall(built.stderr)
                if name in files
            ]
        if not findings and (is_broken or built.exit_code):
            raise built.unexpected()
        # Nothing that imports a broken package is compiled, and no types are checked in one that does not parse.
        stopped = any(package.deps_errors and package.files for package in packages)
        complete = not stopped and not any(each.message.startswith(("syntax error", "expected")) for each in findings)
        title = " ".join(version.stdout.split()[2:3]).replace("go", "go ", 1)
        return Report(findings, [path for package in packages for path in package.files], complete, title)


def _findings(packages: list[_Package]) -> Iterator[Finding]:
    for package in packages:
        for problem in filter(None, (package.error, *package.deps_errors)):
            text = f"{problem.pos}: {problem.err}" if problem.pos else problem.err
            if placed := _ERROR.findall(text):
                yield from (_finding(*each) for each in placed)
            elif problem is package.error and package.files:
                yield _finding(package.files[0], "", "", text)


def _finding(path: str, line: str, column: str, message: str) -> Finding:
    return Finding(posixpath.normpath(path), int(line or 1), int(column or 1), "go", " ".join(message.split()))
