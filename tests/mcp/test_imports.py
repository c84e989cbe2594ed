"""`pando serve` imports only the parts of the MCP library that it needs, and the rest stays within reach."""

import subprocess
import sys

SERVING = """
import sys
from pando.backend.mcp import loading
{before}
loading.load_library()
import pando.backend.mcp.http, pando.backend.mcp.prompts, pando.backend.mcp.stdio
print("mcp.client" in sys.modules)
import mcp
from mcp import Client
from mcp.server import MCPServer
print(mcp.server.Server is pando.backend.mcp.server.Server, Client.__name__, MCPServer.__name__)
"""


def printed(before=""):
    return subprocess.check_output([sys.executable, "-P", "-c", SERVING.format(before=before)], text=True).split()


def test_the_client_is_imported_only_when_it_is_asked_for():
    assert printed() == ["False", "True", "Client", "MCPServer"]


def test_a_library_that_cannot_be_imported_in_part_is_imported_whole():
    assert printed('loading._NEEDED += ("mcp.server.moved",)') == ["True", "True", "Client", "MCPServer"]
