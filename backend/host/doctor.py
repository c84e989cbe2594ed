"""Running every module of `checks`. Each has a `SUBJECT` and a function `check` that returns a `Finding`."""

import functools
import importlib
import pkgutil
import subprocess
from dataclasses import dataclass
from typing import Literal

from pando.backend.host import checks
from pando.backend.languages.registry import language_of
from pando.backend.model.refusal import Refusal
from pando.backend.program.capture.scan import scan_checkout
from pando.backend.program.locations import Locations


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


def examine(locations: Locations) -> list[Finding]:
    """It captures nothing: a host is asked only about a project that already has a workspace."""
    languages_in.cache_clear()
    findings = []
    for found in pkgutil.iter_modules(checks.__path__, f"{checks.__name__}."):
        module = importlib.import_module(found.name)
        try:
            findings.append(module.check(locations))
        except Refusal as refusal:
            findings.append(Finding(module.SUBJECT, "broken", refusal.message, refusal.hint))
        except OSError as error:
            cure = "Make that path usable, and run `pando doctor` again."
            findings.append(Finding(module.SUBJECT, "broken", f"It could not be checked: {error}.", cure))
    return findings
