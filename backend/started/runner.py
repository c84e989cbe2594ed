"""The life of one started agent, in a thread of its own.

    asleep ──news──▶ starting ──▶ working ◀──news── idle        working ◀──▶ waiting, for the person
                                     └──turn ends───▶┘          any ──▶ stopped or failed, which end the thread

However a turn ends, its drafts are kept. A prompt that the agent never answered is unread again, also
if the host dies meanwhile.
"""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from pando.backend.agents.assignments import Assignments
from pando.backend.edits.keep_drafts import keep_drafts
from pando.backend.jobs.confinement.agreement import ask_to_run_unconfined, require_agreement, waiting_message
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.requests import Choice, PersonRequest
from pando.backend.model.replies.started import StartedState
from pando.backend.model.snapshots import Author
from pando.backend.model.text import counted
from pando.backend.model.unread import Unread
from pando.backend.sibling.service import Sibling
from pando.backend.started.conversations import Conversations
from pando.backend.started.endings import AgentFailed, Halted, NotSignedIn
from pando.backend.started.launch import prepared
from pando.backend.started.news import briefing, prompt_of, unread_news
from pando.backend.started.recipes import Recipe, automatic_turns, recipe_named, silent_seconds
from pando.backend.started.roster import Roster
from pando.backend.started.silence import NUDGE, STOP, SilenceWatch
from pando.backend.store.agents import MESSAGE
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pando.backend.started.session import Session
    from pando.backend.started.transcript import Transcript

NoticeFilter = Callable[[str, list[Json]], list[Json]]
"""Gets an agent's name and its notices, and gives what the person's scripts leave of them."""

FAILED, TURN_LIMIT = "agent-failed", "turn-limit"
AGAIN = Choice("again", "y", "Start it again")
_LEAVE, _STOP, _GO_ON = Choice("no", "n", "Leave it"), Choice("no", "n", "Stop it"), Choice("yes", "y", "Let it go on")
_WAS_SILENT = "You were silent for long, so the person has interrupted you. Your files are as you left them. Go on."
_POLL_SECONDS = 0.25
_RECAP_ENTRIES = 100
_EARLY_ENDS = {
    "cancelled": "The turn was interrupted.",
    "max_tokens": "The turn ended at the model's limit of tokens.",
    "max_turn_requests": "The turn ended at the client's limit of requests.",
    "refusal": "The model refused to go on.",
}


def ask_about_failure(workspace: Workspace, name: str, reason: str, errors: str = "") -> None:
    roster, conversations = workspace.service(Roster), workspace.service(Conversations)
    agent, request_id = roster.get(name), ""
    with contextlib.suppress(Refusal):
        asked = (name, agent.fork, FAILED, f"{name} has failed. {reason}", [_LEAVE, AGAIN])
        request_id = workspace.service(Requests).ask(*asked, detail=errors).request_id
    conversations.add(name, "failure", reason, detail=errors, request_id=request_id)
    conversations.flush()
    roster.change(name, state="failed", detail=reason)


class Runner:
    def __init__(self, workspace: Workspace, name: str, filtered: NoticeFilter) -> None:
        self._main, self._name, self._filtered = workspace.main, name, filtered
        self._roster, self._conversations = workspace.service(Roster), workspace.service(Conversations)
        self._lock = threading.Lock()
        self._poked, self._interrupting, self._halting = threading.Event(), threading.Event(), threading.Event()
        self._last_state: StartedState = "stopped"
        self._has_process = self._holds_prompt = False
        self._silence: SilenceWatch | None = None
        self.thread = threading.Thread(target=self._run, name="started-agent", daemon=True)

    @property
    def is_ending(self) -> bool:
        return self._halting.is_set()

    @property
    def is_awake(self) -> bool:
        return self.thread.is_alive() and self._roster.runs(self._name)

    def poke(self) -> None:
        """There is news. Whoever looks at the state from now on does not find it at rest before that is dealt with."""
        with self._lock:
            self._poked.set()
            if self._roster.get(self._name).state in ("idle", "asleep"):
                self._set("working" if self._has_process else "starting")

    def interrupt(self) -> None:
        self._interrupting.set()

    def halt(self, state: StartedState) -> None:
        """The thread ends soon, and leaves the agent in this state."""
        if not self._halting.is_set():
            self._last_state = state
            self._halting.set()

    def _set(self, state: StartedState, detail: str = "") -> None:
        self._roster.change(self._name, state=state, detail=detail)

    def _note(self, text: str, **fields: object) -> None:
        self._conversations.add(self._name, "note", text, **fields)

    def _run(self) -> None:
        try:
            while not self._halting.is_set():
                with contextlib.suppress(Halted):
                    self._await_news("asleep", self._halting.wait)
                    self._live()
            if self._last_state == "stopped":
                self._note("It was stopped.")
            self._conversations.flush()
            self._set(self._last_state)
        except Exception as error:
            self._halting.set()
            reason = error.explanation if isinstance(error, Refusal) else str(error)
            if not isinstance(error, Refusal | AgentFailed | OSError):
                logging.getLogger(__name__).exception("Agent %s failed", self._name)
                reason = f"This is a fault in Pando. The details are in {self._main.locations.log}."
            ask_about_failure(self._main, self._name, reason, error.errors if isinstance(error, AgentFailed) else "")

    def _await_news(self, resting: StartedState, rest: Callable[[float], object]) -> list[Unread]:
        """News that may start a turn. Raises `Halted`."""
        limit: PersonRequest | None = None
        requests = self._main.service(Requests)
        try:
            while not self._halting.is_set():
                self._poked.clear()
                news, turns = unread_news(self._main, self._name), self._roster.get(self._name).automatic_turns
                answer = requests.get(limit.request_id).answer if limit else ""
                if answer == _STOP.name:
                    self.halt("stopped")
                elif news and (answer or self._has_message() or turns < automatic_turns()):
                    if answer:
                        # One less, so that the turn which was asked for is free.
                        self._roster.change(self._name, automatic_turns=-1)
                    return news
                elif news:
                    limit = limit or self._ask_to_go_on(turns, news)
                    self._set("waiting", limit.text)
                    self._interrupting.clear()
                else:
                    if limit:
                        requests.withdraw(limit.request_id)
                        limit = None
                    with self._lock:
                        if not self._poked.is_set():
                            self._set(resting)
                            self._interrupting.clear()
                rest(_POLL_SECONDS)
            raise Halted
        finally:
            if limit:
                requests.withdraw(limit.request_id)

    def _has_message(self) -> bool:
        return self._main.store.agents.has_unread(self._name, MESSAGE)

    def _ask_to_go_on(self, turns: int, news: list[Unread]) -> PersonRequest:
        text = f"{self._name} has taken {counted(turns, 'turn')} since you last wrote to it, and has more news."
        asked = (self._name, self._roster.get(self._name).fork, TURN_LIMIT, text, [_STOP, _GO_ON])
        detail = prompt_of([notice for unread in news for notice in unread.notices])
        request = self._main.service(Requests).ask(*asked, detail=detail, ends_with_host=True)
        self._note(text, request_id=request.request_id)
        return request

    def _live(self) -> None:
        """One process, from its start to its end."""
        self._set("starting")
        agent = self._roster.get(self._name)
        recipe, fork = recipe_named(agent.recipe), self._main.service(Assignments).ensure(agent.fork)
        self._await_agreement()
        try:
            self._converse(fork, recipe)
        except NotSignedIn as error:
            raise AgentFailed(f"{recipe.title} is not signed in. {recipe.how_to_sign_in}", str(error)) from error
        finally:
            self._has_process = False

    def _await_agreement(self) -> None:
        if request := ask_to_run_unconfined(self._main):
            self._set("waiting", waiting_message(request))
            request = self._main.service(Requests).wait(request.request_id, float("inf"), self._halting.is_set)
            if self._halting.is_set():
                raise Halted
            require_agreement(request)
            self._set("starting")

    def _converse(self, fork: Workspace, recipe: Recipe) -> None:
        from pando.backend.started.permissions import Permissions
        from pando.backend.started.session import Session
        from pando.backend.started.transcript import Transcript

        with contextlib.ExitStack() as ending:
            launch = ending.enter_context(prepared(fork, self._name, recipe))
            if self._halting.is_set():
                raise Halted
            transcript = Transcript(fork, self._name, launch.folder)
            ending.callback(fork.all_events.subscribe(transcript.hear))

            def on_wait(text: str) -> None:
                self._set("waiting" if text else "working", text)

            def on_tick() -> None:
                if transcript.has_spoken:
                    self._release_prompt()
                transcript.link()
                launch.follow_sign_in()
                self._heed_silence()
                if transcript.plan is not None:
                    self._roster.change(self._name, plan=transcript.plan)

            permissions = Permissions(fork, self._name, transcript, on_wait)
            session = Session(launch, transcript, permissions, self._halting, on_tick)
            ending.callback(session.close)
            self._has_process = True
            opening = self._begin(session)
            while True:
                news = self._await_news("idle", session.rest)
                self._take_turn(fork, session, transcript, opening, news)
                on_tick()
                if recipe.says_expired(transcript.last_words):
                    raise NotSignedIn(transcript.last_words.strip())
                opening = []

    def _begin(self, session: Session) -> list[str]:
        """What goes before its first prompt."""
        agent = self._roster.get(self._name)
        if session.begin(agent.session_id):
            self._note("Its session was resumed.")
            return []
        if not agent.session_id:
            return [briefing(agent, [])]
        self._note("Its session could not be resumed. A new one is told how the last ended.")
        return [briefing(agent, self._conversations.page(self._name, _RECAP_ENTRIES).entries)]

    def _take_turn(
        self, fork: Workspace, session: Session, transcript: Transcript, opening: list[str], news: list[Unread]
    ) -> None:
        notices = [notice for unread in news for notice in unread.notices]
        is_asked_for = any(notice["kind"] == MESSAGE for notice in notices)
        unfiltered, notices = notices, self._filtered(self._name, notices)
        if notices:
            # Or it would seem at rest for a moment, with no news left.
            self._set("working")
            self._main.store.agents.hold_prompt(self._name, unfiltered)
            self._holds_prompt = True
        silence = SilenceWatch(fork, self._name, transcript, silent_seconds())
        for unread in news:
            unread.mark_read()
        if not notices:
            return
        for notice in notices:
            if notice["kind"] != MESSAGE:
                self._conversations.add(self._name, "news", notice["message"], action=notice["kind"])
        turns = 0 if is_asked_for else self._roster.get(self._name).automatic_turns + 1
        self._roster.change(self._name, state="working", detail="", automatic_turns=turns, session_id=session.id)
        transcript.has_spoken, self._silence = False, silence
        try:
            with fork.service(Drafts).authors.at_work(self._name):
                try:
                    reason = session.prompt([*opening, prompt_of(notices)], self._interrupting)
                except BaseException:
                    # It must write no more once its drafts are kept.
                    session.close()
                    raise
            if reason in _EARLY_ENDS:
                self._note(_EARLY_ENDS[reason])
        except Halted:
            self._note("The turn was interrupted, and its process was ended.")
            raise
        except AgentFailed:
            if not transcript.has_spoken:
                for unread in news:
                    unread.mark_unread()
                if opening:
                    self._roster.change(self._name, session_id="")
            raise
        finally:
            self._interrupting.clear()
            self._silence = None
            self._release_prompt()
            self._keep_work(fork, transcript)
            silence.close()

    def _release_prompt(self) -> None:
        if self._holds_prompt:
            # What the agent has said is the proof that it heard.
            self._conversations.flush()
            with contextlib.suppress(Refusal):
                self._main.store.agents.release_prompt(self._name)
                self._holds_prompt = False

    def _heed_silence(self) -> None:
        answer = self._silence.look() if self._silence else ""
        if answer == STOP.name:
            self.halt("stopped")
        elif answer == NUDGE.name:
            self._main.store.agents.send(self._name, "restarted", _WAS_SILENT)
            self._roster.change(self._name, automatic_turns=-1)
            self.interrupt()

    def _keep_work(self, fork: Workspace, transcript: Transcript) -> None:
        author, drafts = Author(self._name), fork.service(Drafts)
        try:
            paths = [path for path, credit in drafts.credits(drafts.paths()).items() if credit.name == self._name]
            if paths:
                receipt = keep_drafts(fork, author, paths)
                self._note(
                    f"Its drafts were kept as snapshot {receipt.snapshot_id}.", snapshot_ids=[receipt.snapshot_id]
                )
            if not self._halting.is_set():
                fork.service(Sibling).extras.after_job(author, installed=False)
        except Refusal as refusal:
            self._note(f"Its drafts stay in the fork's folder. {refusal.explanation}")
        transcript.end_turn()
        self._conversations.flush()
