"""What a check of `pando doctor` reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Pando works with what is `limited`, and not with what is `broken`."""

    state: Literal["ok", "limited", "broken"]
    summary: str
    cure: str | None = None
    details: tuple[str, ...] = ()
