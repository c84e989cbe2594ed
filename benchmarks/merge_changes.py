"""Seeded changes of the kind that agents make, for the soak of merges. None alters what the program does."""

import posixpath
import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from pando.backend.model.ids import NodeId, SnapshotId
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import PERSON
from pando.backend.model.syntax import Node, Source
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.workspace import Workspace

Request = tuple[str, Json]
_STEPS = 2
_TRIES = 12


@dataclass(frozen=True)
class Topic:
    """A top-level function, and the functions that call it."""

    subject: NodeId
    callers: tuple[NodeId, ...]
    tests: frozenset[str]


@dataclass(frozen=True)
class Change:
    snapshot_id: SnapshotId
    steps: tuple[str, ...]


def body_of(function: Node) -> list[Node]:
    """Its statements, without a docstring. In Python, none can be put before one on the line of its `def`."""
    statements = (function.child("body") or function).listed("statements")
    statements = [each for each in statements if indent_of(each) or not _is_python(each)]
    return [each for each in statements if not each.code.startswith((b'"', b'r"'))]


def calls_of(function: Node, name: str) -> list[Node]:
    """The tokens that spell the callee."""
    callees = (call.children[0] for call in function.descendants("CallExpression", "call"))
    return [token for callee in callees if (token := function.source.token_at(callee.end - 1)).text == name]


def name_of(function: Node) -> str:
    name = function.child("name")
    return name.text if name else ""


class Changer:
    """Each change is two checked steps from the first snapshot. Three in five are edits of text."""

    def __init__(self, workspace: Workspace, chance: random.Random) -> None:
        self._workspace, self._chance, self._number = workspace, chance, 0
        self._steps: dict[Callable[[Node, Node], Request | None], int] = {
            self._add_comment: 2,
            self._add_statement: 2,
            self._name_result: 2,
            self._call_through_new_function: 2,
            self._import_elsewhere: 2,
            self._reformat: 1,
            self._rename_by_text: 1,
            self._rename: 2,
            self._rename_parameter: 2,
            self._change_parameters: 2,
            self._move_symbol: 1,
            self._move_file: 1,
        }

    def make(self, topic: Topic) -> Change | None:
        workspace, done = self._workspace, list[str]()
        workspace.select(1, PERSON)
        for _ in range(_TRIES):
            self._number += 1
            [step] = self._chance.choices(list(self._steps), list(self._steps.values()))
            sites = (topic.subject, self._chance.choice([topic.subject, *topic.callers]))
            subject, site = map(workspace.view().find_node, sites)
            if subject and site and (request := step(subject, site)):
                result = call_tool(Call(workspace, Connection(PERSON)), *request)
                done += [step.__name__.strip("_")] if result.get("changedFileCount") else []
            if len(done) == _STEPS:
                return Change(workspace.head, tuple(done))
        return None

    def _add_comment(self, _: Node, site: Node) -> Request | None:
        return self._before(self._chance.choice(body_of(site)), "// Note {n}.", "# Note {n}.")

    def _add_statement(self, _: Node, site: Node) -> Request | None:
        return self._before(self._chance.choice(body_of(site)), "String({n});", "str({n})")

    def _name_result(self, _: Node, site: Node) -> Request | None:
        returns = [each for each in site.descendants("ReturnStatement", "return_statement") if each.size > 3]
        statement = self._chance.choice(returns) if returns else None
        if statement is None or statement.role != "statement" or (indent := indent_of(statement)) is None:
            return None
        name, value = f"result{self._number}", statement.children[1].text
        code = f"{name} = {value}\n{indent}return {name}"
        code = code if _is_python(site) else f"const {name} = {value};\n{indent}return {name};"
        return _edit(site.source, (statement.start, statement.end, code))

    def _call_through_new_function(self, subject: Node, site: Node) -> Request | None:
        """It is appended to the file, and a call that the tests run goes through it."""
        source, name, new = subject.source, name_of(subject), f"via{self._number}"
        calls = calls_of(site, name) if site.source.path == source.path else []
        parameters, token = [_parameter_name(each) for each in subject.listed("parameters")], subject.child("name")
        if not (calls and all(parameters) and token):
            return None
        call, arguments = self._chance.choice(calls), ", ".join(parameters)
        if _is_python(subject):
            listed = ", ".join(each.text for each in subject.listed("parameters"))
            code = f"\n\ndef {new}({listed}):\n    return {name}({arguments})\n"
        else:
            signature = source.text[token.end : subject.children[-1].start].decode()
            code = f"\nfunction {new}{signature}{{\n  return {name}({arguments});\n}}\n"
        return _edit(source, (call.start, call.end, new), (len(source.text), len(source.text), code))

    def _import_elsewhere(self, subject: Node, _: Node) -> Request | None:
        """The same neighbour for all changes, since that is where parallel work meets."""
        view, (folder, file) = self._workspace.view(), posixpath.split(subject.source.path)
        entry = view.manifest.by_path.get(f"{folder}/testing.py" if _is_python(subject) else "src/v4/classic/compat.ts")
        if entry is None or entry.path == subject.source.path:
            return None
        source, name, stem = view.source(entry), name_of(subject), posixpath.splitext(file)[0]
        imports = source.root.descendants("ImportDeclaration", "import_from_statement")
        last = [each for each in imports if each.owner.row == 0][-1]
        if _is_python(subject):
            line, code = f"\nfrom .{stem} import {name}", f"\n\ndef use{self._number}():\n    return {name}\n"
        else:
            module = posixpath.relpath(posixpath.join(folder, stem), "src/v4")
            line = f'\nimport {{ {name} }} from "../{module}.js";'
            code = f"\nexport function use{self._number}(): unknown {{\n  return {name};\n}}\n"
        return _edit(source, (last.end, last.end, line), (len(source.text), len(source.text), code))

    def _reformat(self, _: Node, site: Node) -> Request | None:
        """Only one function's body is indented further."""
        body = body_of(site)
        tokens = [Node(site.source, row) for row in site.source.table.tokens.tolist()]
        first = next((each for each in site.listed("statements")), body[0])
        starts = [
            each.start for each in tokens if first.start <= each.start < body[-1].end and indent_of(each) is not None
        ]
        return _edit(site.source, *((start, start, "  ") for start in starts))

    def _rename_by_text(self, subject: Node, _: Node) -> Request | None:
        view, word = self._workspace.view(), re.compile(rf"(?<![\w$\"']){re.escape(name_of(subject))}\b")
        texts = {entry.path: view.content(entry).decode() for entry in view.manifest.managed}
        new = f"{name_of(subject)}_{self._number}"
        edits = [
            {"file_path": path, "content": word.sub(new, text)} for path, text in texts.items() if word.search(text)
        ]
        return ("edit", {"edits": edits}) if len(edits) <= 6 else None

    def _rename(self, _: Node, site: Node) -> Request | None:
        return self._on_symbol("rename-symbol-and-refs", site, newName=f"{name_of(site)}_{self._number}")

    def _rename_parameter(self, _: Node, site: Node) -> Request | None:
        parameters = [each for each in site.listed("parameters") if _parameter_name(each) not in ("", "self", "cls")]
        if not parameters:
            return None
        parameter = self._chance.choice(parameters)
        return self._on_symbol(
            "rename-symbol-and-refs", parameter, newName=f"{_parameter_name(parameter)}{self._number}"
        )

    def _change_parameters(self, subject: Node, _: Node) -> Request | None:
        final: list[Json] = [{"parameterNodeId": str(each.id)} for each in subject.listed("parameters")]
        if len(final) > 1 and self._chance.random() < 0.6:
            final[:2] = final[1::-1]
        else:
            code = f"_extra{self._number}: {'int' if _is_python(subject) else 'number'}"
            final.insert(0, {"newParameter": code, "invocationArgument": str(self._number)})
        tool, anchor = "change-callable-parameters-and-invocations", str(subject.id)
        return self._on_symbol(tool, subject, "callableSymbolId", signatureAnchorNodeId=anchor, finalParameters=final)

    def _move_symbol(self, subject: Node, _: Node) -> Request | None:
        stem, suffix = posixpath.splitext(subject.source.path)
        return self._on_symbol("move-symbol", subject, target_path=f"{stem}_part{self._number}{suffix}")

    def _move_file(self, subject: Node, _: Node) -> Request | None:
        stem, suffix = posixpath.splitext(subject.source.path)
        return "move-entry", {"file_path": subject.source.path, "target_path": f"{stem}{self._number}{suffix}"}

    def _on_symbol(self, tool: str, node: Node, field: str = "symbolId", **fields: object) -> Request | None:
        symbol = symbol_declared_by(self._workspace.view(), node)
        return (tool, {field: str(symbol.id), **fields}) if symbol else None

    def _before(self, statement: Node, typescript: str, python: str) -> Request | None:
        line, indent = (python if _is_python(statement) else typescript).format(n=self._number), indent_of(statement)
        return (
            None if indent is None else _edit(statement.source, (statement.start, statement.start, f"{line}\n{indent}"))
        )


def _is_python(node: Node) -> bool:
    return node.source.language == "python"


def indent_of(node: Node) -> str | None:
    """None if it does not begin its line."""
    before = node.source.text[node.source.line_starts[node.line - 1] : node.start]
    return None if before.strip() else before.decode()


def _parameter_name(parameter: Node) -> str:
    found = re.match(r"(\w+)(?:[:?=]| =|$)", parameter.text)
    return found[1] if found else ""


def _edit(source: Source, *splices: tuple[int, int, str]) -> Request:
    text = bytearray(source.text)
    for start, end, code in sorted(splices, reverse=True):
        text[start:end] = code.encode()
    return "edit", {"file_path": source.path, "content": text.decode()}
