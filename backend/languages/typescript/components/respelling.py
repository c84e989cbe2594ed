"""Writing a new name as a component's markup would.

:max-size="n"     `maxSize` to `upperBound`     :upper-bound="n"
:size             the prop to `count`           :count="size"
{size}            the variable to `count`       size={count}
"""

from pando.backend.languages.typescript.syntax.names import camel_case, kebab_case, spelling
from pando.backend.model.splices import Respelled, Splice
from pando.backend.model.syntax import Node


def as_markup(token: Node, old: str, new: str) -> bytes:
    """Vue's attributes and events are hyphenated, unless this one was written otherwise. A tag stays as it was."""
    written, hyphenated = token.text, kebab_case(new)
    if token.source.language != "vue" or token.field in ("slot", "reference"):
        return new.encode()
    if token.field == "tagName":
        # With no hyphen it could be taken for an element of HTML.
        return (hyphenated if written.islower() and "-" in hyphenated else new[:1].upper() + new[1:]).encode()
    is_hyphenated = written == kebab_case(camel_case(old)) and camel_case(hyphenated) == new
    return (hyphenated if is_hyphenated else new).encode()


def expand_attribute(token: Node, new: str, renames_value: bool) -> Splice:
    """Write both sides of shorthand. The value keeps the token's ID, and the key is new."""
    attribute, text, old = token.owner, token.source.text, spelling(token)
    key, value = (
        (token.code, store_mark(token, old) + new.encode())
        if renames_value
        else (as_markup(token, old, new), old.encode())
    )
    is_bare = attribute.code.startswith(b"{")
    prefix, modifiers = (
        (b"", b"") if is_bare else (text[attribute.start : token.start], text[token.end : attribute.end])
    )
    opening, closing = (b'"', b'"') if token.source.language == "vue" else (b"{", b"}")
    return Splice(
        attribute.start, attribute.end, (prefix + key + modifiers + b"=" + opening, Respelled(token, value), closing)
    )


def store_mark(token: Node, old: str) -> bytes:
    """The `$` with which Svelte reads a store."""
    return b"$" if token.text == f"${old}" else b""
