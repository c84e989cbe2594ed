"""Importing the MCP library, which is most of what a launch waits for."""

import gc
import importlib

from pydantic import BaseModel


def load_library() -> None:
    """For a process of its own, before anything else imports the library."""
    # Of its hundreds of models a server uses few, so each gets its validator on first use.
    BaseModel.model_config["defer_build"] = True
    # What an import makes stays, so the collector would search it in vain.
    gc.disable()
    try:
        importlib.import_module("mcp")
    finally:
        del BaseModel.model_config["defer_build"]
        gc.freeze()
        gc.enable()
