"""Random refactorings of Flask, judged by its own tests."""

from benchmarks.python_soaks import Project, soak

# Flask reads its own version from an installed copy, which the source comes before on the path.
_NEEDS = ["flask==3.1.3", "pytest==8.4.2", "asgiref", "python-dotenv"]
FLASK = Project("flask==3.1.3", _NEEDS, edited="src/", path=["src"])

if __name__ == "__main__":
    soak(FLASK)
