"""The reports of `gc`, `verify` and `purge`."""

from pando.backend.model.replies.base import Reply


class Collected(Reply):
    """`freed` has the bytes of `jobOutput`, `caches`, `dependencies` and `derivedOutput`."""

    freed: dict[str, int]
    derived_paths: list[str]
    derived_path_count: int
    skipped: list[str]


class Damage(Reply):
    check: str
    message: str


class Verification(Reply):
    """`checked` counts what was looked at, by its noun. `gaps` say what could not be, through no fault of the store."""

    sound: bool
    checked: dict[str, int]
    problems: list[Damage]
    problem_count: int
    gaps: list[str]


class Purged(Reply):
    """`copies` are other files that have had the same content, and `quoting` those on the disk that may quote it."""

    paths: list[str]
    version_count: int
    copies: list[str]
    quoting: list[str]
