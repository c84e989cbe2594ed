"""Serena, an MCP server that edits through language servers and checks nothing, installed to be measured."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp_types import TextContent

from benchmarks.corpora import cached

VERSION = "2.1.0"
COMMAND = "start-mcp-server"
# The environment is moved after it is made, which its scripts do not survive.
_PROGRAM = "from serena.cli import top_level; top_level()"
_QUIET = ("--enable-web-dashboard=false", "--open-web-dashboard=false", "--enable-gui-log-window=false")


@dataclass(frozen=True)
class Serena:
    client: Client

    async def call(self, tool: str, /, **arguments: Any) -> str:
        reply = await self.client.call_tool(tool, arguments)
        text = "".join(block.text for block in reply.content if isinstance(block, TextContent))
        if reply.is_error or text.startswith("Error"):
            raise RuntimeError(f"Serena's {tool} failed: {text}")
        return text

    async def ask(self, tool: str, /, **arguments: Any) -> Any:
        return json.loads(await self.call(tool, **arguments))


@contextlib.contextmanager
def serena_home() -> Iterator[Path]:
    """An empty home, but for the language server that Serena fetches on its first launch."""
    with tempfile.TemporaryDirectory() as home:
        (settings := Path(home, ".serena")).mkdir()
        (servers := _installation() / "language_servers").mkdir(exist_ok=True)
        (settings / servers.name).symlink_to(servers)
        yield Path(home)


@contextlib.asynccontextmanager
async def serena_on(project: Path, home: Path) -> AsyncIterator[Serena]:
    """It keeps its cache in the project, and edits the files there."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SERENA_")}
    environment |= {"HOME": str(home), "SERENA_USAGE_REPORTING": "false"}
    environment.setdefault("NPM_CONFIG_USERCONFIG", str(Path.home() / ".npmrc"))
    environment.setdefault("RUSTUP_HOME", str(Path.home() / ".rustup"))
    arguments = ["-P", "-c", _PROGRAM, COMMAND, "--project", str(project), "--agent-interface=tools", *_QUIET]
    server = StdioServerParameters(command=str(_installation() / "bin/python"), args=arguments, env=environment)
    with (home / "stderr.log").open("w") as log:
        async with Client(stdio_client(server, log)) as client:
            yield Serena(client)


def _installation() -> Path:
    def build(folder: Path) -> None:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", f"serena-agent=={VERSION}"], check=True)

    return cached(f"serena-{VERSION}", build)
