"""Requests that wait for the person's answer."""

from typing import Literal

from pando.backend.model.replies.base import Reply

RequestState = Literal["open", "answered", "withdrawn"]


class Choice(Reply):
    """`name` is the answer as it is stored and typed, and `key` is its one character in the workstation.

    One that `takesText` is given together with the person's own words.
    """

    name: str
    key: str
    label: str
    takes_text: bool = False


class PersonRequest(Reply):
    """The first of `choices` is the one that allows nothing. `subject` says what it is about, for programs.

    `detail` is text of several lines, such as a diff or a command. `answer` is the name of a choice, and
    `answerText` the words that came with it.
    """

    request_id: str
    asker: str
    fork: str
    kind: str
    text: str
    choices: list[Choice]
    asked_at: str
    state: RequestState
    subject: dict[str, str] = {}
    detail: str = ""
    answer: str = ""
    answer_text: str = ""

    @property
    def chosen(self) -> Choice:
        return next(choice for choice in self.choices if choice.name == self.answer)


class AskedQuestion(Reply):
    """What an agent is told of its question. The answer itself comes as a notice."""

    request_id: str
    state: RequestState
    next: str


class PersonRequests(Reply):
    """`open_count` counts those on other pages too."""

    requests: list[PersonRequest]
    open_count: int
    exhausted: bool
