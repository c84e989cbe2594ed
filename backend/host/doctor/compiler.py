"""The pinned TypeScript compiler, which is fetched now if the project needs it."""

import subprocess

from pando.backend.host.doctor.finding import Finding, uses_javascript
from pando.backend.languages.typescript.compiler.install import compiler_executable
from pando.backend.workspace.locations import Locations

SUBJECT = "Compiler"


def check(locations: Locations) -> Finding:
    if not uses_javascript(locations):
        return Finding(SUBJECT, "ok", "Not needed: this project has no TypeScript or JavaScript")
    path = compiler_executable()
    try:
        done = subprocess.run([path, "--version"], capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError) as error:
        cure = "Delete its folder so that it is fetched again, or name a working copy in PANDO_TSC."
        return Finding(SUBJECT, "broken", f"{path} does not run: {error}", cure)
    return Finding(SUBJECT, "ok", f"TypeScript {done.stdout.strip().removeprefix('Version ')} at {path}")
