"""The demo's throw-away folder."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pando.backend.host.launcher import stop_host
from pando.backend.workspace.locations import Locations


@contextlib.contextmanager
def staged_project() -> Iterator[Locations]:
    """A copy of the bundled project. Meanwhile this process and its children have data and a board of their own."""
    with tempfile.TemporaryDirectory(prefix="pando-demo-") as folder, _home_in(Path(folder, "home")):
        project = Path(folder, "shop")
        # An installation may be read-only, and the copy must not be.
        shutil.copytree(Path(__file__).with_name("shop"), project, copy_function=shutil.copyfile)
        for each, _, _ in os.walk(project):
            os.chmod(each, 0o755)
        locations = Locations.of(project)
        try:
            yield locations
        finally:
            stop_host(locations)


@contextlib.contextmanager
def _home_in(home: Path) -> Iterator[None]:
    """The Pano's variables go too, since these settings would not agree with them."""
    before = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(("PANDO_HOME", "PANDO_PANO_"))}
    os.environ["PANDO_HOME"] = str(home)
    try:
        yield
    finally:
        del os.environ["PANDO_HOME"]
        os.environ.update(before)
