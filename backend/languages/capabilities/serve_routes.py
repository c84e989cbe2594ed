"""Sending one HTTP request to a web app of the project. That runs its code, so the caller does it in a job.

The app's own router finds the handler, so prefixes, middleware and routes that are made at run time all count.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.jobs import EndpointCall


@dataclass(frozen=True, slots=True)
class App:
    """`name` is the variable or the factory in `entry`, unless the file as a whole starts it. It runs in `folder`."""

    entry: Entry
    name: str
    folder: str

    def __str__(self) -> str:
        return f"{self.entry.path}#{self.name}" if self.name else self.entry.path


@dataclass(frozen=True, slots=True)
class HttpRequest:
    """`target` is the path and the query, in ASCII. The names of `headers` are in lower case."""

    method: str
    target: str
    headers: dict[str, str]


class Serving(Capability, ABC):
    purpose = "call a route"

    @abstractmethod
    def apps(self, program: Program) -> list[App]:
        """Those that are made by a framework that it knows, and not in tests."""

    @abstractmethod
    def app_at(self, program: Program, entry: Entry, name: str) -> App | None:
        """The one that somebody names. None if the file is not of this language."""

    @abstractmethod
    def caller(self, program: Program, app: App, request: HttpRequest) -> EndpointCall:
        """Its result is `{status, headers, body}`, and it fails if the status is 400 or more."""
