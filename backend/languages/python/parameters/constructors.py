"""The ways to a constructor that do not spell its class: `cls`, `type(x)`, `__subclasses__()`, a library's base."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.escapes.calls import arguments_for
from pando.backend.languages.python.escapes.flow import Flow
from pando.backend.languages.python.escapes.held import Held
from pando.backend.languages.python.escapes.sources import metaclasses_of
from pando.backend.languages.python.parameters.forwarded_arguments import forwarding_calls
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import ClassValue
from pando.backend.languages.python.syntax.nodes import (
    assigned_value,
    callee_name,
    defined_name,
    enclosing,
    positional,
    unwrapped,
    wrapped,
)
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of, variable_at
from pando.backend.languages.python.syntax.signatures import signature_of
from pando.backend.languages.treesitter.description import words
from pando.backend.model.syntax import Node

# The bases that are known never to make an instance of an heir. Any other may.
_MAKE_NONE = re.compile(
    r"builtins\.(?:object|dict|list|property)|abc\.ABC|typing(?:_extensions)?\.\w+|(?:collections\.abc|io|ast)\.(?!\w*Set)\w+"
    r"|threading\.Thread|contextlib\.\w+|cmd\.Cmd|html\.parser\.HTMLParser|logging\.\w*(?:Handler|Filter|Formatter)"
    r"|textwrap\.TextWrapper"
)
_EXCEPTION = re.compile(r"builtins\.\w*(?:Error|Exception|Warning|Exit|Interrupt|Iteration)")
_MADE_BY_COPYING = re.compile(r"builtins\.(?:tuple|str|bytes|int|float|(?:frozen)?set)")
_ONLY_ASK = words("getattr hasattr setattr vars dir fields print str repr format get_type_hints __new__ debug info")
_COPIERS = ("pickle", "import copy", "from copy", "multiprocessing", "concurrent.futures")


def unnamed_classes(flow: Flow) -> Iterator[Node]:
    """The expressions that give the class without naming it, and those that give a list of classes."""
    for held in (each for each in flow.held if not each.is_instance):
        node = held.node
        is_own = scopes_of(node.source).receiver_class(node) is not None
        is_asked = callee_name(node) in ("type", "__subclasses__") or node.code.endswith(b".__class__")
        if is_own or is_asked:
            yield wrapped(node)


def classes_made_by(analysis: Analysis, callee: Node, depth: int = 4) -> list[Node] | None:
    """The classes that `cls`, `type(x)` or a variable which holds one can be, short of heirs. None if not known."""
    node = unwrapped(callee)
    if values := analysis.values.of(node):
        classes = [each.node for each in values if isinstance(each, ClassValue)]
        return classes if len(classes) == len(values) else None
    if callee_name(node) == "type" or node.code.endswith(b".__class__"):
        sources = positional(node) or node.children[:1]
    elif variable := variable_at(node):
        declared = [each.node for each in variable.declarations]
        given = [arguments_for(analysis, e) if e.role == "parameter" else [assigned_value(e)] for e in declared]
        sources = [each or node for some in given for each in some or [None]]
    else:
        sources = []
    found = [classes_made_by(analysis, each, depth - 1) if depth and each != node else None for each in sources]
    if found and all(found):
        return [each for some in found for each in some or ()]
    declared_type = analysis.values.type_of(node)
    return None if declared_type.vague else list(declared_type.classes) or None


def made_from_outside(analysis: Analysis, class_node: Node, constructor: Node) -> Iterator[tuple[Node, str]]:
    """Each place through which a library or a metaclass may call the constructor, with the reason."""
    lineage, is_copied = analysis.values.lineage(class_node), bool(analysis.spelling(_COPIERS))
    for base in lineage.externals:
        if _EXCEPTION.fullmatch(base.name):
            yield from _as_exception(constructor, is_copied)
        elif not _MAKE_NONE.fullmatch(base.name) and (is_copied or not _MADE_BY_COPYING.fullmatch(base.name)):
            yield class_node, f"derives from {base.name}, which may make one with the old arguments"
    for computed in lineage.unknown:
        yield computed, "is a computed base, which may make one with the old arguments"
    hooks = [Variable(each, "__call__") for each in metaclasses_of(analysis, class_node)]
    hooks += [Variable(each, name) for each in lineage.classes for name in ("__getnewargs__", "__getnewargs_ex__")]
    for function in (each for hook in hooks for each in hook.functions):
        if not forwarding_calls(function):
            yield function, "decides the arguments with which one is made"


def _as_exception(constructor: Node, is_copied: bool) -> Iterator[tuple[Node, str]]:
    """Its `args` are what it was called with, unless it passes others up. A copy is made by calling it with those."""
    passed = [each for each in constructor.descendants("call") if callee_name(each) == "__init__"]
    required = [each for each in signature_of(constructor).positional if not each.node.child("value")]
    if not any(each.owner.owner == constructor for each in passed):
        yield constructor, "leaves its arguments to be the exception's `args` and its text"
    for call in passed:
        if is_copied and len(positional(call)) >= len(required):
            yield call, "sets the `args` with which a copy or a pickle of the exception is made"


def may_be_called(analysis: Analysis, start: Held) -> bool:
    """For an expression that gives a class without naming it: whether it is called, or gets out of sight."""
    flow = Flow(analysis)
    flow.add(start)
    flow.run()
    if flow.lost or any(callee_name(call) not in _ONLY_ASK for _, call in flow.handed):
        return True
    for held in flow.held:
        function = enclosing(held.node, "function_definition")
        is_reduced = function is not None and defined_name(function).startswith("__reduce")
        if is_reduced or (held.node.field == "function" and not held.depth):
            return True
    return False
