"""Random refactorings of click, judged by its own tests."""

from benchmarks.python_soaks import Project, soak

if __name__ == "__main__":
    # click reads its own version from an installed copy, which the source comes before on the path.
    soak(Project("click==8.5.1", ["pytest==9.2.0", "click==8.5.1"], edited="src/", path=["src"]))
