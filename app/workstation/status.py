"""What the top bar and the banner say, as it follows from the host's events."""

from dataclasses import dataclass, field

from pando.backend.model.refusal import Json
from pando.widgets.bars import progress_runs
from pando.widgets.runs import Run, clipped, explanation

_STAGES = {"capture": "capturing", "parse": "parsing", "index": "indexing"}


@dataclass
class Status:
    """`lost` is why there is no host, while there is none. `agent_call` is the last call that an agent made."""

    progress: Json = field(default_factory=lambda: {"stage": "capture", "done": 0, "total": 0})
    head: Json | None = None
    agent_call: Json | None = None
    agent_is_active: bool = False
    divergence: Json | None = None
    lost: str = ""
    failure: str = ""
    script_problem: str = ""

    @property
    def trouble(self) -> str:
        return self.lost or self.failure or self.script_problem

    @property
    def news(self) -> str:
        return self.divergence["message"] if self.divergence and self.divergence["diverged"] else ""

    def note_progress(self, progress: Json) -> bool:
        """Whether a failure has just been overcome. A mere new attempt does not count."""
        self.progress, stage, failed = progress, progress["stage"], bool(self.failure)
        if stage == "failed":
            self.failure = explanation(progress["refusal"])
        elif stage in ("index", "ready") or (stage == "parse" and progress["done"]):
            self.failure = ""
        return failed and not self.failure

    def states(self) -> list[list[Run]]:
        states = []
        if (label := _STAGES.get(self.progress["stage"])) and not self.lost:
            states.append(progress_runs(label, self.progress["done"], self.progress["total"]))
        if head := self.head:
            states.append([("head ", "muted"), (head["snapshotId"], "head")])
            if head["parentId"]:
                verdict = head["semanticStatus"]
                states.append([(verdict, "checked" if verdict == "checked" else "warning")])
        if call := self.agent_call:
            doing = " ● editing" if call.get("status") == "applied" else " ● working"
            state = (doing, "agent") if self.agent_is_active else (" ○ idle", "muted")
            states.append([*clipped([(call["author"], "agent")], 20), state])
        return states
