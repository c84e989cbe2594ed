"""What a check of `pando doctor` reports, and what several checks ask."""

import functools
import subprocess
from dataclasses import dataclass
from typing import Literal

from pando.backend.languages.registry import language_of
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.capture.scan import scan_checkout
from pando.backend.workspace.locations import Locations


@dataclass(frozen=True)
class Finding:
    """Pando works with what is `limited`, and not with what is `broken`."""

    subject: str
    state: Literal["ok", "limited", "broken"]
    summary: str
    cure: str | None = None
    details: tuple[str, ...] = ()


@functools.lru_cache(1)
def languages_in(locations: Locations) -> frozenset[str]:
    """By the names of the checkout's files. A folder that cannot be captured has none."""
    try:
        found = scan_checkout(locations).found
    except Refusal:
        return frozenset()
    return frozenset(name for each in found if each.kind == "file" and (name := language_of(each.path)))


def uses_javascript(locations: Locations) -> bool:
    return not languages_in(locations).isdisjoint(("ts", "js"))


def version_of(program: str) -> str | None:
    """None if it is missing or does not run. It runs outside the project, whose settings could choose another."""
    try:
        done = subprocess.run([program, "--version"], cwd="/", input=b"", capture_output=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip().partition("\n")[0]
