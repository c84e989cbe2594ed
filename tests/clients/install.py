"""Installs the real clients, 1.4 GB in all, into Pando's cache folder."""

import subprocess
from pathlib import Path

import platformdirs

from pando.backend.languages.typescript.compiler.install import compiler_executable
from support.cached import cached

PACKAGES = {
    "claude-code": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "claude-agent-acp": "@agentclientprotocol/claude-agent-acp@0.117.1",
    "codex-acp": "@agentclientprotocol/codex-acp@2.13.0",
}
_RECIPE = f"""
micromamba create -y -q -p ./node -c conda-forge nodejs=22
PATH="$PWD/node/bin:$PATH" npm install --global --no-audit --no-fund --prefix . {" ".join(PACKAGES.values())}
ln -s ../node/bin/node bin
"""


def programs() -> Path:
    """The folder of the clients' commands, and of `node`."""
    folder = platformdirs.user_cache_path("pando") / "clients"
    return cached(folder, _RECIPE, lambda _: subprocess.run(["bash", "-ec", _RECIPE], cwd=folder, check=True)) / "bin"


if __name__ == "__main__":
    programs()
    compiler_executable()
