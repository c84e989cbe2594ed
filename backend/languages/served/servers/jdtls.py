"""Java, through Eclipse's jdtls. Its diagnostics may be of an earlier text, so javac judges edits."""

import os
import posixpath
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from pando.backend.languages.checkers.compilers.java import Gradle, Javac, Maven
from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Client, Location
from pando.backend.languages.lsp.connection import Launch
from pando.backend.languages.served.analysis import Analysis
from pando.backend.languages.served.description import ServerDescription
from pando.backend.languages.served.installed import Need
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.machine import Mirror
from pando.backend.languages.served.names import Answer, Mention, answer_at
from pando.backend.languages.served.servers.java_flows import TYPES
from pando.backend.languages.served.servers.java_project import package_of, source_root, write_project
from pando.backend.languages.served.servers.java_risks import java_risks
from pando.backend.languages.treesitter.description import words
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.cache import Cache
from pando.backend.model.facts import Declaration, Diagnostic
from pando.backend.model.ids import VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node

_SETTINGS = {
    "autobuild": {"enabled": False},
    "import": {"maven": {"enabled": False}, "gradle": {"enabled": False}},
    "edit": {"validateAllOpenBuffersOnChanges": False},
}
_JVM = ("-Xms128m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8")
_OTHER_CODE = (".kt", ".kts", ".groovy", ".scala", ".clj", ".jsp", ".fxml", ".aj")
_NAMING_CLASSES = (".xml", ".properties", ".yml", ".yaml", ".gradle", ".MF", ".factories", ".imports", ".pro")
_NO_NAMES = words("package_declaration labeled_statement break_statement continue_statement")


class Jdtls(ServerDescription):
    needs = (Need("jdtls", None), Need("javac", ("-version",)))
    install = "conda install -c conda-forge jdtls"
    compilers = (Maven(), Gradle(), Javac())
    settings = re.compile(r"(?:^|/)(?:pom\.xml|gradle\.properties|libs\.versions\.toml)$|\.(?:jar|gradle(?:\.kts)?)$")
    reserved = words(
        "_ abstract assert boolean break byte case catch char class const continue default do double else enum "
        "extends false final finally float for goto if implements import instanceof int interface long native new null "
        "package private protected public return short static strictfp super switch synchronized this throw throws "
        "transient true try void volatile while"
    )
    opens_changes = True
    most_open = 200

    def __init__(self) -> None:
        self._packages: Cache[VersionId, str] = Cache(100_000)
        self._ready: Client | None = None

    def set_up(self, mirror: Mirror, program: Program) -> None:
        write_project(mirror, program, self._roots(program))

    def set_up_key(self, analysis: Analysis) -> Hashable:
        program = analysis.program
        return self._roots(program), tuple(each for each in program.manifest if self.settings.search(each.path))

    def launch(self, mirror: Mirror, paths: Mapping[str, str]) -> Launch:
        """It keeps nothing between starts, since it would trust what it remembers of another program's files."""
        command = [paths["jdtls"], *(f"--jvm-arg={each}" for each in _JVM), "-data", str(mirror.cache / "data")]
        mirror.run(["rm", "-rf", command[-1]])
        prefix, variables = Path(paths["jdtls"]).parents[1], {}
        if (prefix / "conda-meta").is_dir():
            # Conda's launcher counts on an active environment, which also has the Java that it needs.
            search_path = os.pathsep.join([str(prefix / "bin"), mirror.variables["PATH"]])
            variables = {"CONDA_PREFIX": str(prefix), "JAVA_HOME": str(prefix / "lib/jvm"), "PATH": search_path}
        # Without class files it would say nothing of a name that a library declares.
        options = {"settings": {"java": _SETTINGS}, "extendedClientCapabilities": {"classFileContentsSupport": True}}
        return Launch("jdtls", command, mirror.root, variables, {"java": _SETTINGS}, options=options)

    def await_text(self, client: Client) -> None:
        """It answers from the old text until it has parsed the new, and forgets to if another arrives meanwhile.

        A request for symbols waits for the parse.
        """
        client.connection.request("textDocument/documentSymbol", {"textDocument": {"uri": "untitled:none"}})

    def is_ready(self, client: Client) -> bool:
        if client.latest.get("language/status", {}).get("type") == "ServiceReady":
            self._ready = client
        return self._ready is client

    def judge_change(self, before: Analysis, after: Analysis, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        """Without a library, each new use of it would be an error. The files are then unjudged."""
        return [] if added and after.compiled.lacks_library and before.compiled.lacks_library else list(added)

    def is_name(self, token: Node) -> bool:
        """A label is none, nor is a part of a package's name."""
        whole = next(each for each in (token, *token.ancestors()) if each.owner.kind != "scoped_identifier")
        is_imported_from = whole.owner.kind == "import_declaration" and not any(
            map(str.isupper, whole.source.text[whole.start : token.end].decode())
        )
        return whole.owner.kind not in _NO_NAMES and not (is_imported_from and token.end < whole.owner.end - 1)

    def locate(self, client: Client, path: Path, mentions: Sequence[Mention]) -> list[list[Answer]]:
        answers = super().locate(client, path, mentions)
        for mention, own in zip(mentions, answers, strict=True):
            token = mention.token
            if own and (namesake := _namesake(token)):
                own.append(answer_at(client, path, namesake))
            elif not own and token.text == "length" and token.field == "field":
                own.append(Answer((), "an array"))
        return answers

    def ties(self, client: Client, path: Path, declaration: Declaration) -> list[Location]:
        """It gives only one method that is overridden, and takes a nested class's namesake for an implementation."""
        assert declaration.name_node
        (own,) = answer_at(client, path, declaration.name_node).locations
        below = [each for each in super().ties(client, path, declaration) if _overridden(client, each)]
        return [*_overridden(client, own), *below]

    def scope_of(self, grammar: DescribedLanguage, declaration: Declaration) -> Node | None:
        node = declaration.node
        if declaration.kind == "type-parameter":
            return node.owner
        return None if node.owner.kind == "record_declaration" else super().scope_of(grammar, declaration)

    def moves(self, linked: LinkedNames, new_name: str) -> Mapping[str, str]:
        paths = (
            each.node.source.path for each in linked.declarations if each.kind in TYPES and each.node.owner.row == 0
        )
        named = (path for path in paths if posixpath.basename(path) == f"{linked.name}.java")
        return {path: posixpath.join(posixpath.dirname(path), f"{new_name}.java") for path in named}

    def is_companion(self, entry: Entry, declaration: Declaration) -> bool:
        names_classes = entry.name.endswith(_NAMING_CLASSES) or entry.folder.endswith("META-INF/services")
        return entry.name.endswith(_OTHER_CODE) or (names_classes and declaration.kind in (*TYPES, "constructor"))

    def risks(self, linked: LinkedNames, new_name: str) -> Iterator[Risk]:
        return java_risks(linked, new_name)

    def _roots(self, program: Program) -> frozenset[str]:
        roots = set()
        for entry in (each for each in program.manifest.managed if each.language == "java"):
            if (package := self._packages.get(entry.version_id)) is None:
                package = self._packages.put(entry.version_id, package_of(program.content(entry)))
            roots.add(source_root(entry, package))
        return frozenset(roots)


def _overridden(client: Client, method: Location) -> list[Location]:
    position = {"line": method.line, "character": method.character}
    asked = {"textDocument": {"uri": Path(method.path).as_uri()}, "position": position}
    found = client.connection.request("java/findLinks", {"type": "superImplementation", "position": asked})
    return list(map(Location.of, found or ()))


def _namesake(name: Node) -> Node | None:
    """What must be named as this is: a constructor's class, and the component behind a record's accessor."""
    node = name.owner
    if name.field != "name":
        return None
    if node.kind in ("constructor_declaration", "compact_constructor_declaration"):
        return next(filter(None, (each.child("name") for each in node.ancestors() if not each.is_list)), None)
    if node.kind == "method_declaration" and node.owner.kind == "record_declaration" and not node.listed("parameters"):
        components = (each.child("name") for each in node.owner.listed("parameters"))
        return next((each for each in components if each and each.text == name.text), None)
    return None


SERVER = Jdtls
