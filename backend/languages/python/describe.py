"""Describing Python's symbols: definitions as they are written, and all else in ty's words."""

import ast
import contextlib
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pando.backend.languages.capabilities.describe import Describing, Description, Member
from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Client
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.project.modules import Module
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.names import is_alias
from pando.backend.languages.python.semantics.targets import External, Target
from pando.backend.languages.python.syntax.mentions import mention_at
from pando.backend.languages.python.syntax.nodes import DEFINITIONS, decorators, is_name
from pando.backend.languages.python.syntax.scopes import Variable, scopes_of, variable_declared_by
from pando.backend.model.limits import MAX_DESCRIBED_MEMBERS, MAX_DESCRIPTIONS
from pando.backend.model.syntax import Node

_PROBE = "-probe.py"
_RULE = re.compile(r"\n-{20,}\n")


@dataclass(frozen=True, slots=True)
class _Hover:
    type: str
    documentation: str

    @classmethod
    def read(cls, text: str) -> "_Hover":
        said, *documentation = _RULE.split(text, maxsplit=1)
        return cls(said.strip() or "Unknown", "".join(documentation).strip())

    @property
    def has_members(self) -> bool:
        return self.type.startswith(("<class '", "<module '"))

    def signatures(self, name: str) -> tuple[str, ...]:
        if self.has_members:
            return (f"{self.type[1:].partition(' ')[0]} {name}",)
        if self.type.startswith(("def ", "type ")):
            return tuple(re.split(r"\n(?=def )", self.type))
        return (f"{name}: {self.type}",)


class PythonDescribing(Describing):
    language: Python

    def at(self, program: Program, nodes: Sequence[Node], members: Sequence[str] = ()) -> list[Description]:
        with self.language.analysing(program) as analysis:
            describer = _Describer(self.language, analysis)
            return describer.describe((each for node in nodes for each in describer.meant_by(node)), members)

    def outside(self, program: Program, name: str, members: Sequence[str]) -> list[Description]:
        """What the project imports from a dependency is found at its imports, so only built-ins are left."""
        with self.language.analysing(program) as analysis:
            return _Describer(self.language, analysis).describe([External(f"builtins.{name}")], members)

    def in_module(self, program: Program, module: str, members: Sequence[str]) -> Description | None:
        head, *parts = module.split(".")
        with self.language.analysing(program) as analysis:
            start = (head.isidentifier() and analysis.modules.find(head, _PROBE)) or External(head)
            return next(iter(_Describer(self.language, analysis).describe([start], [*parts, *members])), None)


class _Describer:
    def __init__(self, language: Python, analysis: Analysis) -> None:
        self._language, self._analysis, self._names = language, analysis, analysis.names

    def meant_by(self, node: Node) -> Sequence[Target]:
        if node.row == 0:
            return [self._names.module_of(node.source)]
        if declaration := self._language.declaration_at(node):
            return [variable] if (variable := variable_declared_by(declaration)) else []
        return self._analysis.meanings.of(mention_at(node)) if node.kind == "identifier" else []

    def describe(self, targets: Iterable[Target], members: Sequence[str]) -> list[Description]:
        found = self._names.ends(targets)
        for name in members:
            found = self._names.ends(each for target in found for each in self._member(target, name))
        return list(filter(None, map(self._description, found[: MAX_DESCRIPTIONS + 1])))

    def _member(self, target: Target, name: str) -> Sequence[Target]:
        if isinstance(target, External):
            return [External(f"{target.name}.{name}")]
        if isinstance(target, Module):
            source = self._names.source_of(target)
            if source:
                return self._names.member(target, name, source)
            return [each] if (each := self._analysis.modules.submodule(target, name, _PROBE)) else []
        for class_node in _classes_of(target):
            values = self._analysis.values
            inherited = [External(f"{base.name}.{name}") for base in values.lineage(class_node).externals]
            return values.members(class_node, name)[:1] or inherited
        return []

    def _description(self, target: Target) -> Description | None:
        if isinstance(target, External):
            return self._external(target.name)
        if isinstance(target, Variable):
            return self._variable(target)
        source = self._names.source_of(target)
        if source is None:
            return None
        # The imports of a package are what it offers.
        offered = [each for each in self._variables_in(source.root) if target.folder is not None or not is_alias(each)]
        members = self._members([each for each in offered if not each.name.startswith("_")])
        heading = (f"module {source.path}",)
        return Description(source.path, heading, _docstring(source.root), *members, source.path, source.root)

    def _variable(self, variable: Variable) -> Description:
        variables: dict[str, Variable] = {}
        for class_node in _classes_of(variable)[:1]:
            for each in self._analysis.values.lineage(class_node).classes:
                variables |= {one.name: one for one in self._variables_in(each) if one.name not in variables}
        own, members = self._summary(variable), self._members(list(variables.values()))
        node = variable.declarations[0].node
        return Description(own.name, own.signatures, own.documentation, *members, node.source.path, node)

    def _variables_in(self, scope: Node) -> list[Variable]:
        inside = (each for each in self._language.declarations(scope.source) if scope.contains(each.node))
        variables = dict.fromkeys(map(scopes_of(scope.source).declared_by, inside))
        return [each for each in variables if each and each.scope == scope and each.declarations]

    def _members(self, variables: list[Variable]) -> tuple[tuple[Member, ...], int]:
        return tuple(map(self._summary, variables[:MAX_DESCRIBED_MEMBERS])), len(variables)

    def _summary(self, variable: Variable) -> Member:
        first = variable.declarations[0]
        hover = _Hover.read(self._analysis.ty.hover(first.name_node or first.node))
        written = tuple(_heading(each.node) for each in variable.declarations if each.node.kind in DEFINITIONS)
        return Member(first.name, written or hover.signatures(first.name), hover.documentation)

    def _external(self, dotted: str) -> Description | None:
        """Any of the dots may be the one between the module and what is in it."""
        parts = dotted.split(".")
        if not all(map(is_name, parts)):
            return None

        def question(client: Client, root: Path) -> Description | None:
            found = (_probe(client, root / _PROBE, parts, cut) for cut in range(len(parts), 0, -1))
            return next(filter(None, found), None)

        return self._language.analysers.held.server.ask(self._analysis.program, self._analysis.layout, question)


def _probe(client: Client, path: Path, parts: list[str], cut: int) -> Description | None:
    use = f"import {'.'.join(parts[:cut])} as m\n{'.'.join(['m', *parts[cut:]])}".encode()
    client.open(path, "python", use + b"\n")
    hover = _Hover.read(client.hovers(path, [len(use)])[0])
    homes = [each.path for each in client.locations("definition", path, [len(use)])[0] if each.path != str(path)]
    if hover.type == "Unknown" or not homes:
        return None
    members = []
    if hover.has_members:
        client.open(path, "python", use + b".\n")
        answer = client.at("completion", path, [len(use) + 1])[0] or []
        for item in answer["items"] if isinstance(answer, dict) else answer:
            said = _Hover(item.get("detail") or "Unknown", (item.get("documentation") or {}).get("value", ""))
            if not (name := item["label"]).startswith("_"):
                members.append(Member(name, said.signatures(name), said.documentation))
    # The folders above say only where ty keeps its stubs, or where the environment is.
    home = re.sub(r".*/(?=stdlib/|site-packages/)", "", homes[0])
    shown = tuple(members[:MAX_DESCRIBED_MEMBERS])
    return Description(parts[-1], hover.signatures(parts[-1]), hover.documentation, shown, len(members), home, None)


def _classes_of(variable: Variable) -> list[Node]:
    return [each.node for each in variable.declarations if each.node.kind == "class_definition"]


def _heading(definition: Node) -> str:
    """A `def` or a `class` up to its colon, after its decorators."""
    text = definition.source.text
    first = next(each for each in definition.children if each.kind.endswith("_keyword"))
    end = next((each.start for each in definition.children if each.size == 1 and each.text == ":"), definition.end)
    indent = re.sub(rb"\S", b" ", text[text.rfind(b"\n", 0, first.start) + 1 : first.start])
    written = textwrap.dedent((indent + text[first.start : end]).decode().replace("\r\n", "\n")).strip()
    return "\n".join([*(f"@{each.text}" for each in decorators(definition)), written])


def _docstring(root: Node) -> str:
    with contextlib.suppress(SyntaxError, ValueError):
        for first in root.listed("statements")[:1]:
            return (first.kind == "expression_statement" and ast.get_docstring(ast.parse(first.text))) or ""
    return ""
