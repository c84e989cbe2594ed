"""The names that a search can be kept to."""

from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip

_EXTENSIONS = {
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx h",
    "cs csharp": "cs",
    "css": "css scss sass less",
    "go": "go",
    "html": "html htm",
    "java": "java",
    "js javascript": "js jsx mjs cjs",
    "json": "json jsonc json5",
    "jsx": "jsx",
    "kotlin kt": "kt kts",
    "lua": "lua",
    "md markdown": "md markdown mdx",
    "php": "php",
    "py python": "py pyi",
    "rb ruby": "rb",
    "rs rust": "rs",
    "sh shell": "sh bash zsh",
    "sql": "sql",
    "svelte": "svelte",
    "swift": "swift",
    "toml": "toml",
    "ts typescript": "ts tsx mts cts",
    "tsx": "tsx",
    "txt": "txt",
    "vue": "vue",
    "xml": "xml",
    "yaml yml": "yaml yml",
}
_ENDINGS = {
    name: tuple(f".{each}" for each in extensions.split())
    for names, extensions in _EXTENSIONS.items()
    for name in names.split()
}


def endings_of(file_type: str) -> tuple[str, ...]:
    if file_type not in _ENDINGS:
        hint = f"Use include with a pattern such as *.ext, or one of {', '.join(_ENDINGS)}."
        raise Refusal("invalid-request", f"There is no type {clip(file_type, 40)!r}.", hint)
    return _ENDINGS[file_type]
