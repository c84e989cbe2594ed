"""The files in which package managers say what is installed."""

import hashlib

from pando.backend.languages.packages import python_environment as python

LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"),
    *python.LOCK_FILES,
)
# In node_modules: what package managers write about an install, and a client that is generated there.
INSTALL_RECORDS = (
    *(".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml"),
    ".prisma/client/index.d.ts",
)


def lock_digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
