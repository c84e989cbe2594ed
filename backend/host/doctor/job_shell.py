"""The shell and the tools that jobs get."""

import shutil

from pando.backend.host.doctor.finding import Finding
from pando.backend.host.doctor.programs import uses_javascript
from pando.backend.jobs.environment import ask_login_shell, job_environment, login_shell
from pando.backend.workspace.locations import Locations


def check(locations: Locations) -> Finding:
    login = ask_login_shell()
    needed = ("bash", "node", "npm") if uses_javascript(locations) else ("bash",)
    found = {name: shutil.which(name, path=job_environment(login)["PATH"]) for name in needed}
    if not found["bash"]:
        return Finding("broken", "Jobs run in bash, which is missing.", "Install bash.")
    if login is None:
        summary = f"{login_shell()} does not report its environment, so jobs get a plain one."
        return Finding("limited", summary, "Make your profile finish without a terminal and without input.")
    if missing := [name for name, path in found.items() if not path]:
        cure = "Install Node.js, and put it on the PATH in your shell's profile."
        return Finding("limited", f"Jobs do not find {' or '.join(missing)}.", cure)
    node = f"; node at {found['node']}" if "node" in found else ""
    return Finding("ok", f"bash, with the login environment of {login_shell()}{node}")
