"""Calling an exported function. That runs the project's code, so the caller does it in a job."""

from abc import ABC, abstractmethod

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.jobs import EndpointCall


class Calling(Capability, ABC):
    purpose = "call an exported function"

    @abstractmethod
    def caller(self, program: Program, entry: Entry, name: str) -> EndpointCall:
        """Type errors do not stand in its way."""
