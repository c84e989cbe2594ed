"""javac: through Maven or Gradle where the project has one, since only they know its class path, and else alone."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from pando.backend.languages.checkers.compilers.projects import affected, files_named, outermost
from pando.backend.languages.checkers.interface import Compiler, Finding, Invocation, Output, Report, Unusable
from pando.backend.languages.interface import Program
from pando.backend.model.manifest import Entry
from pando.backend.model.paths import is_within

_GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
# The line of code comes next, then a caret under the column, then details.
_ERROR = re.compile(r"^(\S.*?\.java):(\d+): error: (.*)(?:\n.*\n([ \t]*)\^((?:\n +\S.*)*))?", re.MULTILINE)
_NO_PACKAGE = re.compile(r"package \S+ does not exist")
_MAVEN_ERROR = re.compile(r"^\[ERROR\] (.+?\.java):\[(\d+)(?:,(\d+))?\] (.*(?:\n +\S.*)*)", re.MULTILINE)
_MAVEN = ("-B", "-V", "--offline", "--fail-at-end", "-Duser.language=en", "test-compile")
_MAVEN_LISTS = ("find", ".", "-name", "inputFiles.lst", "-exec", "cat", "{}", "+")
_SCRIPT_NAME = ".pando-sources.gradle"
_SCRIPT = b"""println "Gradle ${gradle.gradleVersion}"
allprojects {
    tasks.withType(JavaCompile) {
        outputs.upToDateWhen { false }
        doFirst { task ->
            task.source.each { println "compiles $it" }
            println "classpath ${task.classpath.files}"
        }
    }
}
"""
_GRADLE = ("--offline", "--no-daemon", "--no-build-cache", "--continue", "-q", "-I", _SCRIPT_NAME, "testClasses")
_LIST_NAME = ".pando-sources"
_JAVAC = 'out=$(mktemp -d) && javac "$@" -d "$out"; status=$?; rm -r "$out"; exit $status'
_JAVAC_OPTIONS = ("-J-Duser.language=en", "-J-XX:TieredStopAtLevel=1", "-version", "-encoding", "UTF-8", "-nowarn")


class _Java(Compiler):
    """An error of one phase keeps javac from the next, so a report with any is incomplete."""

    sources = (".java",)

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        return self.invocations_for(program, program.manifest.by_path)


class Maven(_Java):
    name = "mvn"
    suffixes = (".java", "pom.xml")

    def invocations_for(self, program: Program, changed: Collection[str]) -> Iterator[Invocation | Unusable]:
        for root in affected(program, (each for each in java_roots(program) if each.name == "pom.xml"), changed):
            tool, programs = _wrapped(program, root, "mvnw", "mvn")
            yield Invocation(self.name, root.folder, ((*tool, *_MAVEN), _MAVEN_LISTS), programs=programs)

    def read(self, outputs: list[Output]) -> Report:
        built, lists = outputs
        # It repeats the errors after this line.
        errors = _MAVEN_ERROR.findall(built.stdout.partition("[INFO] BUILD FAILURE")[0])
        findings = [_finding(path, line, int(column or 1), text) for path, line, column, text in errors]
        if not findings and (built.exit_code or "BUILD SUCCESS" not in built.stdout):
            raise Output(built.exit_code, built.stdout.partition("[ERROR]")[2], built.stderr).unexpected()
        title = re.search(r"Maven [\d.]+", built.stdout)
        return Report(findings, lists.stdout.splitlines(), not findings, title[0] if title else "")


class Gradle(_Java):
    name = "gradle"
    suffixes = (".java", ".gradle", ".gradle.kts", "gradle.properties", "libs.versions.toml")

    def invocations_for(self, program: Program, changed: Collection[str]) -> Iterator[Invocation | Unusable]:
        for root in affected(program, (each for each in java_roots(program) if each.name != "pom.xml"), changed):
            tool, programs = _wrapped(program, root, "gradlew", "gradle")
            script = {posixpath.join(root.folder, _SCRIPT_NAME): _SCRIPT}
            yield Invocation(self.name, root.folder, ((*tool, *_GRADLE),), script, programs=programs)

    def read(self, outputs: list[Output]) -> Report:
        (built,) = outputs
        judged = re.findall(r"^compiles (.+)", built.stdout, re.MULTILINE)
        return _report(built, judged, re.search(r"^Gradle \S+", built.stdout, re.MULTILINE))


class Javac(_Java):
    """On the sources that no build tool has, with the project's jars."""

    name = "javac"
    suffixes = (".java", ".jar")

    def invocations_for(self, program: Program, changed: Collection[str]) -> Iterator[Invocation | Unusable]:
        roots = [root.folder for root in java_roots(program)]
        files = [
            entry.path for entry in program.manifest if entry.kind == "file" and entry.path.endswith(self.suffixes)
        ]
        loose = [path for path in files if not any(is_within(path, root) for root in roots)]
        if sources := [path for path in loose if path.endswith(self.sources)]:
            jars = ":".join(path for path in loose if path.endswith(".jar"))
            listed = "".join('"./{}"\n'.format(re.sub(r'["\\]', r"\\\g<0>", path)) for path in sources)
            javac = ("sh", "-c", _JAVAC, "javac", *_JAVAC_OPTIONS, "-cp", jars or ".", f"@{_LIST_NAME}")
            lists = {_LIST_NAME: listed.encode(errors="replace")}
            yield Invocation(self.name, "", (javac, ("cat", _LIST_NAME)), lists, programs=("javac",))

    def read(self, outputs: list[Output]) -> Report:
        built, listed = outputs
        judged = [re.sub(r"\\(.)", r"\1", line[1:-1]) for line in listed.stdout.splitlines()]
        report = _report(built, judged, re.search(r"^javac \S+", built.stdout + built.stderr, re.MULTILINE))
        return replace(report, lacks_library=any(_NO_PACKAGE.match(each.message) for each in report.findings))


def java_roots(program: Program) -> list[Entry]:
    """One build file of each outermost project. Where a folder has both, it is Maven's."""
    files = sorted(files_named(program, "pom.xml", *_GRADLE_FILES), key=lambda entry: entry.name == "pom.xml")
    return list({entry.folder: entry for entry in outermost(files)}.values())


def _wrapped(program: Program, root: Entry, wrapper: str, tool: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The command, and the program that it needs. A project's wrapper runs the version that the project wants."""
    if posixpath.join(root.folder, wrapper) in program.manifest.by_path:
        return ("sh", wrapper), ("java",)
    return (tool,), (tool,)


def _report(built: Output, judged: list[str], title: re.Match[str] | None) -> Report:
    findings = [
        _finding(path, line, len(indent) + 1, message + details)
        for path, line, message, indent, details in _ERROR.findall(built.stderr.replace("\r", ""))
    ]
    if not title or bool(built.exit_code) != bool(findings):
        raise built.unexpected()
    return Report(findings, judged, not findings, title[0])


def _finding(path: str, line: str, column: int, message: str) -> Finding:
    return Finding(posixpath.normpath(path), int(line), column, "javac", " ".join(message.split()))
