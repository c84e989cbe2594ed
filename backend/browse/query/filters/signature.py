"""The `signature` predicate."""

from pando.backend.browse.query.context import Search
from pando.backend.browse.query.filters.structure import nodes_named
from pando.backend.browse.query.request import ParameterPredicate, SignatureFlags, SignaturePredicate
from pando.backend.languages.capabilities.callables import Callables, CallableShape, ParameterShape
from pando.backend.model.syntax import Node


class SignatureTest:
    """All of its fields must hold of one declaration, so overloads are never combined."""

    def __init__(self, search: Search, predicate: SignaturePredicate) -> None:
        self._search = search
        self._predicate = predicate
        self._parameter = parameter = predicate.parameters.any if predicate.parameters else None
        self._name = search.name_test(parameter.name if parameter else None, "where.signature.parameters.any.name")
        self._types = self._nodes(parameter.type_node_ids if parameter else None, "parameters.any.typeNodeIds")
        self._return_types = self._nodes(predicate.return_type_node_ids, "returnTypeNodeIds")

    def passing(self, declarations: list[Node]) -> list[Node]:
        """Those that pass, of some declarations in one document."""
        if not declarations:
            return []
        callables = self._search.view.language(declarations[0].source).capability(Callables)
        shapes = {node: shape for node in declarations if (shape := callables.shape(node))}
        if self._name:
            # One exchange with the regular expression's process answers for the whole document.
            self._name.mask([parameter.name for shape in shapes.values() for parameter in shape.parameters])
        return [node for node, shape in shapes.items() if self._holds(shape)]

    def _nodes(self, node_ids: list[str] | None, field_name: str) -> set[Node] | None:
        return set(nodes_named(self._search, node_ids, f"where.signature.{field_name}")) if node_ids else None

    def _holds(self, shape: CallableShape) -> bool:
        predicate, wanted = self._predicate, self._parameter
        return (
            (predicate.parameter_count is None or predicate.parameter_count.holds(len(shape.parameters)))
            and predicate.has_explicit_return_type in (None, shape.return_type is not None)
            and (self._return_types is None or shape.return_type in self._return_types)
            and (predicate.flags is None or _has_flags(shape, predicate.flags))
            and (wanted is None or any(self._is_wanted(wanted, *each) for each in enumerate(shape.parameters)))
        )

    def _is_wanted(self, wanted: ParameterPredicate, ordinal: int, parameter: ParameterShape) -> bool:
        return (
            (wanted.ordinal is None or wanted.ordinal.holds(ordinal))
            and wanted.optional in (None, parameter.optional)
            and wanted.rest in (None, parameter.rest)
            and wanted.has_initializer in (None, parameter.has_initializer)
            and (self._types is None or parameter.type in self._types)
            and (self._name is None or self._name.holds(parameter.name))
        )


def _has_flags(shape: CallableShape, flags: SignatureFlags) -> bool:
    wanted = {"async": flags.is_async, "generator": flags.generator, "static": flags.static, "abstract": flags.abstract}
    return flags.accessibility in (None, shape.accessibility) and all(
        value in (None, flag in shape.flags) for flag, value in wanted.items()
    )
