"""How an agent's process can come to an end before its time."""


class AgentFailed(Exception):
    """`errors` is the end of what it has printed."""

    def __init__(self, message: str, errors: str = "") -> None:
        super().__init__(message)
        self.errors = errors


class NotSignedIn(AgentFailed):
    pass


class AnsweredWithError(AgentFailed):
    pass


class Halted(Exception):
    """Pando ends it: it is being stopped, or it has ignored an interruption."""
