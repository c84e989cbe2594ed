"""What is enforced on jobs here, and what is not."""

import shutil
import sys

from pando.backend.host.doctor.finding import Finding
from pando.backend.jobs.confinement.job_processes import read_proc
from pando.backend.jobs.confinement.loopback import why_no_shared_network
from pando.backend.jobs.confinement.resource_limits import memory_limit_mib
from pando.backend.jobs.sandbox import JobSettings, bubblewrap, complaint_of, job_settings, why_bubblewrap_fails
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import user_settings_file

_CONFINED = (
    "Enforced: no network until you allow it. An agent's job sees the system, your toolchains and its fork's folder,",
    "  and not your home, your variables, the checkout or Pando's data. Your own jobs can read your files.",
    "Not enforced: limits on CPU and disk. An agent's own shell, outside Pando, is not confined at all.",
)
_UNCONFINED = (
    "A job can use the network, read all your files, write the checkout, and act as you on Pando's socket.",
    "Networking commands and `watch` are only left off the PATH.",
)
_NO_OVERLAYS = (
    "Without overlays (bubblewrap 0.11), an agent's jobs cannot install from your uv, Poetry or Gradle cache."
)
_APPARMOR_CURE = (
    "AppArmor forbids bubblewrap its namespaces. Load the profile that allows them: "
    "`sudo apt install apparmor-profiles && sudo install -m 644 "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
)
# The kernel's settings that forbid user namespaces, with the value that does so.
_FORBIDDING = (
    ("kernel/apparmor_restrict_unprivileged_userns", b"1", _APPARMOR_CURE),
    ("kernel/unprivileged_userns_clone", b"0", "Run `sudo sysctl kernel.unprivileged_userns_clone=1`."),
    ("user/max_user_namespaces", b"0", "Run `sudo sysctl user.max_user_namespaces=15000`."),
)


def check(locations: Locations) -> Finding:
    settings = job_settings()
    if not settings.confine:
        cure = f"Remove `confine = false` from {user_settings_file()}."
        return Finding(
            "limited", "Jobs are not confined: your settings say so.", cure, (*_UNCONFINED, _limits(settings))
        )
    if reason := why_bubblewrap_fails():
        details = (*_UNCONFINED, "So an agent's first job waits for you to agree.", _limits(settings))
        return Finding("limited", f"Jobs are not confined: {reason}.", _cure(), details)
    notes = [*_CONFINED, _limits(settings)]
    notes += [f"Your settings also let an agent's jobs read {path}." for path in settings.readable]
    notes += [f"Your settings also let jobs write {path}." for path in settings.writable]
    notes += [f"Your settings also give an agent's jobs ${name}." for name in settings.variables]
    if complaint_of([*bubblewrap(), "--ro-bind", "/", "/", "--overlay-src", "/usr/bin", "--tmp-overlay", "/tmp"]):
        notes.append(_NO_OVERLAYS)
    if reason := why_no_shared_network():
        summary = f"Jobs are confined, but cannot reach each other or be reached without the network ({reason})."
        return Finding("limited", summary, None if shutil.which("nsenter") else "Install util-linux.", tuple(notes))
    return Finding("ok", "Jobs are confined by bubblewrap.", details=tuple(notes))


def _limits(settings: JobSettings) -> str:
    if sys.platform != "linux":
        return "Jobs have no limit on memory or processes."
    return f"An agent's job is killed past {memory_limit_mib(settings)} MiB or {settings.processes} processes."


def _cure() -> str:
    if sys.platform != "linux":
        return "There is none on this system. Run Pando in a Linux virtual machine."
    steps = [] if shutil.which("bwrap") else ["Install bubblewrap, as with `sudo apt install bubblewrap`."]
    steps += [cure for name, value, cure in _FORBIDDING if read_proc(f"/proc/sys/{name}").strip() == value]
    return " ".join(
        [*(steps or ["Let this account, or its container, make user namespaces."]), "Then run `pando stop`."]
    )
