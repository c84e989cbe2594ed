"""The replies about Lua scripts, and about the person's trust in what a project wants to run."""

from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import Reply


class ScriptFile(Reply):
    path: str
    problem: str = ""


class ScriptFailure(Reply):
    at: str
    message: str


class ScriptsState(Reply):
    """`functions` are the filters and hooks in force."""

    files: list[ScriptFile]
    functions: list[str]
    failures: list[ScriptFailure]
    untrusted_count: int


class TrustState(Reply):
    """Each item is a setting of .pando.toml as it is written there, with `trusted`. Send `digest` to grant them all."""

    items: list[Json]
    digest: str


class ComposedPrompt(Reply):
    """A prompt as the hooks left it, with the names of its template and its sections."""

    text: str
    template: str
    sections: list[str]
