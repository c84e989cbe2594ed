"""A review as the person is reading it."""

from dataclasses import dataclass, field

from textual.message import Message

from pando.backend.model.refusal import Json


@dataclass
class Reading:
    """`rejected` holds IDs of files, such as "3", and of hunks, such as "3.2". The host hears of them on approval."""

    review: Json
    files: list[Json]
    rejected: set[str] = field(default_factory=set)
    unfolded: bool = False

    @property
    def id(self) -> str:
        return str(self.review["reviewId"])

    @property
    def is_open(self) -> bool:
        return bool(self.review["state"] == "open")

    @property
    def has_choice(self) -> bool:
        """Whether its parts are accepted or rejected, as they are not in one that was turned down or replaced."""
        return self.review["state"] in ("open", "approved")

    def comments_on(self, file: Json) -> list[Json]:
        return [each for each in self.review["comments"] if each.get("fileId") == file["fileId"]]

    def is_rejected(self, part: str) -> bool:
        return part in self.rejected or part.partition(".")[0] in self.rejected

    def is_partly_rejected(self, file: Json) -> bool:
        return any(part.startswith(f"{file['fileId']}.") for part in self.rejected)

    def toggle(self, file: Json, hunk: str | None) -> None:
        """A file whose every hunk is rejected is rejected, unless it also moves."""
        file_id = file["fileId"]
        hunks = {f"{file_id}.{number + 1}" for number in range(file["hunkCount"])}
        chosen = {each for each in hunks if self.is_rejected(each)} ^ {hunk or ""}
        was_rejected = file_id in self.rejected
        self.rejected -= {file_id, *hunks}
        if hunk is None:
            self.rejected |= set() if was_rejected else {file_id}
        else:
            self.rejected |= {file_id} if chosen == hunks and file["change"] != "moved" else chosen


@dataclass
class Wanted(Message):
    """A file to show, by `fileId` or `path`, and perhaps a `line` on a `side`. With `enters` it gets the focus."""

    place: Json
    enters: bool = True


@dataclass
class Toggled(Message):
    file: Json
    hunk: str | None = None
