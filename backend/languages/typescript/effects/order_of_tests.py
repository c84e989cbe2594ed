"""Whether the order of two tests in one file can matter.

A test's call only registers it, and tests are meant to stand alone. They do not if their suite is `serial`, or if one
changes a variable that the other names and no hook resets:

    let count = 0;
    test("a", () => { count++; });
    test("b", () => { expect(count).toBe(0); });
"""

from pando.backend.languages.capabilities.constructs import CodeConstruct
from pando.backend.languages.typescript.constructs import as_test
from pando.backend.languages.typescript.effects.builtins import object_changed
from pando.backend.languages.typescript.effects.call_syntax import (
    function_around,
    is_written,
    root_of,
    whole_access,
)
from pando.backend.languages.typescript.modules.top_level import is_reference
from pando.backend.languages.typescript.syntax.grammar import FUNCTIONS
from pando.backend.model.syntax import Node

_BINDERS = ("Parameter", "VariableDeclaration", "BindingElement")
_HOOKS = (b"beforeEach", b"afterEach")


def declared_test(statement: Node) -> CodeConstruct | None:
    """It stands at the top of its file or in a suite. Elsewhere, `test("a", b)` may be any call."""
    call = statement.children[0] if statement.kind == "ExpressionStatement" else None
    test = as_test(call) if call and call.kind == "CallExpression" else None
    function = function_around(statement) if test else None
    return test if function is None or _suite_of(function) else None


def must_keep_order(one: Node, other: Node) -> bool:
    """For two statements of one list, of which at least one is a test."""
    suites = [suite for each in one.ancestors() if each.kind in FUNCTIONS and (suite := _suite_of(each))]
    if any("serial" in suite.modifiers for suite in suites):
        return True
    shared = (_changed(one) & _outer_names(other)) | (_changed(other) & _outer_names(one))
    return bool(shared and shared - (_reset_around(one) | _reset_around(other)))


def _suite_of(function: Node) -> CodeConstruct | None:
    test = as_test(function.owner) if function.owner.kind == "CallExpression" else None
    return test if test and test.kind == "test-suite" else None


def _outer_names(code: Node) -> set[str]:
    own = {name.text for each in code.descendants(*_BINDERS) if (name := each.child("name"))}
    return {each.text for each in code.descendants("Identifier") if is_reference(each)} - own


def _changed(code: Node) -> set[str]:
    assigned = [each for each in code.descendants("Identifier") if is_written(whole_access(each)[0])]
    objects = filter(None, map(object_changed, code.descendants("CallExpression")))
    return {root_of(each).text for each in (*assigned, *objects)} & _outer_names(code)


def _reset_around(statement: Node) -> set[str]:
    siblings = (each for around in statement.ancestors() if around.is_list for each in around.values)
    calls = (each.children[0] for each in siblings if each.kind == "ExpressionStatement")
    hooks = (each for each in calls if each.kind == "CallExpression" and each.children[0].code.endswith(_HOOKS))
    return {name for hook in hooks for name in _outer_names(hook)}
