"""What a job adds to its copy of an environment shows the checker nothing of the person's."""

from pando.backend.languages.packages.python_environment import read_environment
from support.projects import write_files

PACKAGES = "lib/python3.11/site-packages"


def test_only_the_folders_that_the_persons_environment_names_are_libraries(tmp_path):
    linked, private = (write_files(tmp_path / name, {"module.py": ""}) for name in ("linked", "private"))
    origin = write_files(tmp_path / "origin", {f"{PACKAGES}/linked.pth": f"{linked}\n"})
    copy = write_files(tmp_path / "copy", {f"{PACKAGES}/linked.pth": f"{linked}\n{private}\n"})

    assert read_environment(copy, tmp_path / "shop", origin).libraries == (str(copy / PACKAGES), str(linked))
