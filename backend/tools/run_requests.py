"""What the `run` command asks for."""

from typing import Annotated, Literal

from msgspec import Meta

from pando.backend.model.limits import MAX_JOB_SECONDS, RUN_SECONDS
from pando.backend.model.requests import Request

_Word = Annotated[str, Meta(max_length=65_536)]


class WorkRequest(Request, frozen=True):
    """`folder` is where in the project the command was given. `app` and `headers` go with a route."""

    kind: Literal["script", "task", "migration", "endpoint", "reindex"]
    target: Annotated[str, Meta(max_length=4096)] = ""
    folder: Annotated[str, Meta(max_length=4096)] = ""
    app: Annotated[str, Meta(max_length=4096)] = ""
    headers: Annotated[tuple[Annotated[str, Meta(max_length=8192)], ...], Meta(max_length=50)] = ()

    def __post_init__(self) -> None:
        if (self.app or self.headers) and self.kind != "endpoint":
            raise ValueError("Only an endpoint takes an app or headers")


class StartRequest(WorkRequest, frozen=True):
    arguments: Annotated[tuple[_Word, ...], Meta(max_length=1000)] = ()
    body: str | None = None
    timeout_seconds: Annotated[int, Meta(ge=1, le=MAX_JOB_SECONDS)] = RUN_SECONDS

    @property
    def is_change(self) -> bool:
        return True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.body is not None and self.kind != "endpoint":
            raise ValueError("Only an endpoint takes a body")
        if self.arguments and self.kind in ("endpoint", "reindex"):
            raise ValueError("Only a script, a task or a migration takes arguments")
