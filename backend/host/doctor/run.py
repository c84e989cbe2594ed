"""Running every check. Each is a module with a `SUBJECT` and a function `check` that returns a `Finding`."""

from pando.backend.host.doctor import (
    clients,
    compiler,
    data,
    git,
    job_shell,
    languages,
    node,
    python,
    sandbox,
    sibling,
    ty,
)
from pando.backend.host.doctor.finding import Finding, languages_in
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations


def examine(locations: Locations) -> list[Finding]:
    """It captures nothing: a host is asked only about a project that already has a workspace."""
    languages_in.cache_clear()
    findings = []
    for module in (clients, compiler, sandbox, data, git, job_shell, languages, node, python, sibling, ty):
        try:
            findings.append(module.check(locations))
        except Refusal as refusal:
            findings.append(Finding(module.SUBJECT, "broken", refusal.message, refusal.hint))
        except OSError as error:
            cure = "Make that path usable, and run `pando doctor` again."
            findings.append(Finding(module.SUBJECT, "broken", f"It could not be checked: {error}.", cure))
    return findings
