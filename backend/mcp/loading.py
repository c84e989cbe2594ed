"""Importing the MCP library, which is most of what a launch waits for."""

import gc
import importlib
import importlib.util
import sys

from pydantic import BaseModel

# These two would import the library's client and its high-level server, a third of the whole.
_PACKAGES = ("mcp", "mcp.server")
_NEEDED = ("mcp.server.lowlevel.server", "mcp.server.stdio")


def load_library() -> None:
    """For a process of its own, before anything else imports the library."""
    # Of its hundreds of models a server uses few, so each gets its validator on first use.
    BaseModel.model_config["defer_build"] = True
    # What an import makes stays, so the collector would search it in vain.
    gc.disable()
    try:
        _import_needed()
    finally:
        del BaseModel.model_config["defer_build"]
        gc.freeze()
        gc.enable()


def _import_needed() -> None:
    try:
        for name in _PACKAGES:
            _put_off(name)
        for name in _NEEDED:
            importlib.import_module(name)
    except ImportError:
        # Another release of the library may depend on the order of its own imports.
        for name in [each for each in sys.modules if each.partition(".")[0] == "mcp"]:
            del sys.modules[name]
        importlib.import_module("mcp")


def _put_off(name: str) -> None:
    """The package's modules can be imported, and its own code runs when one of its names is first asked for."""
    spec = importlib.util.find_spec(name)
    if spec is None or (loader := spec.loader) is None:
        raise ModuleNotFoundError(name)
    package = sys.modules[name] = importlib.util.module_from_spec(spec)

    def look_up(attribute: str) -> object:
        if attribute.startswith("__") or importlib.util.find_spec(f"{name}.{attribute}"):
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = look_up
    parent, _, own_name = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], own_name, package)
