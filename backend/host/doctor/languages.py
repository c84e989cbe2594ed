"""The languages that the project uses, and how much Pando knows of each."""

from pando.backend.host.doctor.finding import Finding, languages_in
from pando.backend.languages.registry import LISTINGS
from pando.backend.workspace.language_support import levels
from pando.backend.workspace.locations import Locations

SUBJECT = "Languages"


def check(locations: Locations) -> Finding:
    used = [listing.title for name, listing in LISTINGS.items() if name in languages_in(locations)]
    return Finding(SUBJECT, "ok", f"This project has {', '.join(used) or 'no managed source'}", details=tuple(levels()))
