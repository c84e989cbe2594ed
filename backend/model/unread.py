"""Notices that have been looked up for an agent, and are still stored."""

from collections.abc import Callable
from dataclasses import dataclass

from pando.backend.model.refusal import Json


@dataclass(frozen=True)
class Unread:
    """`mark_unread` takes `mark_read` back."""

    notices: list[Json]
    mark_read: Callable[[], None]
    mark_unread: Callable[[], None]
