"""What a file in `setups/` says: how a project is made, and which edits to try on it."""

from pathlib import Path

import msgspec


class Description(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Edit(Description, frozen=True, kw_only=True):
    """Code to insert at a declaration of `symbol`, or else at the end of the file, which may be new."""

    path: str
    code: str
    symbol: str | None = None
    position: str = "body-end"


class Feature(Edit, frozen=True, kw_only=True):
    """`first` is a command to run as a job before the edit."""

    first: str | None = None


class Mistake(Edit, frozen=True, kw_only=True):
    """`says` is part of what the refusal, or the failing test, must print."""

    says: str


class Rename(Description, frozen=True, kw_only=True):
    path: str
    symbol: str
    to: str
    changes: list[str]


class Setup(Description, frozen=True, kw_only=True):
    """`scaffold`, `files` and `prepare` make the project once, in that order. `install` runs in each copy of it.

    `checkers` must judge at commit, and nothing can judge the files in `unjudged`. `packages` are those whose versions
    the table gives.
    """

    quick: bool = False
    tools: list[str] = []
    scaffold: str = ""
    files: dict[str, str] = {}
    prepare: str = ""
    install: str = ""
    packages: list[str]
    checkers: list[str] = []
    unjudged: list[str] = []
    test: str
    build: str
    feature: list[Feature]
    rename: list[Rename]
    type_error: list[Mistake]
    bug: list[Mistake]


SETUPS = {
    path.stem: msgspec.toml.decode(path.read_bytes(), type=Setup)
    for path in sorted(Path(__file__).with_name("setups").glob("*.toml"))
}
