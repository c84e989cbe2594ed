"""The languages that Pando manages, and which of them a file is in."""

import importlib
import threading
from dataclasses import dataclass

from pando.backend.languages.interface import Language
from pando.backend.languages.size_guard import why_extreme
from pando.backend.model.content import is_wide_or_full_of_nuls
from pando.backend.model.limits import MAX_SOURCE_BYTES, MIB
from pando.backend.model.manifest import Manifest


@dataclass(frozen=True, slots=True)
class Listing:
    """`module` lies under this package and has a `LANGUAGE`, or only a `DESCRIPTION` of its structure.

    A `semantic` language knows what names refer to, and its edits are checked. In an `offside` one, indentation
    makes the blocks.
    """

    title: str
    module: str
    suffixes: str
    semantic: bool = False
    offside: bool = False


LISTINGS = {
    "ts": Listing("TypeScript", "typescript.language", ".ts .tsx .mts .cts", semantic=True),
    "js": Listing("JavaScript", "typescript.language", ".js .jsx .mjs .cjs", semantic=True),
    "python": Listing("Python", "python.language", ".py .pyi", semantic=True, offside=True),
    "go": Listing("Go", "treesitter.grammars.go", ".go"),
    "rust": Listing("Rust", "treesitter.grammars.rust", ".rs"),
    "java": Listing("Java", "treesitter.grammars.java", ".java"),
    "clojure": Listing("Clojure", "treesitter.grammars.clojure", ".clj .cljc .bb"),
    "clojurescript": Listing("ClojureScript", "treesitter.grammars.clojure", ".cljs"),
    "csharp": Listing("C#", "treesitter.grammars.csharp", ".cs"),
    "c": Listing("C", "treesitter.grammars.c", ".c"),
    "cpp": Listing("C++", "treesitter.grammars.cpp", ".cpp .cc .cxx .h .hpp .hh .hxx"),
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
    """A workspace's languages. Each is imported when a file first needs it."""

    def __init__(self) -> None:
        self._loaded: dict[str, Language] = {}
        self._lock = threading.Lock()

    def __getitem__(self, name: str) -> Language:
        module = LISTINGS[name].module
        with self._lock:
            if module not in self._loaded:
                self._loaded[module] = _load(module)
            return self._loaded[module]

    def used_in(self, *manifests: Manifest) -> list[Language]:
        names = sorted({name for manifest in manifests for name in manifest.languages})
        return list(dict.fromkeys(self[name] for name in names))

    def close(self) -> None:
        for language in self._loaded.values():
            language.close()


def _load(name: str) -> Language:
    module = importlib.import_module(f"{__package__}.{name}")
    if hasattr(module, "LANGUAGE"):
        language: Language = module.LANGUAGE()
        return language
    from pando.backend.languages.treesitter.language import DescribedLanguage

    return DescribedLanguage(module.DESCRIPTION, [each for each in LISTINGS if LISTINGS[each].module == name])
