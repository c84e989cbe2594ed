"""Whether a symbol or a file fits one of the conventions, before a change and after it."""

import posixpath
import re
from collections.abc import Iterator

from pando.backend.languages.python.frameworks.conventions import ANY_CLASS, FILES, SYMBOLS, Convention, Goes
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import (
    DEFINITIONS,
    callee_name,
    decorators,
    keyword,
    last_name,
    literal,
    positional,
)
from pando.backend.languages.python.syntax.scopes import Variable
from pando.backend.languages.python.syntax.test_names import is_collected
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node, Source

# The folders in which an app keeps the parts that are found by their place.
_WITHIN_APP = re.compile(r"(?:^|/)(?:(?:models|admin|migrations)/)?[^/]*$")


def found_by_name(
    analysis: Analysis,
    variable: Variable,
    *,
    name: str | None = None,
    path: str | None = None,
    with_its_file: bool = False,
) -> Iterator[Risk]:
    """What no longer finds it, or begins to, under a new `name` or at a new `path`. With neither: all that finds it.

    Where it moves `with_its_file`, the strings by which a framework is told of that file follow.
    """
    if not variable.declarations or variable.declarations[0].kind in ("parameter", "type-parameter"):
        return
    node, old = variable.declarations[0].node, (variable.name, variable.source.path)
    new = (name or old[0], path or old[1]) if name or path else None
    for convention in (each for each in SYMBOLS if not (with_its_file and each.is_pointed_at)):
        before = _fits(analysis, convention, variable, *old) and _identity(convention, *old)
        after = new and _fits(analysis, convention, variable, *new) and _identity(convention, *new)
        if before and before != after:
            yield Risk("found-by-name", node.place(f"`{old[0]}`: {convention.says}"))
        elif new and after and not before and not convention.is_open:
            yield Risk("found-by-name", node.place(f"As `{new[0]}` in {new[1]}: {convention.says}"))
    if name and node.kind in DEFINITIONS and is_collected(node, old[0]) != is_collected(node, name):
        verb = "no longer" if is_collected(node, old[0]) else "begin to"
        yield Risk("found-by-name", node.place(f"As `{name}`, it would {verb} be run as a test"))


def file_conventions(analysis: Analysis, source: Source, new: str) -> Iterator[str]:
    """What would find a file under only one of its paths, or take it for another."""
    old = source.path
    for convention in (each for each in FILES if each.having in source.text and _is_used(analysis, each.library)):
        before, after = (_is_at(convention, path) and _identity(convention, _stem(path), path) for path in (old, new))
        if before != after:
            yield convention.says if before else f"As {new}: {convention.says}"


def _fits(analysis: Analysis, convention: Convention, variable: Variable, name: str, path: str) -> bool:
    node = variable.declarations[0].node
    if not (re.fullmatch(convention.name or ".*", name) and _is_at(convention, path)):
        return False
    if convention.unless and convention.unless in variable.source.text:
        return False
    if convention.decorator:
        return any(_is_named_after(analysis, each, convention) for each in decorators(node))
    if convention.derives_from:
        return node.kind == "class_definition" and _derives(analysis, node, convention.derives_from)
    if convention.member_of:
        is_member = variable.is_member and (
            convention.member_of == ANY_CLASS or _derives(analysis, variable.scope, convention.member_of)
        )
        return is_member and _is_used(analysis, convention.library)
    return variable.is_global and _is_used(analysis, convention.library)


def _derives(analysis: Analysis, class_node: Node, pattern: str) -> bool:
    """A mixin is found through the classes that use it."""
    heirs = analysis.descendants([class_node])
    lineages = [analysis.values.lineage(each) for each in heirs]
    bases = [e.name for each in lineages for e in each.externals] + [e.text for each in lineages for e in each.unknown]
    return any(
        re.fullmatch(pattern, base) and not base.startswith(("typing.", "abc.", "builtins.object")) for base in bases
    )


def _is_named_after(analysis: Analysis, decorator: Node, convention: Convention) -> bool:
    """A decorator of the project is followed instead."""
    token = last_name(decorator)
    if not re.fullmatch(convention.decorator, token.text if token else callee_name(decorator)):
        return False
    if analysis.meanings.callees(decorator.child("function") or decorator):
        return False
    is_named = (
        any(map(literal, positional(decorator)[:1])) or keyword(decorator, "name") or keyword(decorator, "url_path")
    )
    return not (is_named and convention.can_be_named)


def _is_at(convention: Convention, path: str) -> bool:
    return re.search(rf"(?:^|/)(?:{convention.path or '.*'})$", path) is not None


def _is_used(analysis: Analysis, library: str) -> bool:
    return not library or bool(analysis.spelling([f"from {library}", f"import {library}"]))


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _identity(convention: Convention, name: str, path: str) -> tuple[str, ...]:
    """What the framework knows it as."""
    app = _WITHIN_APP.sub("", path)
    is_loaded = re.search(r"(?:^|/)(?:models|admin|apps)(?:/|\.py$)", path) is not None
    parts = {Goes.NAME: name, Goes.MODULE: path, Goes.APP: f"{app} {is_loaded}"}
    return ("found", *(parts[each] for each in convention.goes_by))
