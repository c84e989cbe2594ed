"""What pytest and unittest make of names."""

import posixpath
import re

from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    class_of,
    decorator_names,
    decorators,
    enclosing,
    keyword,
    literal,
    positional,
)
from pando.backend.model.syntax import Node

_TEST_FILE = re.compile(r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$")


def is_test_file(path: str) -> bool:
    return _TEST_FILE.search(path) is not None


def is_conftest(path: str) -> bool:
    return posixpath.basename(path) == "conftest.py"


def conftest_serves(path: str, user: str) -> bool:
    """Whether the first is a conftest.py beside or above the second."""
    return is_conftest(path) and user.startswith(path.removesuffix("conftest.py"))


def is_test_module(path: str) -> bool:
    """Whether pytest loads it of its own accord."""
    return is_test_file(path) or is_conftest(path)


def is_fixture(node: Node) -> bool:
    return node.kind == "function_definition" and "fixture" in decorator_names(node)


def fixture_option(fixture: Node, name: str) -> Node | None:
    return keyword(decorators(fixture)[decorator_names(fixture).index("fixture")], name)


def given_name(fixture: Node) -> str | None:
    """That of `fixture(name=…)`; empty if it is computed."""
    named = fixture_option(fixture, "name")
    return (literal(named) or "") if named else None


def is_collected(definition: Node, name: str) -> bool:
    """Whether a function or a class would be run as a test under this name."""
    if enclosing(definition, *FUNCTIONS) or is_fixture(definition):
        return False
    in_tests, holder = is_test_file(definition.source.path), class_of(definition)
    if definition.kind == "class_definition":
        return (in_tests and name.startswith("Test")) or _is_test_case(definition)
    is_placed = in_tests or (holder is not None and _is_test_case(holder))
    return definition.kind == "function_definition" and name.startswith("test") and is_placed


def _is_test_case(class_node: Node) -> bool:
    return any(each.code.endswith(b"TestCase") for each in positional(class_node))
