"""The languages that Pando manages, and which of them a file is in."""

from __future__ import annotations

import functools
import importlib
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pando.backend.languages.interface import Language
from pando.backend.languages.served.installed import SWITCHED_OFF, Installed, Missing
from pando.backend.languages.size_guard import why_extreme
from pando.backend.model.content import is_wide_or_full_of_nuls
from pando.backend.model.limits import MAX_SOURCE_BYTES, MIB
from pando.backend.model.manifest import Manifest

if TYPE_CHECKING:
    from pando.backend.languages.served.description import ServerDescription
    from pando.backend.languages.served.engine import Engine
    from pando.backend.languages.served.machine import Machine
    from pando.backend.languages.treesitter.language import DescribedLanguage


@dataclass(frozen=True, slots=True)
class Listing:
    """`module` lies under this package and has a `LANGUAGE`, or only a `DESCRIPTION` of its structure.

    A `semantic` language knows what names refer to, and its edits are checked. So does one with a `server`, a module
    of `served/servers/`, where that is installed. In an `offside` one, indentation makes the blocks.
    """

    title: str
    module: str
    suffixes: str
    semantic: bool = False
    offside: bool = False
    server: str | None = None

    @property
    def family(self) -> str:
        """The same for languages whose files can use each other."""
        return self.server or self.module


LISTINGS = {
    "ts": Listing("TypeScript", "typescript.language", ".ts .tsx .mts .cts", semantic=True),
    "js": Listing("JavaScript", "typescript.language", ".js .jsx .mjs .cjs", semantic=True),
    "vue": Listing("Vue", "typescript.language", ".vue", semantic=True),
    "svelte": Listing("Svelte", "typescript.language", ".svelte", semantic=True),
    "python": Listing("Python", "python.language", ".py .pyi", semantic=True, offside=True),
    "go": Listing("Go", "treesitter.grammars.go", ".go", server="gopls"),
    "rust": Listing("Rust", "treesitter.grammars.rust", ".rs", server="rust_analyzer"),
    "java": Listing("Java", "treesitter.grammars.java", ".java", server="jdtls"),
    "clojure": Listing("Clojure", "treesitter.grammars.clojure", ".clj .cljc .bb"),
    "clojurescript": Listing("ClojureScript", "treesitter.grammars.clojure", ".cljs"),
    "csharp": Listing("C#", "treesitter.grammars.csharp", ".cs"),
    "c": Listing("C", "treesitter.grammars.c", ".c", server="clangd"),
    "cpp": Listing("C++", "treesitter.grammars.cpp", ".cpp .cc .cxx .h .hpp .hh .hxx", server="clangd"),
    "dart": Listing("Dart", "treesitter.grammars.dart", ".dart"),
}
LANGUAGE_NAMES = tuple(LISTINGS)
_BY_SUFFIX = {suffix: name for name, listing in LISTINGS.items() for suffix in listing.suffixes.split()}


def language_of(path: str) -> str | None:
    """The language that a file's name says it is in."""
    return _BY_SUFFIX.get(path[path.rfind(".") :])


def why_opaque(content: bytes) -> str | None:
    """Why source with these bytes cannot be managed, if it cannot."""
    if len(content) > MAX_SOURCE_BYTES:
        return f"It is larger than {MAX_SOURCE_BYTES // MIB} MiB, the limit for managed source."
    if is_wide_or_full_of_nuls(content):
        return "It is saved as UTF-16 or is binary. Save it as UTF-8 to have it managed."
    try:
        content.decode()
    except UnicodeDecodeError as error:
        return f"It is not valid UTF-8 at byte {error.start}. Save it as UTF-8 to have it managed."
    return why_extreme(content)


class Languages:
    """A workspace's languages. Each is imported when a file first needs it. None has a server without a `machine`."""

    def __init__(self) -> None:
        self.machine: Machine | None = None
        self._loaded: dict[str, Language] = {}
        self._lock = threading.Lock()

    def __getitem__(self, name: str) -> Language:
        listing = LISTINGS[name]
        with self._lock:
            if listing.module not in self._loaded:
                self._loaded |= self._served(listing.server) if listing.server else {listing.module: _load(listing)}
            return self._loaded[listing.module]

    def used_in(self, *manifests: Manifest) -> list[Language]:
        names = sorted({name for manifest in manifests for name in manifest.languages})
        return list(dict.fromkeys(self[name] for name in names))

    def is_semantic(self, name: str) -> bool:
        """Whether it knows what names refer to, and its edits are checked."""
        return LISTINGS[name].semantic or isinstance(self.server_of(name), Installed)

    def server_of(self, name: str) -> Installed | Missing | None:
        server = LISTINGS[name].server
        return None if server is None else self.machine.installed(server) if self.machine else SWITCHED_OFF

    def close(self) -> None:
        for language in list(self._loaded.values()):
            language.close()

    def _served(self, server: str) -> dict[str, Language]:
        """By module, all the languages of one server."""
        from pando.backend.languages.served.engine import Engine
        from pando.backend.languages.served.language import ServedLanguage

        grammars = {name: _grammar(listing) for name, listing in LISTINGS.items() if listing.server == server}
        engine = Engine(server, server_description(server), grammars)
        find = functools.partial(self._serve, engine)
        return {LISTINGS[name].module: ServedLanguage(grammar, engine, find) for name, grammar in grammars.items()}

    def _serve(self, engine: Engine) -> Installed | Missing:
        found = self.machine.installed(engine.name) if self.machine else SWITCHED_OFF
        if self.machine and isinstance(found, Installed):
            engine.serve(self.machine, found)
        return found


def server_description(server: str) -> ServerDescription:
    description: ServerDescription = importlib.import_module(f"{__package__}.served.servers.{server}").SERVER()
    return description


def _load(listing: Listing) -> Language:
    module = importlib.import_module(f"{__package__}.{listing.module}")
    language: Language = module.LANGUAGE() if hasattr(module, "LANGUAGE") else _grammar(listing)
    return language


def _grammar(listing: Listing) -> DescribedLanguage:
    from pando.backend.languages.treesitter.language import DescribedLanguage

    description = importlib.import_module(f"{__package__}.{listing.module}").DESCRIPTION
    return DescribedLanguage(description, [name for name, each in LISTINGS.items() if each.module == listing.module])
