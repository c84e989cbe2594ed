"""What a verification has found so far."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip, printable


@dataclass
class Findings:
    """`checked` counts what was looked at, by its noun. `gaps` say what could not be, through no fault of the store."""

    checked: Counter[str] = field(default_factory=Counter)
    problems: list[Json] = field(default_factory=list)
    problem_count: int = 0
    gaps: list[str] = field(default_factory=list)

    def add(self, check: str, message: str) -> None:
        self.problem_count += 1
        if len(self.problems) < PAGE_SIZE:
            self.problems.append({"check": check, "message": clip(printable(message), 400)})

    @contextlib.contextmanager
    def reading(self, check: str, subject: str) -> Iterator[None]:
        """Damaged data can make a reader fail in any way at all, and that is a finding."""
        try:
            yield
        except Exception as error:
            reason = (error.__cause__ or error) if isinstance(error, Refusal) else repr(error)
            self.add(check, f"{subject} cannot be read: {str(reason).removesuffix('.')}.")

    def to_wire(self) -> Json:
        return {
            "sound": not self.problem_count,
            "checked": dict(self.checked),
            "problems": self.problems,
            "problemCount": self.problem_count,
            "gaps": self.gaps,
        }
