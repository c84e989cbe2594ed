"""The constructs that a document holds, and the relationships that start from them.

One in code has the ID of its node, and a package that of its manifest. A script or a dependency has no node, so its
ID is a hash of its manifest's ID and its name: the same in every snapshot, and far above the counter's numbers.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pando.backend.browse.packages import Package, Packages
from pando.backend.languages.capabilities.constructs import Constructs
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View

PACKAGE_KINDS = ("package", "package-script", "package-dependency")
CODE_KINDS = ("test-suite", "test-case", "http-route")
RELATIONSHIP_KINDS = ("contains", "depends-on", "runs")

# Hashed IDs stay below 2**53, which a JavaScript client can hold as a number.
_HASH_BITS = 52
_SCRIPT_RUN = re.compile(r"\b(?:npm|pnpm|yarn|bun)\s+(?:run(?:-script)?\s+)?(?:-\S+\s+)*([\w:.@/-]+)")


@dataclass(frozen=True, slots=True)
class Construct:
    """One without a `node` is written in its manifest under `keys`."""

    id: int
    kind: str
    name: str
    details: Json = field(default_factory=dict)
    node: Node | None = None
    keys: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ConstructLink:
    """`written` is the construct whose text makes the relationship."""

    kind: str
    source: Construct
    target: Construct
    written: Construct


@dataclass
class DocumentConstructs:
    constructs: list[Construct] = field(default_factory=list)
    links: list[ConstructLink] = field(default_factory=list)


def held_in_code(view: View, entry: Entry) -> DocumentConstructs:
    source, held = view.source(entry), DocumentConstructs()
    open_tests: list[tuple[Node, Construct]] = []
    language = view.language(source)
    for found in language.capability(Constructs).find(source) if language.offers(Constructs) else ():
        while open_tests and not open_tests[-1][0].contains(found.node):
            open_tests.pop()
        details: Json = {"modifiers": list(found.modifiers)} if found.modifiers else {}
        construct = Construct(found.node.id, found.kind, found.name, details, found.node)
        held.constructs.append(construct)
        if found.kind != "http-route":
            held.links += [ConstructLink("contains", parent, construct, construct) for _, parent in open_tests[-1:]]
            open_tests.append((found.node, construct))
    return held


def routes_in(
    view: View, only: Callable[[Entry], bool] = bool, check: Callable[[], object] = bool
) -> Iterator[tuple[Entry, Construct]]:
    """`check` is called now and then."""
    for batch in in_batches([entry for entry in view.manifest.managed if only(entry)]):
        check()
        view.sources(batch)
        for entry in batch:
            yield from ((entry, each) for each in held_in_code(view, entry).constructs if each.kind == "http-route")


def held_in_manifest(packages: Packages, package: Package) -> DocumentConstructs:
    own = _whole(package)
    scripts = {
        name: _part(package, "package-script", "scripts", name, {"command": clip(command, 300)})
        for name, command in package.scripts.items()
    }
    dependencies = [
        _part(package, "package-dependency", group, name, {"group": group, "version": clip(version, 100)})
        for group, listed in package.dependencies.items()
        for name, version in listed.items()
    ]
    links = [ConstructLink("contains", own, part, part) for part in (*scripts.values(), *dependencies)]
    for dependency in dependencies:
        sibling = packages.by_name.get(dependency.name)
        links.append(ConstructLink("depends-on", own, _whole(sibling) if sibling else dependency, dependency))
    for name, script in scripts.items():
        called = dict.fromkeys(_SCRIPT_RUN.findall(package.scripts[name]))
        links += [ConstructLink("runs", script, scripts[other], script) for other in called if other in scripts]
    return DocumentConstructs([own, *scripts.values(), *dependencies], links)


def _whole(package: Package) -> Construct:
    details = {"version": package.version} if package.version else {}
    return Construct(package.manifest.document_id, "package", package.name, details)


def _part(package: Package, kind: str, group: str, name: str, details: Json) -> Construct:
    number = derived_id(package.manifest.document_id, kind, group, name)
    return Construct(number, kind, name, details, keys=(group, name))


def derived_id(*key: object) -> int:
    digest = hashlib.sha256(repr(key).encode()).digest()
    return 1 << _HASH_BITS | int.from_bytes(digest[:8]) >> (64 - _HASH_BITS)
