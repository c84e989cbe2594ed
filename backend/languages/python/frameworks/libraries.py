"""Which libraries a class derives from or a call goes to, and whether those can be expected to go by names."""

import re
from pathlib import Path

from pando.backend.languages.python.project.modules import is_standard
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import External, variables_among
from pando.backend.languages.python.syntax.nodes import assigned_value, last_name
from pando.backend.model.syntax import Node

# ty finds the standard library in a folder named `stdlib`. The others only compare or record what they are given.
_HARMLESS = re.compile(r"(?:stdlib|_?pytest|mock|typing_extensions|attrs?|unittest|logging)\b")
_TEST_CASES = re.compile(r".*TestCase")


def is_third_party(analysis: Analysis, call: Node) -> bool:
    """Whether a call or a decorator leads out of the project and the standard library."""
    callee = call.child("function") or call
    ends = analysis.meanings.ends(callee)
    if not ends and callee.kind == "attribute" and (maker := _made_by(analysis, callee.children[0])):
        # Of a library that is not installed, only the import is known: `app = Flask(…)`, `@app.route`.
        ends = analysis.meanings.ends(maker)
    return any(isinstance(each, External) and _is_third_party(each.name) for each in ends)


def _made_by(analysis: Analysis, name: Node) -> Node | None:
    variables = variables_among(analysis.meanings.ends(name))
    values = (assigned_value(each.node) for variable in variables for each in variable.declarations)
    return next((each.children[0] for each in values if each and each.kind == "call"), None)


def third_party_bases(analysis: Analysis, class_node: Node) -> list[str]:
    """Of the class and its heirs, with those that are computed. A test case's base makes nothing of its members."""
    lineages = [analysis.values.lineage(each) for each in analysis.descendants([class_node])]
    known = [each.name for lineage in lineages for each in lineage.externals if _is_third_party(each.name)]
    computed = [each.preview for lineage in lineages for each in lineage.unknown]
    return [each for each in dict.fromkeys([*known, *computed]) if not _TEST_CASES.fullmatch(each)]


def _is_third_party(name: str) -> bool:
    return not (is_standard(re.split("[/#]", name)[0]) or _HARMLESS.match(name))


def library_spells(analysis: Analysis, call: Node, name: str) -> bool:
    """Whether the file that defines what is called has this name. One that cannot be found may."""
    token = last_name(call.child("function"))
    paths = [Path(each.path) for each in analysis.ty.library_locations(token)] if token else []
    spelled = re.compile(rb"""(?:\.|def |["']|\n {4})%b\b""" % re.escape(name.encode()))
    return not paths or any(not each.is_file() or spelled.search(each.read_bytes()) for each in paths)
