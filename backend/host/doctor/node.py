"""npm fetches the compiler, and Node runs a project's own."""

from pando.backend.host.doctor.finding import Finding, uses_javascript, version_of
from pando.backend.workspace.locations import Locations

SUBJECT = "Node"


def check(locations: Locations) -> Finding:
    if not uses_javascript(locations):
        return Finding(SUBJECT, "ok", "Not needed: this project has no TypeScript or JavaScript")
    versions = {name: version_of(name) for name in ("node", "npm")}
    if missing := [name for name, version in versions.items() if not version]:
        summary = f"Missing or not running: {', '.join(missing)}."
        uses = ("npm fetches Pando's compiler once, and node runs the project's own at `build` and `commit`.",)
        return Finding(SUBJECT, "limited", summary, "Install Node.js with npm, and put them on the PATH.", uses)
    return Finding(SUBJECT, "ok", ", ".join(f"{name} {version}" for name, version in versions.items()))
