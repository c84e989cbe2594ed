"""Running the demo: it hands a checklist out as the person would, and gives the agents their cues.

Only one agent acts at a time, so every run makes the same snapshots. It approves nothing.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable

import tomlkit

from pando.app.demo import script
from pando.app.demo.scripted_agent import recipe
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import R, Reply
from pando.backend.model.replies.pano import Doc
from pando.backend.model.replies.review import ReviewEntry, ReviewList
from pando.backend.model.replies.started import BUSY_STATES, ConversationPage, StartedAgent, StartedAgentList
from pando.backend.workspace.settings import user_settings_file

Say = Callable[[str, str | None], Awaitable[None]]
"""Tells the person what comes next and on which fork, and returns when they have had time to read it."""

_POLL_SECONDS = 0.2


class Director:
    def __init__(self, client: HostClient, say: Say) -> None:
        self._client, self._say = client, say
        # Beside the project, since an agent is shown nothing of the data folder.
        self._folder = client.locations.checkout.with_name("script")
        self._cues = [self._folder / f"cue-{number}" for number in range(len(script.SCENES))]

    async def work(self) -> None:
        """Until both reviews are staged."""
        self._add_recipe()
        plan = {"title": script.TITLE, "markdown": script.CHECKLIST}
        doc = await self._ask("pano", Doc, action="save", payload=plan)
        await self._ask("checklist-hand-out", Reply, id=doc.id, recipe=script.RECIPE)
        await self._say("A checklist on the Pano (3) was handed out: an agent (5) and a fork for each item.", None)
        for number, scene in enumerate(script.SCENES):
            if scene.caption:
                await self._say(scene.caption, scene.agent)
            self._cues[number].touch()
            await self._await_end_of(number)

    async def await_decisions(self) -> None:
        await self._say("Two reviews await you: press 2 to read one, and a to approve it. Either can go first.", None)
        has_shown_merge = False
        while any(review.state == "open" for review in await self._reviews()):
            if not has_shown_merge:
                has_shown_merge = await self._show_merge()
            await asyncio.sleep(_POLL_SECONDS)
        count = sum(review.state == "approved" for review in await self._reviews())
        outcome = "Only your approval wrote the checkout" if count else "The checkout is untouched"
        await self._say(f"{outcome}. Look around: q quits and deletes it all. `pando agent` starts real ones.", "main")

    def _add_recipe(self) -> None:
        self._folder.mkdir()
        file = self._folder / "script.json"
        file.write_text(json.dumps(script.agent_script([str(cue) for cue in self._cues])), "utf-8")
        table = recipe(file)
        # An argument that is a path is shown to the agent.
        table["args"].append(str(self._folder))
        # One that waits for its cue is silent, and that is no trouble.
        agents = {"silent_seconds": 0, script.RECIPE: table}
        with user_settings_file().open("a", encoding="utf-8") as settings:
            settings.write(f"\n{tomlkit.dumps({'agents': agents})}")

    async def _await_end_of(self, number: int) -> None:
        """Its calls have ended, and after its agent's last scene the turn has."""
        scene = script.SCENES[number]
        steps = (step for each in script.SCENES[: number + 1] if each.agent == scene.agent for step in each.steps)
        wanted, own = sum("call" in step for step in steps), sum("call" in step for step in scene.steps)
        is_last = all(each.agent != scene.agent for each in script.SCENES[number + 1 :])
        while True:
            agent = await self._agent(scene.agent)
            entries = (await self._ask("agent-conversation", ConversationPage, name=scene.agent)).entries
            calls = [entry for entry in entries if entry.status in ("completed", "failed")]
            is_busy = agent.state in BUSY_STATES
            if len(calls) >= wanted and not (is_last and is_busy):
                break
            if not is_busy:
                raise Refusal("agent-failed", f"{agent.name} is {agent.state}. {agent.detail}", "")
            await asyncio.sleep(_POLL_SECONDS)
        expected = [*[False] * (own - 1), scene.is_refused]
        for call, is_refused in zip(calls[wanted - own :], expected, strict=False):
            if (call.status == "failed") != is_refused:
                raise Refusal("agent-failed", f"{call.text} did not go as it expects: see the conversation (5).", "")

    async def _agent(self, name: str) -> StartedAgent:
        for agent in (await self._ask("agent-list", StartedAgentList)).agents:
            if agent.name == name:
                return agent
        raise Refusal("agent-failed", f"{name} could not be started: see its task (3).", "")

    async def _reviews(self) -> list[ReviewEntry]:
        return (await self._ask("review-list", ReviewList)).reviews

    async def _show_merge(self) -> bool:
        """Whether one review has landed, and the fork of the other has taken that in."""
        forks = {review.state: review.fork for review in await self._reviews()}
        if not {"approved", "open"} <= forks.keys():
            return False
        found = await asyncio.to_thread(self._client.call, "view", {"file_path": script.SALE_FILE}, fork=forks["open"])
        if script.MERGED_CALL not in found.get("text", ""):
            return False
        merged = f"Merged by meaning: {script.MERGED_CALL}. Git would silently keep the old order."
        await self._say(f"{merged} A goes to the other review.", forks["open"])
        return True

    async def _ask(self, tool: str, reply: type[R], /, **arguments: object) -> R:
        return await asyncio.to_thread(self._client.ask, tool, reply, **arguments)
