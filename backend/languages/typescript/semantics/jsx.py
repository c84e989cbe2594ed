"""The names that JSX uses without spelling them: its factory, and the `children` property."""

import re
from collections.abc import Collection, Iterator

from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.languages.typescript.syntax.concrete_tree import TRIVIA
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node, Source

_BLOCK_COMMENT = re.compile(rb"//[^\n]*|/\*(.*?)\*/", re.DOTALL)
_PRAGMA = re.compile(rb"@(jsx\w*)[ \t]+([^\s*]+)", re.IGNORECASE)
# Blanks and comments may stand within the brackets.
_TAG_END = re.compile(rb"/\s*>|<\s*/")
_FRAGMENT = re.compile(rb"<\s*(?:>|/[/*])")
_AUTOMATIC_RUNTIMES = (4, 5)
_VALUE_OR_ALIAS = 0x1B3BF | 0x200000
_Keys = frozenset[int | str]


def implied_names(checker: Checker, content: bytes) -> set[str]:
    if not _TAG_END.search(content):
        return set()
    return {"children"}.union(*jsx_factories(checker.project.options, content, bool(_FRAGMENT.search(content))))


def jsx_pragmas(text: bytes) -> dict[str, str]:
    """By their names in lower case. They count in the block comments before the first token."""
    leading = TRIVIA.match(text)
    comments = b"\n".join(_BLOCK_COMMENT.findall(leading[0])) if leading else b""
    return {name.decode().lower(): value.decode(errors="replace") for name, value in _PRAGMA.findall(comments)}


def jsx_factories(options: Json, text: bytes, has_fragment: bool) -> list[list[str]]:
    """What JSX in a file with this text calls, such as `[["React", "createElement"]]`."""
    pragmas, namespace = jsx_pragmas(text), options.get("reactNamespace") or "React"
    if options.get("jsx") in _AUTOMATIC_RUNTIMES and pragmas.get("jsxruntime") != "classic":
        return []
    element = pragmas.get("jsx") or options.get("jsxFactory") or f"{namespace}.createElement"
    fragment = pragmas.get("jsxfrag") or options.get("jsxFragmentFactory") or f"{namespace}.Fragment"
    return [name.split(".") for name in ([element, fragment] if has_fragment else [element])]


def implied_bindings(checker: Checker, source: Source, names: Collection[str]) -> Iterator[tuple[Node, _Keys]]:
    """Each element, with what those of its implied names stand for that are among `names`."""
    elements = source.root.descendants("JsxOpeningElement", "JsxSelfClosingElement", "JsxOpeningFragment")
    for root, *path in jsx_factories(
        checker.project.options, source.text, any(each.kind == "JsxOpeningFragment" for each in elements)
    ):
        if not {root, *path}.isdisjoint(names):
            requests = (
                {"name": root, "location": at, "meaning": _VALUE_OR_ALIAS} for at in checker.locations(elements)
            )
            for element, meaning in zip(elements, checker.meanings("resolveName", requests), strict=True):
                yield element, meaning.keys if meaning else frozenset()
                if meaning and path and path[0] in names:
                    members = checker.properties([(checker.types_of_symbols([meaning.symbol])[0], path[0])])[0]
                    yield from ((element, member.keys) for member in members)
    if "children" in names:
        parents = [each for each in elements if each.kind == "JsxOpeningElement" and each.owner.listed("children")]
        types = checker.types_of("getContextualType", [each.child("attributes") or each for each in parents])
        for element, members in zip(parents, checker.properties([(each, "children") for each in types]), strict=True):
            yield element, frozenset().union(*(member.keys for member in members))
