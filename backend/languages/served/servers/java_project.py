"""Describing a program to jdtls as one Eclipse project.

Its own import of Maven and Gradle wants the network, and takes longer than the build. So the source folders are read
off the `package` lines, and the libraries off what the build tool prints while it compiles.
"""

import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import quoteattr

from pando.backend.languages.checkers.compilers.java import Gradle, Maven
from pando.backend.languages.checkers.interface import Invocation
from pando.backend.languages.interface import Program
from pando.backend.languages.served.machine import Mirror
from pando.backend.model.manifest import Entry
from pando.backend.model.text import printable

_PACKAGE = re.compile(rb"(?s)(?>(?:\xef\xbb\xbf|\s|//[^\n]*|/\*.*?\*/|@[\w.]+(?:\([^)]*\))?)*)package\s+([^\s;]+)")
_CLASSPATH = re.compile(
    r"^(?:classpath|\[DEBUG\] +\(f\) (?:testPath|compilePath|classpathElements) =) \[(.*)\]", re.MULTILINE
)
_PROJECT = b"""<projectDescription><name>project</name>
<buildSpec><buildCommand><name>org.eclipse.jdt.core.javabuilder</name></buildCommand></buildSpec>
<natures><nature>org.eclipse.jdt.core.javanature</nature></natures></projectDescription>
"""
_ENCODING = b"eclipse.preferences.version=1\nencoding/<project>=UTF-8\n"
# The checkout's build output is there as links to read, and the build has to write its own.
_UNLINK_OUTPUT = ("find", ".", "(", "-name", "target", "-o", "-name", "build", ")", "-lname", "/*", "-delete")
_GENERATED = (
    "find",
    ".",
    "-regex",
    r".*/\(target/generated-[a-z-]*\|build/generated/sources?/[^/]*/[^/]*\)/[^/]*",
    "-type",
    "d",
)


def package_of(text: bytes) -> str:
    match = _PACKAGE.match(text)
    return match[1].decode(errors="replace") if match else ""


def source_root(entry: Entry, package: str) -> str:
    return f"/{entry.folder}".removesuffix(f"/{package.replace('.', '/')}").strip("/")


def write_project(mirror: Mirror, program: Program, roots: Iterable[str]) -> None:
    mirror.run(_UNLINK_OUTPUT)
    mirror.run(["find", ".", "-name", ".project", "-delete"])
    jars = [*_libraries(mirror, program), *(entry.path for entry in program.manifest if entry.name.endswith(".jar"))]
    generated = (each.removeprefix("./") for each in mirror.run(_GENERATED).stdout.splitlines())
    folders = sorted({*roots, *generated})
    entries = [_entry("con", "org.eclipse.jdt.launching.JRE_CONTAINER"), _entry("output", ".pando-classes")]
    for folder in folders:
        inner = (f"{each.removeprefix(folder).lstrip('/')}/" for each in folders if _is_below(each, folder))
        entries.append(_entry("src", folder, "|".join(["module-info.java", *inner])))
    entries += (_entry("lib", jar) for jar in dict.fromkeys(jars))
    mirror.put(".project", _PROJECT)
    mirror.put(".settings/org.eclipse.core.resources.prefs", _ENCODING)
    mirror.put(".classpath", "\n".join(["<classpath>", *entries, "</classpath>"]).encode())


def _libraries(mirror: Mirror, program: Program) -> Iterator[str]:
    for tool, verbose in ((Maven(), ("-X",)), (Gradle(), ())):
        for invocation in (each for each in tool.invocations(program) if isinstance(each, Invocation)):
            for path, content in invocation.files.items():
                mirror.put(path, content)
            printed = mirror.run([*invocation.commands[0], *verbose], invocation.folder).stdout
            paths = (path for listed in _CLASSPATH.findall(printed) for path in listed.split(", "))
            yield from (path for path in paths if path.endswith(".jar") and not path.startswith(f"{mirror.root}/"))


def _is_below(path: str, folder: str) -> bool:
    return path != folder and (not folder or path.startswith(f"{folder}/"))


def _entry(kind: str, path: str, excluding: str = "") -> str:
    more = f" excluding={quoteattr(printable(excluding))}" if excluding else ""
    return f'<classpathentry kind="{kind}" path={quoteattr(printable(path))}{more}/>'
