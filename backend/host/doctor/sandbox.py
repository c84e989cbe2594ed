"""What is enforced on jobs here, and what is not."""

from pando.backend.host.doctor.finding import Finding
from pando.backend.jobs.sandbox import job_settings, why_bubblewrap_fails
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import user_settings_file

_CONFINED = (
    "Enforced: no network until you allow it. An agent's job sees the system, your toolchains and its fork's folder,",
    "  and not your home, your variables, the checkout or Pando's data. Your own jobs can read your files.",
    "Not enforced: jobs can use any amount of CPU, memory and disk.",
    "  An agent's own shell, outside Pando, is not confined at all.",
)
_UNCONFINED = (
    "Enforced: nothing. Networking commands and `watch` are only left off the PATH.",
    "Not enforced: a job can use the network, write the checkout, read Pando's data and act as you on its socket.",
)


def check(locations: Locations) -> Finding:
    settings = job_settings()
    if not settings.confine:
        cure = f"Remove `confine = false` from {user_settings_file()}."
        return Finding("limited", "Jobs are not confined: your settings say so.", cure, _UNCONFINED)
    if reason := why_bubblewrap_fails():
        cure = "On Linux, install bubblewrap and let it use user namespaces; then run `pando stop`."
        return Finding("limited", f"Jobs are not confined: {reason}.", cure, _UNCONFINED)
    widened = [f"Your settings also let jobs write {path}." for path in settings.writable]
    return Finding("ok", "Jobs are confined by bubblewrap.", details=(*_CONFINED, *widened))
