"""Asking who is to get a task or a whole checklist. Each function is awaited in an `attempt`."""

from textual.dom import DOMNode

from pando.app.workstation.agents.start_dialog import StartForm, ask_to_start, pick_recipe
from pando.app.workstation.host_link import host_of, tell
from pando.app.workstation.pano.calls import pick
from pando.app.workstation.pano.compare_dialog import CompareDialog
from pando.app.workstation.pano.links import jump
from pando.backend.model.limits import ITEMS_AT_ONCE, MAX_RIVALS
from pando.backend.model.replies.agents import AgentStates
from pando.backend.model.replies.dispatch import CancelledHandOut, Comparison, HandOut
from pando.backend.model.replies.pano import Doc, Task
from pando.backend.model.replies.started import StartedAgentList
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip, counted
from pando.widgets.dialogs import Prompt
from pando.widgets.keys import key_for
from pando.widgets.question import Answer, Question
from pando.widgets.row_list import Row

_ONE, _SEVERAL = ("new", ""), ("several", "")


async def give_to_agent(node: DOMNode, title: str, **source: object) -> None:
    """`source` has the fields of `task-give` that name the task."""

    async def give(**takers: object) -> None:
        task = await host_of(node).ask("task-give", Task, **source, **takers)
        if task.followed and task.status == "blocked":
            tell(node, task.note, refused=True)
        else:
            compare = f" {key_for(node, 'task-compare', 'v')} compares them." if len(task.given_to) > 1 else ""
            tell(node, f"Task {task.id} went to {', '.join(task.given_to)}.{compare}")

    async def start(form: StartForm) -> None:
        message = "" if form.prompt.strip() == title.strip() else form.prompt
        await give(recipes=[form.recipe], name=form.name, fork=form.fork, message=message)

    choice = await pick(node, f"Give “{clip(title, 50)}” to", await _taker_rows(node))
    if choice == _ONE:
        await ask_to_start(node, start, "Start an agent for the task", title)
    elif choice == _SEVERAL:
        if recipes := await _pick_rivals(node):
            await give(recipes=recipes)
    elif choice:
        await give(agent=choice[1])


async def _taker_rows(node: DOMNode) -> list[Row[tuple[str, str]]]:
    host = host_of(node)
    started = {agent.name: agent for agent in (await host.ask("agent-list", StartedAgentList)).agents}
    rows = [
        Row([(" A new agent", "strong"), ("  on a fork of its own", "muted")], target=_ONE),
        Row([(" Several new agents", "strong"), ("  to compare them and take the best", "muted")], target=_SEVERAL),
    ]
    for agent in (await host.ask("pane-agents", AgentStates)).agents:
        if own := started.get(agent.name):
            state = f"{own.state} · {own.task}"
        else:
            state = "in your terminal" if agent.connected else "not connected: it hears of it when it is"
        rows.append(Row([(f" {agent.name}", "agent"), (f"  {state}", "muted")], target=("agent", agent.name)))
    return rows


async def _pick_rivals(node: DOMNode) -> list[str]:
    recipes: list[str] = []
    while recipe := await pick_recipe(node, f"Agent {len(recipes) + 1}"):
        recipes.append(recipe)
        if len(recipes) > 1:
            lines = [f"{', '.join(recipes)}: each does the whole task, on a fork of its own."]
            answers = [Answer("s", f"Start these {len(recipes)}")]
            if len(recipes) < MAX_RIVALS:
                answers.append(Answer("a", "Add another"))
            answer = await node.app.push_screen_wait(Question("Best of several", lines, answers))
            if answer != "a":
                return recipes if answer else []
    return []


async def compare_rivals(node: DOMNode, task_id: str) -> None:
    task = (await host_of(node).ask("task-compare", Comparison, taskId=task_id)).task
    if review_id := await node.app.push_screen_wait(CompareDialog(task)):
        await jump(node, "review", review_id, PERSON.name)


async def hand_out(node: DOMNode, doc: Doc) -> None:
    """Nothing starts before the person has seen the plan."""
    if not (recipe := await pick_recipe(node, "Hand the checklist out to")):
        return
    limit: int | str = ITEMS_AT_ONCE
    while True:
        fields = {"id": doc.id, "recipe": recipe, "limit": limit}
        plan = await host_of(node).ask("checklist-hand-out", HandOut, **fields, dryRun=True)
        given = counted(sum(not item.skipped for item in plan.items), "item")
        lines = [f"{given}, each for a new {recipe} agent on a fork of its own. An item is ticked when its work lands."]
        answers = [Answer("s", f"Start, with at most {limit} at once"), Answer("l", "Change that limit")]
        answer = await node.app.push_screen_wait(Question("Hand out", lines, answers, detail="\n".join(plan.lines)))
        if answer != "l":
            break
        typed = await node.app.push_screen_wait(Prompt("Limit", "How many agents work at once.", str(limit)))
        if typed := (typed or "").strip():
            limit = int(typed) if typed.isdecimal() and len(typed) < 10 else typed
    if answer:
        await host_of(node).call("checklist-hand-out", **fields, version=plan.version)
        tell(node, f"Handed out {given}. {key_for(node, 'doc-cancel', 'X')} cancels that.")


async def cancel_hand_out(node: DOMNode, doc: Doc) -> None:
    lines = ["Items that have not started are withdrawn. The agents are stopped, and keep their forks and reviews."]
    answers = [Answer("k", "Keep going"), Answer("c", "Cancel the checklist")]
    if await node.app.push_screen_wait(Question("Cancel?", lines, answers)) == "c":
        tell(node, (await host_of(node).ask("checklist-cancel", CancelledHandOut, id=doc.id)).sentence)
