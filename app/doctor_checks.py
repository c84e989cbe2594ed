"""What `pando doctor` looks at on the workstation's behalf."""

import locale
import os
import sys

from pando.backend.context.settings import project_settings_file, read_settings
from pando.backend.context.stored_commands import RunSettings
from pando.backend.host.doctor.finding import Finding
from pando.backend.jobs.sandbox import job_settings
from pando.backend.model.refusal import Refusal
from pando.backend.sibling.setup import wanted_mode
from pando.backend.workspace.capture.scan import CaptureSettings
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.settings import read_section, user_settings_file


def check_settings(locations: Locations) -> Finding:
    files = [str(path) for path in (user_settings_file(), project_settings_file(locations)) if os.path.exists(path)]
    if not files:
        return Finding("ok", f"The defaults; yours would go in {user_settings_file()}")
    try:
        untrusted = read_settings(locations).untrusted
        read_section("capture", CaptureSettings, user_settings_file())
        read_section("run", RunSettings, user_settings_file(), project_settings_file(locations))
        job_settings()
        wanted_mode(locations)
        _read_workstation_settings()
    except Refusal as refusal:
        return Finding("broken", refusal.message, refusal.hint)
    if untrusted:
        summary = "The project names scripts, servers or commands that you have not trusted, so they do not run."
        return Finding("limited", summary, "Read them, and run `pando trust`.")
    return Finding("ok", " and ".join(files))


def _read_workstation_settings() -> None:
    # It imports Textual, which `pando --help` should not wait for.
    from pando.app.workstation import settings

    settings.read_settings(settings.UserFiles.found())


def check_terminal() -> Finding:
    if not sys.stdout.isatty():
        return Finding("ok", "Not checked: the output goes elsewhere. Only the workstation needs one.")
    kind, (columns, lines) = os.environ.get("TERM", ""), os.get_terminal_size(sys.stdout.fileno())
    if kind in ("", "dumb", "unknown"):
        summary = f"TERM is {kind!r}, so the workstation cannot draw."
        return Finding("limited", summary, "Use a full terminal, with a TERM such as xterm-256color.")
    if (encoding := locale.getencoding()).lower().replace("-", "") != "utf8":
        summary = f"The locale's encoding is {encoding}, so lines and marks may be garbled."
        return Finding("limited", summary, "Set LANG and LC_ALL to a UTF-8 locale, such as C.UTF-8.")
    summary = f"{kind}, {columns}×{lines}"
    if columns < 80 or lines < 24:
        return Finding("limited", summary, "Make the window at least 80×24.")
    if "256" not in kind and not any(map(os.environ.get, ("COLORTERM", "NO_COLOR"))):
        cure = "If it can show more, set COLORTERM=truecolor."
        return Finding("limited", f"{summary}, with 16 colours", cure)
    return Finding("ok", summary)
