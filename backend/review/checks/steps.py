"""The later steps of a check, which a failure of an earlier one keeps from running.

    eslint . && jest        { eslint .; } >/dev/null 2>&1; jest

The earlier steps still run, for the folder, the variables and the files that they leave.
"""

import re

_PIECE = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|&&|.""", re.DOTALL)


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
