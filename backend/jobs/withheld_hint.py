"""Telling which withheld files and variables a job that failed may have lacked.

Nothing shows that for certain, since tools load `.env` unasked and say only that a value is missing. So one counts if
the job named it, or if it is a file of local settings and the job was a check or spoke of its settings.
"""

import os
import re
from collections.abc import Collection, Mapping

from pando.backend.model.text import printable
from pando.backend.workspace.grants import Need

_MOST = 3
# Those that tools load by themselves in development. One answer must not hand over `prod.env` along with them.
_SETTINGS_FILE = re.compile(r"\.env(\.(test|dev|development))?(\.local)?|\.dev\.vars|(\w+[._-])?local([._-]\w+)?\.\w+")
_SPEAKS_OF_SETTINGS = re.compile(r"\b(?i:env|environ|environment|dotenv|ImproperlyConfigured)\b")
# What editors, agents and test runs leave in a checkout, and no job needs.
_CLUTTER = re.compile(
    r"\.(idea|vscode|claude|codex|cursor|gemini|history|direnv|turbo|nx|nyc_output|DS_Store|[\w.-]*cache)|Thumbs\.db"
    r"|coverage|htmlcov|test-results|playwright-report|\.mcp\.json|CLAUDE\.local\.md|.*\.(log|o|pyc|sw[m-p]|orig|bak|iml)"
)


def worth_giving(withheld: Collection[str]) -> list[str]:
    """Files of settings first, and then the nearest, since a job gets only so many."""
    wanted = (path for path in withheld if not any(map(_CLUTTER.fullmatch, path.split("/"))))
    return sorted(wanted, key=lambda path: (not _holds_settings(path), path.count("/"), path))


def lacked_files(withheld: Mapping[str, bool], command: str, output: str, *, is_check: bool) -> list[Need]:
    """`withheld` says of each path whether the job went without it."""
    said = f"{command}\n{output}"
    suspects = [path for path in withheld if withheld[path] and _is_named(path, said)]
    if not suspects and (is_check or _SPEAKS_OF_SETTINGS.search(output)):
        settings = list(filter(_holds_settings, withheld))
        # In a repository of several apps, those of the one that the job worked in.
        suspects = [path for path in settings if path.rpartition("/")[0] in said] or settings
        # The person is asked for as little as may do, and for the next if the job fails again.
        suspects = sorted((path for path in suspects if withheld[path]), key=lambda path: len(os.path.basename(path)))[
            :1
        ]
    return [Need("file", printable(path)) for path in suspects if withheld[path]][:_MOST]


def lacked_variables(absent: Collection[str], command: str, output: str) -> list[Need]:
    named = set(re.findall(r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b", output)) | set(re.findall(r"\$\{?(\w+)", command))
    return [Need("variable", name) for name in sorted(named.intersection(absent))[:_MOST]]


def _holds_settings(path: str) -> bool:
    return _SETTINGS_FILE.fullmatch(path.rpartition("/")[2]) is not None


def _is_named(path: str, text: str) -> bool:
    """A plain word such as `data` counts only as a part of a path."""
    name = path.rpartition("/")[2]
    spelled = re.escape(name) if "." in name else rf"{re.escape(name)}(?=/)|(?<=/){re.escape(name)}"
    return name in text and re.search(rf"(?<![\w.-])(?:{spelled})(?![\w-]|\.\w)", text) is not None
