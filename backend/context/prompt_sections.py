"""What a prompt is made of."""

from collections.abc import Callable
from dataclasses import dataclass

from pando.backend.context.numbered_lines import fitting
from pando.backend.context.settings import settings_of
from pando.backend.context.working_files import find_entry, plain_text
from pando.backend.jobs.confinement.service import Confinement
from pando.backend.model.limits import MAX_AGENTS_FILE_BYTES, PAGE_SIZE
from pando.backend.model.prompts import HOW_TO_WORK
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip, counted, printable
from pando.backend.pano.database import board_file
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.workspace.rights import Rights
from pando.backend.workspace.workspace import Workspace

_BRIEF_NAME_BYTES = 40
_BRIEF_TITLE_BYTES = 70
_BRIEF_TASKS_BYTES = 320
_OPEN = ("ongoing", "blocked", "notstarted")
# For each capability, what an agent is told if it has it, and if it does not.
_CAPABILITIES = {
    "structural_edits": ("Code can also be edited by node and symbol.", "No file here is managed source: use edit."),
    "changes": ("You may stage your work for review with change.", "The person does not allow commits now."),
    "network": ("Shell jobs may use the network.", "Shell jobs have no network."),
    "gateway": ("Outside MCP servers are reached with mcp_query_catalog and mcp_call_tool.", ""),
}
_UNCONFINED = (
    "Shell jobs are not confined: keep to the project. They may use the network.",
    "Shell jobs are not confined: keep to the project, and off the network, which is open but not allowed.",
)


@dataclass(frozen=True)
class PromptContext:
    """`settle` has the last word on whether a capability is available.

    Clients cut long instructions short. So for a handshake, the sections that grow with the project are `brief`.
    """

    workspace: Workspace
    agent: Author
    settle: Callable[[str, bool], bool]
    brief: bool


def _project(context: PromptContext) -> str:
    view = context.workspace.view()
    files = sum(entry.kind == "file" for entry in view.manifest)
    name = printable(context.workspace.locations.checkout.name)
    if context.brief:
        return f"{_cut(name, _BRIEF_NAME_BYTES)} has {counted(files, 'file')}. The head is snapshot {view.snapshot_id}."
    languages = f" ({', '.join(sorted(view.manifest.languages))})" if view.manifest.managed else ""
    folders = [clip(entry.path, 40) for entry in view.manifest if entry.kind == "directory" and not entry.folder]
    shown = [*folders[:PAGE_SIZE], "…"] if len(folders) > PAGE_SIZE else folders
    listed = f" Top folders: {', '.join(shown)}." if shown else ""
    return printable(
        f"{name} has {counted(files, 'file')}, {len(view.manifest.managed)} of "
        f"them managed source{languages}. The head is snapshot {view.snapshot_id}.{listed}"
    )


def _capabilities(context: PromptContext) -> str:
    workspace, rights = context.workspace, context.workspace.service(Rights)
    detected = {
        "structural_edits": bool(workspace.view().manifest.managed),
        "changes": rights.allows(context.agent, "changes"),
        "network": rights.allows(context.agent, "network"),
        "gateway": bool(settings_of(workspace).servers),
    }
    told = _CAPABILITIES | ({"network": _UNCONFINED} if workspace.service(Confinement).why_off else {})
    lines = (told[name][not context.settle(name, available)] for name, available in detected.items())
    return "\n".join(f"- {line}" for line in lines if line)


def _agents_file(context: PromptContext) -> str:
    view = context.workspace.view()
    try:
        entry = find_entry(view, "AGENTS.md", "path")
    except Refusal:
        return ""
    text = (plain_text(view, entry) if entry and entry.kind == "file" else None) or b""
    if context.brief:
        return "Follow AGENTS.md. Read it with view, unless you have it already." if text.strip() else ""
    note = "\n\n(AGENTS.md goes on. Read the rest with view.)" if len(text) > MAX_AGENTS_FILE_BYTES else ""
    # Whole words, so that a hook's pattern finds all of a secret or none.
    shown = b"".join(text[:MAX_AGENTS_FILE_BYTES].rsplit(None, 1)[:1]) if note else text
    return shown.decode(errors="ignore").strip() + note


def _open_tasks(context: PromptContext) -> str:
    if not board_file(context.workspace.locations.home).exists():
        return ""
    session = context.workspace.service(WorkspaceBoardSession)
    try:
        tasks, agent = session.board.tasks, context.agent.name
        found = [task for state in _OPEN for task in tasks.newest_for(session.member, agent, state, PAGE_SIZE + 1)]
    except Refusal as refusal:
        return _cut(f"The tasks cannot be read. {refusal.message}", _BRIEF_TASKS_BYTES)
    titles = [_cut(task["title"], _BRIEF_TITLE_BYTES) if context.brief else task["title"] for task in found]
    lines = [f"- {task['id']} ({task['status']}): {title}" for task, title in zip(found, titles, strict=True)]
    shown = fitting(lines, _BRIEF_TASKS_BYTES) if context.brief else lines[:PAGE_SIZE]
    return "\n".join([*shown, "There are more: list them with task."] if len(shown) < len(lines) else shown)


def _cut(text: str, most_bytes: int) -> str:
    data = text.encode()
    return text if len(data) <= most_bytes else data[: most_bytes - len("…".encode())].decode(errors="ignore") + "…"


def _fixed(text: str) -> Callable[[PromptContext], str]:
    return lambda _: text


SECTIONS: dict[str, Callable[[PromptContext], str]] = {
    "how_to_work": _fixed(HOW_TO_WORK),
    "project": _project,
    "capabilities": _capabilities,
    "project_rules": _agents_file,
    "open_tasks": _open_tasks,
    "next_task": _fixed(
        "Take the next task with task's get, and set it to ongoing. Do it, commit with change, reply with what you "
        "did, and set it to completed. If you need an answer first, reply with the question and set it to blocked."
    ),
    "hand_in": _fixed(
        "Finish your work. Read your changes with change's diff, run the project's tests with shell, and mend what "
        "fails. Then commit with change, saying why in the message, and wait for the review."
    ),
}
