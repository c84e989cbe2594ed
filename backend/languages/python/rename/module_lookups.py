"""Code that reaches the names of a module without spelling them."""

import posixpath
from collections.abc import Iterator

from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.keys import ANY, Keys, is_telling, may_be
from pando.backend.languages.python.escapes.lookups import Lookup, builtin_calls, lookups_in, lookups_on_mapping
from pando.backend.languages.python.escapes.sources import flow_from
from pando.backend.languages.python.frameworks.libraries import is_third_party
from pando.backend.languages.python.rename.unknown_receivers import escapes_of
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import callee_name, named_expression, positional
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of
from pando.backend.model.syntax import Node, Source

_OWN_MODULE = b"sys.modules[__name__]"
_CONSTANT = r"[A-Z][A-Z\d_]*"
# They load the module or the file that a string names, and take these of its names.
_LOADERS = {"from_object": _CONSTANT, "from_pyfile": _CONSTANT, "config_from_object": ANY}
# They give its names as a mapping.
_RUNNERS = ("run_path", "run_module")


def flow_of_module(analysis: Analysis, source: Source) -> Flow:
    modules = [each for each in source.root.descendants("subscript") if each.code == _OWN_MODULE]
    modules += [named_expression(each.token) for each in escapes_of(analysis, Variable(source.root, ""))]
    return flow_from(analysis, [*modules, *_calls_naming(analysis, source, "import_module")])


def lookups_on_module(analysis: Analysis, source: Source) -> Iterator[Lookup]:
    """By the module itself, by code that holds it as a value, and by libraries that are given it."""
    scopes = scopes_of(source)
    own = builtin_calls(analysis, source, "locals", "vars", "dir")
    mappings = [call for call in own if scopes.scope_at(call).row == 0 and not positional(call)]
    for call in (*builtin_calls(analysis, source, "globals"), *mappings):
        yield from lookups_on_mapping(analysis, call, finds_methods=True)
    flow = flow_of_module(analysis, source)
    yield from lookups_in(analysis, flow)
    # One within a mapping, or that a filter returns, goes to a template, and the templates are searched.
    for call in (call for held, call in flow.handed if not (held.depth or _makes_a_filter(call))):
        if is_third_party(analysis, call) or callee_name(call) in ("from_object", "loadTestsFromModule"):
            yield Lookup(call, (ANY,), True)
    yield from _by_loaders(analysis, source)


def _makes_a_filter(decorator: Node) -> bool:
    return "templatetags/" in decorator.source.path and decorator.code.endswith(b".filter")


def _by_loaders(analysis: Analysis, source: Source) -> Iterator[Lookup]:
    for loader, key in _LOADERS.items():
        yield from (Lookup(call, (key,), True) for call in _calls_naming(analysis, source, loader))
    results = flow_from(analysis, [call for runner in _RUNNERS for call in _calls_naming(analysis, source, runner)])
    for held in (each for each in results.held if each.node.field in ("value", "object") and not each.depth):
        yield from lookups_on_mapping(analysis, held.node, finds_methods=True)


def _calls_naming(analysis: Analysis, source: Source, callee: str) -> Iterator[Node]:
    """Those whose first argument may be the module's name or its file's."""
    parts = posixpath.splitext(source.path)[0].removesuffix("/__init__").split("/")
    ends = [parts[start:] for start in range(len(parts))]
    names = [*map(".".join, ends), *("/".join(each) + ".py" for each in ends)]
    for used in (named_expression(each.token) for each in analysis.spelled(callee)):
        for given in positional(used.owner)[:1] if used.field == "function" else ():
            is_anothers = given.code == b"__name__" and given.source.path != source.path
            if not is_anothers and may_be(filter(is_telling, Keys(analysis).texts(given)), *names):
                yield used.owner
