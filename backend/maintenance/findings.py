"""What a verification has found so far."""

import contextlib
from collections.abc import Iterator

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.maintenance import Damage, Verification
from pando.backend.model.text import clip, printable


class Findings:
    def __init__(self) -> None:
        self.report = Verification(sound=True, checked={}, problems=[], problem_count=0, gaps=[])

    def count(self, noun: str) -> None:
        self.report.checked[noun] = self.report.checked.get(noun, 0) + 1

    def add(self, check: str, message: str) -> None:
        self.report.sound = False
        self.report.problem_count += 1
        if len(self.report.problems) < PAGE_SIZE:
            self.report.problems.append(Damage(check, clip(printable(message), 400)))

    @contextlib.contextmanager
    def reading(self, check: str, subject: str) -> Iterator[None]:
        """Damaged data can make a reader fail in any way at all, and that is a finding."""
        try:
            yield
        except Exception as error:
            reason = (error.__cause__ or error) if isinstance(error, Refusal) else repr(error)
            self.add(check, f"{subject} cannot be read: {str(reason).removesuffix('.')}.")
