"""The later steps of a check, which a failure of an earlier one keeps from running.

    eslint . && jest        { eslint .; } >/dev/null 2>&1; jest

The earlier steps still run, for the folder, the variables and the files that they leave.
"""

import re

_PIECE = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|&&|.""", re.DOTALL)


def past_failed_recipes(target: str) -> list[str]:
    """`make -k` ends a recipe at its first failure. The first compares all output, the second which lines failed."""
    make = f"LANGUAGE=C make -i {target} 2>&1 | awk"
    return [
        rf"{make} '{{ print }} /^make.*\(ignored\)$/ {{ failed = 1 }} END {{ exit failed }}'",
        rf"""{make} '/^make.*\(ignored\)$/ {{ print "not ok - " $0; failed = 1 }} END {{ exit failed }}'""",
    ]


def later_steps(command: str) -> list[str]:
    steps, depth = [""], 0
    for piece in _PIECE.findall(command):
        depth += (piece in "({") - (piece in ")}")
        if piece == "&&" and not depth:
            steps.append("")
        else:
            steps[-1] += piece
    steps = [step.strip() for step in steps]
    return [f"{{ {'; '.join(steps[:at])}; }} >/dev/null 2>&1; {steps[at]}" for at in range(1, len(steps))]
