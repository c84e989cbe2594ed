"""Tests and routes, known by how the common frameworks spell them.

Tests: Jest, Vitest, Mocha, Jasmine, Playwright, node:test and Deno. Routes: Express and the routers that imitate it,
Fastify's `route`, NestJS decorators, and the route files of Next.js and SvelteKit.
"""

import re
from collections.abc import Iterator

from pando.backend.languages.capabilities.constructs import CodeConstruct, Constructs
from pando.backend.languages.typescript.syntax.names import STRINGS, spelling
from pando.backend.model.syntax import Node, Source

_SUITES = ("describe", "suite", "context", "xdescribe", "fdescribe")
_CASES = ("it", "test", "specify", "xit", "xtest", "fit")
_TEST_MODIFIERS = (
    *("only", "skip", "todo", "each", "for", "concurrent", "sequential", "serial", "parallel", "shuffle", "failing"),
    *("fails", "fail", "fixme", "skipIf", "runIf", "effect", "live", "scoped", "scopedLive", "prop"),
)
_PREFIXES = {"x": ("skip",), "f": ("only",)}
_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "all")
_FUNCTIONS = ("ArrowFunction", "FunctionExpression")
_TITLES = (*STRINGS, "TemplateExpression")

_TEST_START = re.compile(rf"(?:{'|'.join((*_SUITES, *_CASES))}|Deno)\b".encode())
_ROUTE_WORD = re.compile(rf"\.\s*({'|'.join(_METHODS)}|route)\s*[(<]".encode())
_ROUTER = re.compile(rb"(?:app|router|routes?|server|fastify)$", re.IGNORECASE)
_CLIENT = re.compile(rb"(?:axios|client|https?|request|agent|\$|jquery)$", re.IGNORECASE)
_ROUTE_FILE = re.compile(r"(?:^|/)(?:app|routes)(/(?:.*/)?)(?:route|\+server)\.[jt]s$")


class TypeScriptConstructs(Constructs):
    def find(self, source: Source) -> list[CodeConstruct]:
        found = (*_tests(source), *_router_calls(source), *_decorated_routes(source), *_exported_routes(source))
        return sorted({each.node: each for each in found}.values(), key=lambda each: each.node.row)


def _tests(source: Source) -> Iterator[CodeConstruct]:
    return filter(None, map(as_test, source.nodes(source.table.of_kind("CallExpression"))))


def as_test(call: Node) -> CodeConstruct | None:
    """The test or suite that a call declares."""
    if not _TEST_START.match(call.source.text, call.start) or _is_callee(call):
        return None
    words, arguments = _callee_words(call), call.listed("arguments")
    words = words[1:] if words[:2] in (["Deno", "test"], ["test", "describe"]) else words
    if not (words and arguments and words[0] in (*_SUITES, *_CASES) and set(words[1:]) <= set(_TEST_MODIFIERS)):
        return None
    has_body = any(each.kind in _FUNCTIONS for each in arguments[1:])
    is_titled = arguments[0].kind in _TITLES
    if not (has_body or (is_titled and (len(arguments) > 1 or "todo" in words))):
        return None
    modifiers = (*_PREFIXES.get(words[0][0], ()), *words[1:])
    return CodeConstruct(call, "test-suite" if words[0] in _SUITES else "test-case", _title(arguments[0]), modifiers)


def _is_callee(call: Node) -> bool:
    return call.field == "expression" and call.owner.kind == "CallExpression"


def _callee_words(call: Node) -> list[str]:
    """`it.only.each(table)(…)` gives it, only, each. Any other form of callee gives none."""
    words, callee = list[str](), call.children[0]
    if callee.kind in ("CallExpression", "TaggedTemplateExpression"):
        callee = callee.children[0]
    while callee.kind == "PropertyAccessExpression":
        words.insert(0, callee.children[-1].text)
        callee = callee.children[0]
    return [callee.text, *words] if callee.kind == "Identifier" else []


def _title(node: Node) -> str:
    return spelling(node) if node.kind in STRINGS else node.preview.strip("`")


def _router_calls(source: Source) -> Iterator[CodeConstruct]:
    for match in _ROUTE_WORD.finditer(source.text):
        word = source.token_at(match.start(1))
        callee, call = word.owner, word.owner.owner
        if word.start != match.start(1) or callee.kind != "PropertyAccessExpression" or not _is_callee(callee):
            continue
        receiver, arguments = callee.children[0], call.listed("arguments")
        if not arguments or _CLIENT.search(receiver.code[-20:]):
            continue
        if word.text == "route":
            options = {
                name.text: each.children[-1]
                for each in arguments[0].listed("properties")
                if (name := each.child("name"))
            }
            method, path = options.get("method"), options.get("url") or options.get("path")
            if method and path and "handler" in options:
                yield _route(
                    call, "|".join(map(spelling, method.descendants(*STRINGS))) or method.preview, _title(path)
                )
        elif path := _route_path(receiver, arguments):
            yield _route(call, word.text, _title(path))


def _route_path(receiver: Node, arguments: list[Node]) -> Node | None:
    """The path of `router.get(path, handler)`, or of `router.route(path).get(handler)`."""
    if arguments[0].kind in _TITLES:
        is_handled = arguments[-1].kind in _FUNCTIONS or _ROUTER.search(receiver.code[-20:])
        return arguments[0] if len(arguments) > 1 and is_handled and arguments[0].code[1:2] in b"/*" else None
    while receiver.kind == "CallExpression" and (callee := receiver.children[0]).kind == "PropertyAccessExpression":
        if callee.children[-1].code == b"route":
            return next((each for each in receiver.listed("arguments")[:1] if each.kind in _TITLES), None)
        receiver = callee.children[0]
    return None


def _decorated_routes(source: Source) -> Iterator[CodeConstruct]:
    prefixes: dict[Node, str] = {}
    for decorator in source.nodes(source.table.of_kind("Decorator")):
        call, decorated = decorator.children[-1], decorator.owner
        name = call.children[0].text if call.kind == "CallExpression" else ""
        path = next((_title(each) for each in call.listed("arguments")[:1] if each.kind in _TITLES), "")
        if name == "Controller":
            prefixes[decorated] = path
        elif name.istitle() and name.lower() in _METHODS and decorated.kind == "MethodDeclaration":
            yield _route(decorator, name, _joined(prefixes.get(decorated.owner, ""), path))


def _exported_routes(source: Source) -> Iterator[CodeConstruct]:
    match = _ROUTE_FILE.search(source.path)
    if match is None:
        return
    path = _joined(*(folder for folder in match[1].split("/") if not folder.startswith("(")))
    for statement in source.root.listed("statements"):
        variables = statement.child("declarationList")
        for declaration in variables.listed("declarations") if variables else [statement]:
            name = declaration.child("name")
            if name and name.text.isupper() and name.text.lower() in _METHODS and statement.code.startswith(b"export"):
                yield _route(declaration, name.text, path)


def _joined(*parts: str) -> str:
    return "/" + "/".join(stripped for part in parts if (stripped := part.strip("/")))


def _route(node: Node, method: str, path: str) -> CodeConstruct:
    return CodeConstruct(node, "http-route", f"{method.upper()} {path}")
