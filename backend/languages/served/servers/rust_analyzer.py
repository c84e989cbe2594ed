"""Rust, through rust-analyzer. Its diagnostics miss unknown functions and moves, so `cargo check` judges edits."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pando.backend.languages.checkers.compilers.cargo import Cargo, cargo_roots
from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Client, FileChange, Location
from pando.backend.languages.lsp.connection import Launch
from pando.backend.languages.served.description import ServerDescription
from pando.backend.languages.served.installed import Need, first_line
from pando.backend.languages.served.linked_names import LinkedNames
from pando.backend.languages.served.machine import Mirror
from pando.backend.languages.served.names import Answer, Mention, answer_at
from pando.backend.languages.served.servers import rust_names
from pando.backend.languages.served.servers.rust_risks import rust_risks
from pando.backend.languages.treesitter.description import words
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.facts import Declaration
from pando.backend.model.risks import Risk
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node

_LINK_FOLDERS = 'rm -rf "$0" && mkdir "$0" && ln -s "$1"/*/ "$0"'
# The server has `test` on.
_CONDITION = re.compile(rb"\bcfg\s*\((?!test\))")
_STATUS = "experimental/serverStatus"
# Cargo makes a crate of each of these that it finds.
_CRATE_ROOT = re.compile(r"/(?:(?:tests|examples|benches|bin)/[^/]+|main|lib|build)\.rs$")


def _library_source(rustc: str, variables: Mapping[str, str]) -> str | None:
    """The toolchain's own, or else the system's. Without it the server understands no `println!` and no `Vec`."""
    roots = (first_line(rustc, ("--print", "sysroot"), variables), "/usr")
    folders = (variables.get("RUST_SRC_PATH", ""), *(f"{root}/lib/rustlib/src/rust/library" for root in roots))
    return next(filter(os.path.isdir, folders), None)


def _lacks_source(rustc: str, variables: Mapping[str, str]) -> str | None:
    return None if _library_source(rustc, variables) else "the source of the standard library"


class RustAnalyzer(ServerDescription):
    needs = (Need("rust-analyzer"), Need("cargo", oldest=(1, 74)), Need("rustc", lacks=_lacks_source))
    install = "rustup component add rust-analyzer rust-src"
    embedder = Cargo()
    compilers = (embedder,)
    settings = re.compile(r"(?:^|/)(?:Cargo\.(?:toml|lock)|\.cargo/config\.toml|rust-toolchain\.toml|build\.rs)$")
    reserved = words(
        "_ Self abstract as async await become box break const continue crate do dyn else enum extern false final fn "
        "for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct super "
        "trait true try type typeof unsafe unsized use virtual where while yield"
    )
    holders_of_names = rust_names.STRINGS
    # The body of a function that returns `impl Trait` decides whether its result is `Send`.
    has_private_bodies = False
    opens_changes = True

    def __init__(self) -> None:
        self._projects: list[str] = []

    def set_up(self, mirror: Mirror, program: Program) -> None:
        self._projects = [str(mirror.root / each.path) for each in cargo_roots(program)]

    def launch(self, mirror: Mirror, paths: Mapping[str, str]) -> Launch:
        """It gets the standard library without its manifest. Given that, it would need the network to load it whole."""
        library = str(mirror.cache / "library")
        mirror.run(["sh", "-c", _LINK_FOLDERS, library, _library_source(paths["rustc"], mirror.variables) or ""])
        options = {
            "checkOnSave": False,
            "cachePriming": {"enable": False},
            "linkedProjects": self._projects,
            "cargo": {"sysrootSrc": library},
        }
        variables = {"CARGO_NET_OFFLINE": "true", "CARGO_TARGET_DIR": str(mirror.cache / "compiler")}
        return Launch(
            "rust-analyzer",
            [paths["rust-analyzer"]],
            mirror.root,
            variables,
            {"rust-analyzer": options},
            options=options,
            capabilities={"experimental": {"serverStatusNotification": True}},
        )

    def catch_up(self, client: Client, changes: Mapping[Path, FileChange]) -> None:
        """It says that it is loading only after it has answered, so one more answer is awaited."""
        crates = (path for path, change in changes.items() if change != FileChange.CHANGED)
        if any(self.settings.search(str(path)) for path in changes) or any(_CRATE_ROOT.search(str(x)) for x in crates):
            client.connection.request("rust-analyzer/reloadWorkspace", None)
            client.connection.request("rust-analyzer/analyzerStatus", {})

    def is_ready(self, client: Client) -> bool:
        return bool(client.latest.get(_STATUS, {}).get("quiescent"))

    def inactive(self, client: Client, path: Path) -> list[tuple[int, int]]:
        if not _CONDITION.search(client.text(path)):
            return []
        return [(each.start, each.end) for each in client.problems([path])[0] if each.code == "inactive-code"]

    def names_in(self, token: Node) -> Iterable[Mention]:
        return rust_names.names_in_format(token)

    def is_name(self, token: Node) -> bool:
        return rust_names.is_name(token)

    def locate(self, client: Client, path: Path, mentions: Sequence[Mention]) -> list[list[Answer]]:
        """A module's definition is its file. Its declaration is the `mod`, and that of an item the trait's item.

        In code that `cfg` leaves out the server answers too, but as if there were no local variables.
        """
        found = client.locations("definition", path, [each.start for each in mentions], lenient=True)
        for start, end in self.inactive(client, path):
            found = [[] if start <= each.start < end else some for each, some in zip(mentions, found, strict=True)]
        again = [
            at
            for at, some in enumerate(found)
            if any(_is_file(each) or _implements(mentions[at].token) for each in some)
        ]
        declared = client.locations("declaration", path, [mentions[at].start for at in again], lenient=True)
        for at, some in zip(again, declared, strict=True):
            found[at] = [*(each for each in found[at] if not _is_file(each)), *some]
        answers = [[Answer((), each.path) if _is_file(each) else Answer((each,)) for each in some] for some in found]
        for mention, own in zip(mentions, answers, strict=True):
            if own and _implements(mention.token):
                own.append(answer_at(client, path, mention.token))
        return answers

    def ties(self, client: Client, path: Path, declaration: Declaration) -> list[Location]:
        """`locate` has them all."""
        return []

    def scope_of(self, grammar: DescribedLanguage, declaration: Declaration) -> Node | None:
        if declaration.kind in ("parameter", "type-parameter"):
            node = declaration.node
            return next(each.owner for each in (node, *node.ancestors()) if each.role == declaration.kind)
        return super().scope_of(grammar, declaration)

    def respelling(self, mention: Mention, declaration: Declaration, new_name: str) -> Splice | None:
        return rust_names.written_out(mention, new_name, is_field=declaration.kind == "property")

    def moves(self, linked: LinkedNames, new_name: str) -> Mapping[str, str]:
        """`mod a;` is `a.rs` or `a/mod.rs`, below a folder that depends on whether its own file is a crate's root."""
        node, by_path = linked.start.node, linked.analysis.program.manifest.by_path
        if node.kind != "mod_item" or any(each.startswith(b"#[path") for each in rust_names.attributes(node)):
            return {}
        around = [name.text for each in node.ancestors() if each.kind == "mod_item" and (name := each.child("name"))]
        for folder in (node.source.path.removesuffix(".rs"), posixpath.dirname(node.source.path)):
            old, new = (posixpath.join(folder, *reversed(around), name) for name in (linked.name, new_name))
            endings = ("",) if node.child("declarations") else (".rs", "")
            if found := {old + ending: new + ending for ending in endings if old + ending in by_path}:
                return found if not node.child("declarations") or rust_names.has_file_modules(node) else {}
        return {}

    def risks(self, linked: LinkedNames, new_name: str) -> Iterator[Risk]:
        return rust_risks(linked, new_name)


def _implements(name: Node) -> bool:
    """Whether it declares an item of an `impl Trait for …`."""
    return name.field == "name" and name.owner.role == "member" and name.owner.owner.child("trait") is not None


def _is_file(location: Location) -> bool:
    """No name is the first thing in a file."""
    return location.line == location.character == 0


SERVER = RustAnalyzer
