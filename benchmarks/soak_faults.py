"""The long form of the fault suite, which lives with the tests."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    folders = (str(Path(__file__).parent.parent / "tests"), os.environ.get("PYTHONPATH"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    os.execv(sys.executable, [sys.executable, "-m", "support.faults", *sys.argv[1:]])
