"""zod with a vitest config, which its package does not ship."""

import json
import subprocess
from pathlib import Path

from benchmarks.corpora import corpus

# These fail in the checkout too: three import undeclared packages, and one inspects a bundle.
_CANNOT_RUN = [
    *(f"src/v4/classic/tests/{name}.test.ts" for name in ("file", "redos", "to-json-schema")),
    "src/v4/core/tests/treeshake.test.ts",
]


def zod_with_tests(folder: Path) -> Path:
    """A copy in `folder`, whose tests import `zod` from its source."""
    project = folder / "zod"
    subprocess.run(["cp", "-Rp", str(corpus("zod")), str(project)], check=True)
    conditions = {"conditions": ["@zod/source"]}
    test = {"include": ["src/**/*.test.ts"], "exclude": _CANNOT_RUN}
    config = {"resolve": conditions, "ssr": {"resolve": conditions}, "test": test}
    (project / "vitest.config.mjs").write_text(f"export default {json.dumps(config, indent=2)};\n")
    return project
