"""Git, which is optional."""

from pathlib import Path

from pando.backend.host.doctor.finding import Finding
from pando.backend.workspace.capture.git import ask_git
from pando.backend.workspace.locations import Locations

SUBJECT = "Git"


def check(locations: Locations) -> Finding:
    if version := ask_git(Path("/"), "--version"):
        return Finding(SUBJECT, "ok", version)
    summary = "Git is missing, so capture goes by .gitignore alone and the sibling has no repository."
    return Finding(SUBJECT, "limited", summary, "Install git.")
