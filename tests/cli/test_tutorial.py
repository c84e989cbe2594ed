"""The commands of docs/tutorial.md work in the page's order, and print what the page shows."""

import os
import re
import subprocess
from pathlib import Path

from support.paths import REPOSITORY
from support.processes import PANDO

# test_install.py covers installing, and tests/workstation/ the screens.
NOT_RUN = ["pipx install .\n", "pando\n"]


def steps_of(page):
    """Each step's commands and the output shown. An `sh` block shows none; in a `console` block `$` starts a step."""
    steps = []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.M | re.S):
        if language == "sh":
            steps.append((block, None))
        elif language == "console":
            steps += re.findall(r"^\$ (.*\n)((?:(?!\$ ).*\n)*)", block, re.M)
    return steps


def script_of(steps, outputs):
    """One shell runs all steps, as the reader's does. It stops at a failure, unless the page shows a refusal."""
    lines = ["set -e"]
    for number, (commands, shown) in enumerate(steps):
        negation = "!" if shown and '"refused"' in shown else ""
        lines.append(f"{negation} {{\n{commands}}} > '{outputs}/{number}' 2>&1")
    return "\n".join(lines)


def test_the_tutorial_runs_as_written(tmp_path):
    steps = steps_of((REPOSITORY / "docs/tutorial.md").read_text("utf-8"))
    assert [commands for commands, _ in steps if commands in NOT_RUN] == NOT_RUN
    steps = [(commands, shown) for commands, shown in steps if commands not in NOT_RUN]
    home, outputs = tmp_path / "home", tmp_path / "outputs"
    home.mkdir()
    outputs.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
    environment = {
        "HOME": str(home),
        "PANDO_HOME": os.environ["PANDO_HOME"],
        "PATH": f"{Path(PANDO).parent}{os.pathsep}{os.environ['PATH']}",
    }

    done = subprocess.run(
        ["bash", "-c", script_of(steps, outputs)],
        cwd=home,
        env=environment,
        input="y\ny\n",
        capture_output=True,
        text=True,
        timeout=300,
    )

    printed = [(outputs / str(number)).read_text("utf-8") for number in range(len(list(outputs.iterdir())))]
    assert done.returncode == 0, steps[len(printed) - 1][0] + printed[-1] + done.stderr
    for (commands, shown), output in zip(steps, printed, strict=True):
        if shown is not None:
            pattern = ".*".join(re.escape(part) for part in re.split(r"\s*…\s*", shown))
            assert re.fullmatch(pattern, output, re.S), f"{commands}{output}"
    assert "\n$ python3 -m unittest: exit 0\n" in "".join(printed)
    assert f"Wrote {home}/shop/.claude/settings.local.json." in "".join(printed)
    assert not (home / "shop/.claude/settings.local.json").exists()
    assert not (home / "shop-pando").exists()
