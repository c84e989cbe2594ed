"""The languages that Pando manages, and which of them a file is in."""

import importlib
import threading
from dataclasses import dataclass

from pando.backend.languages.interface import Language
from pando.backend.model.limits import MAX_SOURCE_BYTES, MIB
from pando.backend.model.manifest import Manifest


@dataclass(frozen=True, slots=True)
class _Listing:
    module: str
    suffixes: tuple[str, ...]


_LANGUAGES = {
    "ts": _Listing("pando.backend.languages.typescript.language", (".ts", ".tsx", ".mts", ".cts")),
    "js": _Listing("pando.backend.languages.typescript.language", (".js", ".jsx", ".mjs", ".cjs")),
}
LANGUAGE_NAMES = tuple(_LANGUAGES)


def language_of(path: str) -> str | None:
    """The language that a file's name says it is in."""
    return next((name for name, listing in _LANGUAGES.items() if path.endswith(listing.suffixes)), None)


def why_opaque(content: bytes) -> str | None:
    """Why source with these bytes cannot be managed, if it cannot."""
    if len(content) > MAX_SOURCE_BYTES:
        return f"It is larger than {MAX_SOURCE_BYTES // MIB} MiB, the limit for managed source."
    if content.startswith((b"\xff\xfe", b"\xfe\xff")) or content[:2000].count(0) * 3 > len(content[:2000]):
        return "It is saved as UTF-16 or is binary. Save it as UTF-8 to have it managed."
    try:
        content.decode()
    except UnicodeDecodeError as error:
        return f"It is not valid UTF-8 at byte {error.start}. Save it as UTF-8 to have it managed."
    return None


class Languages:
    """A workspace's languages. Each is imported when a file first needs it."""

    def __init__(self) -> None:
        self._loaded: dict[str, Language] = {}
        self._lock = threading.Lock()

    def __getitem__(self, name: str) -> Language:
        module = _LANGUAGES[name].module
        with self._lock:
            if module not in self._loaded:
                self._loaded[module] = importlib.import_module(module).LANGUAGE()
            return self._loaded[module]

    def used_in(self, *manifests: Manifest) -> list[Language]:
        names = sorted({name for manifest in manifests for name in manifest.languages})
        return list(dict.fromkeys(self[name] for name in names))

    def close(self) -> None:
        for language in self._loaded.values():
            language.close()
