"""Composing the MCP instructions and prompts from sections, through the five hooks on composition."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from pando.backend.context.lua.scripts import Scripts
from pando.backend.context.prompt_sections import SECTIONS, PromptContext
from pando.backend.model.limits import MAX_PROMPT_BYTES
from pando.backend.model.prompts import PROMPTS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.scripts import ComposedPrompt
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip
from pando.backend.workspace.workspace import Workspace

T = TypeVar("T")


@dataclass(frozen=True)
class Section:
    name: str
    content: str


def _tagged(section: Section) -> str:
    tag = re.sub(r"\W", "_", section.name)
    return f"<{tag}>\n{section.content}\n</{tag}>"


_TEMPLATES: dict[str, Callable[[Section], str]] = {
    "markdown": lambda section: f"## {section.name.replace('_', ' ').capitalize()}\n\n{section.content}",
    "tagged": _tagged,
    "plain": lambda section: section.content,
}


class _Hooks:
    def __init__(self, scripts: Scripts, common: Json) -> None:
        self._scripts, self._common = scripts, common

    def field(self, hook: str, name: str, value: T, kind: Any, **others: object) -> T:
        """One field as a hook leaves it."""
        fields = {**self._common, **others, name: msgspec.to_builtins(value)}
        returned = (self._scripts.run(f"hook_{hook}", fields) or fields)[name]
        try:
            # Lua cannot tell an empty list from an empty record.
            changed: T = msgspec.convert([] if returned == {} else returned, kind)
        except msgspec.ValidationError as error:
            raise self._scripts.failure(f"hook_{hook}", f"{name} is wrong: {error}") from error
        return changed


def compose(
    workspace: Workspace, prompt: str, client: str, agent: Author, identity: Json, *, brief: bool = False
) -> ComposedPrompt:
    """`client` is the name that the MCP client gives itself, and `identity` says to the hooks who is asking.

    The `brief` form is the handshake's.
    """
    if prompt not in PROMPTS:
        raise Refusal("not-found", f"There is no prompt {clip(prompt, 80)!r}.", f"There are {', '.join(PROMPTS)}.")
    scripts = workspace.service(Scripts)
    hooks = _Hooks(scripts, {**identity, "prompt_name": prompt, "client_name": client})
    template = hooks.field("provider_select", "template", "tagged" if "claude" in client.lower() else "markdown", str)
    if template not in _TEMPLATES:
        raise scripts.failure("hook_provider_select", f"the templates are {', '.join(_TEMPLATES)}")

    def settle(capability: str, available: bool) -> bool:
        return hooks.field("capability_check", "available", available, bool, capability=capability)

    context = PromptContext(workspace, agent, settle, brief)
    drafted = [
        Section(name, hooks.field("template_section", "content", SECTIONS[name](context), str, section_name=name))
        for name in PROMPTS[prompt].sections
    ]
    sections = hooks.field("prompt_compose", "sections", [each for each in drafted if each.content], list[Section])
    # A heading would take the place of the first line, which says what Pando is for.
    parts = [_TEMPLATES["plain" if each.name == "how_to_work" else template](each) for each in sections if each.content]
    whole = "\n\n".join(parts)
    text = hooks.field("system_prompt", "system_prompt", whole, str)
    if len(text.encode()) > MAX_PROMPT_BYTES:
        raise scripts.failure("hook_system_prompt", f"the hooks made a prompt of more than {MAX_PROMPT_BYTES:,} bytes")
    return ComposedPrompt(text, template, [section.name for section in sections if section.content])
