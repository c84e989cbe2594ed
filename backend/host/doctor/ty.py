"""The checker of Python code."""

from ty import find_ty_bin

from pando.backend.host.doctor.finding import Finding, languages_in, version_of
from pando.backend.workspace.locations import Locations

SUBJECT = "ty"


def check(locations: Locations) -> Finding:
    try:
        version = version_of(find_ty_bin())
    except FileNotFoundError:
        version = None
    if version:
        return Finding(SUBJECT, "ok", f"{version}, which checks Python code")
    summary, cure = "ty is missing or does not run, so Python code cannot be checked.", "Install Pando again."
    return Finding(SUBJECT, "broken" if "python" in languages_in(locations) else "limited", summary, cure)
