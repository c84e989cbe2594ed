"""One step of a flow: an expression, and how the value is held in it."""

from dataclasses import dataclass

from pando.backend.model.syntax import Node

# The position of what is a key of a dictionary.
KEY = -1


@dataclass(frozen=True, slots=True)
class Held:
    """An expression that may be the thing itself or an instance of it, within `depth` containers.

    `positions` has the depth of each of those that is a tuple, and where in it the value is; or that it is a key.
    """

    node: Node
    is_instance: bool = False
    depth: int = 0
    positions: tuple[tuple[int, int], ...] = ()

    def at(self, node: Node, deeper: int = 0) -> "Held":
        depth = self.depth + deeper
        return Held(node, self.is_instance, depth, tuple(each for each in self.positions if each[0] <= depth))

    def in_tuple(self, node: Node, position: int) -> "Held":
        return Held(node, self.is_instance, self.depth + 1, (*self.positions, (self.depth + 1, position)))

    @property
    def is_key(self) -> bool:
        return (self.depth, KEY) in self.positions

    def listed(self, node: Node) -> "Held":
        """As an item of a sequence that is made of its container."""
        return self.at(node, -1).at(node, 1) if self.is_key else self.at(node)

    def may_be_at(self, position: int) -> bool:
        return dict(self.positions).get(self.depth, position) == position
