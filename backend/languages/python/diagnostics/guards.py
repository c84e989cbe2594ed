"""Signs that the author expects a piece of code to fail, or not to run here."""

import re

from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import variables_among
from pando.backend.languages.python.syntax.mentions import mention_at
from pando.backend.languages.python.syntax.nodes import assigned_value, callee_name, positional
from pando.backend.languages.treesitter.description import first_child
from pando.backend.model.syntax import Node

_EXPECTING = re.compile(r"raises|suppress|assert_?raises\w*", re.I)
_ANY_EXCEPTION = {"Exception", "BaseException"}
_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
_ABOUT_THE_SYSTEM = re.compile(
    rb"\b(?:TYPE_CHECKING|sys\.(?:platform|version|hexversion|implementation)|os\.name|platform\.\w+\(|find_spec"
    rb"|hasattr|version_info|__version__|VERSION\b|PY[23]\b)"
)
_IGNORE = re.compile(rb"#\s*(?:type|pyright|pyrefly):\s*ignore")
_NAME_IGNORE = re.compile(rb"#\s*(?:noqa(?!:)|noqa:[\w, ]*F(?:821|405)|pylint:.*(?:undefined-variable|E0602))", re.I)
_FILE_NAME_IGNORE = re.compile(rb"^#\s*(?:flake8|ruff):\s*noqa(?:(?!:)|:.*F821)", re.M | re.I)


def is_guarded(analysis: Analysis, node: Node, exception: str) -> bool:
    """Whether the exception that this code would raise is awaited, or the code runs only on some systems."""
    inner = node
    for outer in node.ancestors():
        if _awaits(outer, inner, exception):
            return True
        if any(_asks_about_the_system(analysis, each) for each in _conditions(outer, node)):
            return True
        inner = outer
    return False


def is_for_one_platform(node: Node) -> bool:
    conditions = (each for outer in node.ancestors() for each in _conditions(outer, node))
    return any(b"sys.platform" in each.code or b"os.name" in each.code for each in conditions)


def is_silenced(node: Node, *, as_name: bool) -> bool:
    """Whether a comment tells the project's checkers to let it pass. With `as_name`, those of linters count too."""
    source = node.source
    end = source.text.find(b"\n", node.end)
    lines = source.text[source.line_starts[node.line - 1] : end if end >= 0 else None]
    if _IGNORE.search(lines):
        return True
    return as_name and bool(_NAME_IGNORE.search(lines) or _FILE_NAME_IGNORE.search(source.text))


def _awaits(outer: Node, inner: Node, exception: str) -> bool:
    is_import = exception == "ImportError"
    wanted = _IMPORT_ERRORS if is_import else {exception}
    if outer.kind == "try_statement":
        handlers = [each for each in outer.descendants("except_clause") if each.owner == outer]
        caught = [_caught_by(each) for each in handlers]
        # A handler of ImportError is the fallback for another system.
        if any(each.contains(inner) and names & _IMPORT_ERRORS for each, names in zip(handlers, caught, strict=True)):
            return is_import
        # `except Exception` around an import says that it is optional. Around a misspelt name it only hides the fault.
        wanted = wanted | _ANY_EXCEPTION if is_import else wanted
        return bool(handlers) and inner.end <= handlers[0].start and any(names & wanted for names in caught)
    if outer.kind == "with_statement":
        calls = [item.children[0] for item in outer.descendants("with_item") if item.end <= inner.start]
        calls = [each.children[0] if each.kind == "as_pattern" else each for each in calls]
    else:
        calls = [outer]
    expected = [each for call in calls if _EXPECTING.fullmatch(callee_name(call)) for each in positional(call)[:3]]
    # Any class will do, since a test may name the exception through a variable.
    return any(not each.contains(inner) for each in expected[:1]) and (
        any(_names_in(each) & (wanted | _ANY_EXCEPTION) for each in expected) or expected[0].text.islower()
    )


def _caught_by(handler: Node) -> set[str]:
    colon = first_child(handler, ":") or handler
    return {each.text for each in handler.descendants("identifier") if each.end <= colon.start} or {"BaseException"}


def _names_in(node: Node) -> set[str]:
    return {each.text for each in node.descendants("identifier")}


def _conditions(outer: Node, node: Node) -> list[Node]:
    """Those of this statement or expression that decide whether the node is reached."""
    if outer.kind == "if_statement":
        clauses = [outer, *(each for each in outer.descendants("elif_clause") if each.owner == outer)]
        conditions = [each.child("condition") for each in clauses]
        return [each for each in conditions if each and each.end <= node.start]
    if outer.kind == "conditional_expression":
        return [each for each in outer.children[2:3] if not each.contains(node)]
    if outer.kind == "boolean_operator":
        return [each for each in outer.children[:1] if not each.contains(node)]
    return []


def _asks_about_the_system(analysis: Analysis, condition: Node) -> bool:
    """Directly, or through a flag such as `WINDOWS = os.name == "nt"` or one that a failed import sets."""
    if _ABOUT_THE_SYSTEM.search(condition.code):
        return True
    targets = [
        each for token in condition.descendants("identifier") for each in analysis.values.targets(mention_at(token))
    ]
    for variable in variables_among(analysis.names.ends(targets)):
        for declaration in variable.declarations if variable.is_global else ():
            value = assigned_value(declaration.node)
            handlers = (each for each in declaration.node.ancestors() if each.kind == "except_clause")
            if value and (
                _ABOUT_THE_SYSTEM.search(value.code) or any(_caught_by(e) & _IMPORT_ERRORS for e in handlers)
            ):
                return True
    return False
