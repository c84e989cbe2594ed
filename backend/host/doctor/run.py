"""Running every check of `pando doctor`."""

from pando.backend.host.doctor import clients, data, job_shell, programs, sandbox, sibling
from pando.backend.host.doctor.finding import Finding
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations

_CHECKS = {
    "Clients": clients.check,
    "Compiler": programs.check_compiler,
    "Components": programs.check_components,
    "Confinement": sandbox.check,
    "Data": data.check,
    "Git": programs.check_git,
    "Jobs": job_shell.check,
    "Languages": programs.check_languages,
    "Language servers": programs.check_servers,
    "Node": programs.check_node,
    "Python": programs.check_python,
    "Sibling": sibling.check,
    "ty": programs.check_ty,
}


def examine(locations: Locations) -> dict[str, Finding]:
    """By subject. It captures nothing: a host is asked only about a project that already has a workspace."""
    programs.languages_in.cache_clear()
    findings = {}
    for subject, check in _CHECKS.items():
        try:
            findings[subject] = check(locations)
        except Refusal as refusal:
            findings[subject] = Finding("broken", refusal.message, refusal.hint)
        except OSError as error:
            cure = "Make that path usable, and run `pando doctor` again."
            findings[subject] = Finding("broken", f"It could not be checked: {error}.", cure)
    return findings
