"""The rename-symbol-and-refs tool."""

from typing import Annotated

from msgspec import Meta

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.rename import plan_rename
from pando.backend.model.ids import parse_id
from pando.backend.tools.mutation import MutationRequest, atomic_mutation
from pando.backend.tools.requests import Id

GUIDE = """
Renames a symbol and everything that must be spelled like it, in one snapshot. Every node and symbol keeps its ID.
"""


class RenameRequest(MutationRequest, frozen=True):
    symbol_id: Id
    new_name: Annotated[str, Meta(min_length=1, max_length=512)]


def _plan(candidate: Candidate, request: RenameRequest) -> None:
    plan_rename(candidate, parse_id(request.symbol_id), request.new_name)


TOOLS = [
    atomic_mutation(
        "rename-symbol-and-refs",
        "Rename a symbol and all of its references. Refused if any code would change meaning.",
        RenameRequest,
        "semantic",
        _plan,
        guide=GUIDE,
    )
]
