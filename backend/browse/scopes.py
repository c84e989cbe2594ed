"""The scopes in which stored code runs. `type` prints their pages, and `.pando/docs/scopes/` has the same as files."""

import re
from functools import cache
from importlib.resources import files

from pando.backend.languages.capabilities.describe import Description
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip

SCOPE_PREFIX = "scope:"
_FOLDER = ".pando/docs/scopes"


@cache
def scope_pages() -> dict[str, str]:
    """By name. The first line of each says what it is."""
    parts = re.split(r"^## (\w+)\n", files(__package__).joinpath("scopes.md").read_text("utf-8"), flags=re.MULTILINE)
    return {name: text.strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def scope_named(name: str) -> Description:
    """Without a name, the list of them."""
    pages = scope_pages()
    if not name:
        listed = "\n".join(f"{SCOPE_PREFIX}{each:<11}{text.splitlines()[0]}" for each, text in pages.items())
        return Description(SCOPE_PREFIX, ("The scopes in which stored code runs",), listed, (), 0, _FOLDER, None)
    if name not in pages:
        raise Refusal("not-found", f"There is no scope {clip(name, 80)!r}.", f"The scopes are {', '.join(pages)}.")
    return Description(SCOPE_PREFIX + name, (f"scope {name}",), pages[name], (), 0, f"{_FOLDER}/{name}.md", None)
