"""pando doctor"""

import sys
from dataclasses import asdict, replace

import click

from pando.app.doctor_checks import check_settings, check_terminal
from pando.app.invocation import Invocation, pass_invocation
from pando.app.output import json_option, print_json, say
from pando.backend.host.doctor.run import examine
from pando.backend.model.snapshots import MAIN

_MARKS = {"ok": "✓", "limited": "!", "broken": "✗"}


@click.command("doctor")
@json_option
@pass_invocation
def command(invocation: Invocation, as_json: bool) -> None:
    """Check what Pando needs, and say what is enforced on this machine. It fails if Pando cannot work."""
    locations = invocation.locations()
    locations = replace(locations, fork=invocation.joined_fork(locations) or MAIN)
    findings = examine(locations) | {"Settings": check_settings(locations), "Terminal": check_terminal()}
    if as_json:
        print_json({"checks": [{"subject": subject, **asdict(finding)} for subject, finding in findings.items()]})
    else:
        width = max(map(len, findings))
        for subject, finding in findings.items():
            say(f"{_MARKS[finding.state]} {subject:{width}}  {finding.summary}")
            for line in (*finding.details, *([f"Cure: {finding.cure}"] if finding.cure else [])):
                say(f"{'':{width + 4}}{line}")
    sys.exit(any(finding.state == "broken" for finding in findings.values()))
