"""A source's relationships, from what its names stand for."""

from pando.backend.languages.interface import Program
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.names import is_alias
from pando.backend.languages.python.semantics.targets import Target, variables_among
from pando.backend.languages.python.syntax.mentions import Mention, all_mentions, listing_name
from pando.backend.languages.python.syntax.nodes import named_expression
from pando.backend.languages.python.syntax.scopes import Variable, declaration_named_by
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.facts import RELATIONSHIP_CODE, FactRow, Facts
from pando.backend.model.syntax import Node, Source


def facts_of(analysis: Analysis, program: Program, source: Source) -> Facts:
    """`program` gives the IDs: a snapshot shares its candidate's analysis, but may have carried a symbol over."""
    collector = _Collector(analysis, program)
    mentions = all_mentions(source)
    analysis.meanings.prefetch(mentions)
    for mention in mentions:
        collector.collect(mention)
    collector.collect_requests(source)
    return Facts.of(sorted(collector.rows, key=lambda row: (collector.rows[row], row)), [])


class _Collector:
    def __init__(self, analysis: Analysis, program: Program) -> None:
        self._analysis = analysis
        self._manifest = program.manifest
        self.rows: dict[FactRow, int] = {}

    def collect(self, mention: Mention) -> None:
        token, meanings = mention.token, self._analysis.meanings
        if variable := meanings.declared(mention):
            self._declaration(token, variable)
            if mention.role not in ("imported", "module"):
                return
        targets = meanings.of(mention)
        if mention.role == "module":
            self._relate("module-target", token, targets)
            return
        self._relate("reference", token, [variable] if variable else targets)
        if mention.in_string:
            if listing_name(token) == "__all__":
                self._relate("export", token, targets)
            return
        used = named_expression(token)
        while used.owner.kind == "subscript" and used.field == "value" and self._is_class(targets):
            used = used.owner
        if used.field == "function" or used.owner.kind == "decorator":
            self._relate("construct" if self._is_class(targets) else "call", used.owner, targets)
        elif used.owner.kind == "class_definition" and used.role == "argument":
            self._relate("extends", used.owner, targets)

    def collect_requests(self, source: Source) -> None:
        """A parameter refers to the fixtures that may fill it, if it spells their function's name."""
        analysis, entries = self._analysis, self._analysis.program.manifest.by_path
        for request in analysis.annotated.links[source.path].requests:
            for fixture in request.own_fixtures:
                function = analysis.program.source(entries[fixture.path]).node(fixture.function)
                variable = analysis.variable_of(function) if function else None
                if variable and variable.name == request.name:
                    self._relate("reference", source.token_at(request.end - 1), [variable])

    def _declaration(self, token: Node, variable: Variable) -> None:
        declaration = declaration_named_by(token)
        assert declaration
        node = declaration.node
        self._add("declaration", node, self._symbol(variable))
        if declaration.kind == "alias":
            self._relate("alias", node, [variable])
            self._relate("import", node, [variable])
        elif variable.is_member and declaration.node == variable.declarations[0].node:
            self._relate("overrides", node, list(self._analysis.values.members(variable.scope, variable.name)[1:2]))

    def _is_class(self, targets: list[Target]) -> bool:
        ends = variables_among(self._analysis.names.ends(targets))
        return any(each.kind == "class" for variable in ends for each in variable.declarations)

    def _relate(self, kind: str, node: Node, targets: list[Target]) -> None:
        for target in targets:
            chain = [each for each in self._analysis.names.chain([target]) if self._symbol(each)]
            # An import of something outside the project is the last symbol that has an ID.
            for end in [each for each in chain if not is_alias(each)] or chain[:1]:
                self._add(kind, node, self._symbol(end), self._symbol(target) if end != target else 0)

    def _add(self, kind: str, node: Node, target: int, via: int = 0) -> None:
        self.rows[RELATIONSHIP_CODE[kind], node.id, target, via, 0] = node.row

    @memoized
    def _symbol(self, target: Target) -> int:
        """0 for what has no declaration in the project."""
        nodes = [each.node for each in target.declarations] if isinstance(target, Variable) else []
        if source := self._analysis.names.source_of(target):
            nodes = [source.root]
        return self._manifest.symbol_id(node.id for node in nodes) if nodes else 0
