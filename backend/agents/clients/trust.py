"""Codex and Gemini CLI read a project's settings only if the person trusts it, and cannot ask when run headless."""

from pando.backend.agents.clients.files import Change
from pando.backend.agents.clients.formats import table
from pando.backend.agents.clients.target import Target, codex_folder, gemini_folder
from pando.backend.model.refusal import Json


def for_codex(target: Target) -> Change:
    def change(data: Json) -> None:
        table(data, "projects", str(target.checkout)).setdefault("trust_level", "trusted")

    return Change.of_data(codex_folder() / "config.toml", change)


def for_gemini(target: Target) -> Change:
    def change(data: Json) -> None:
        ruling = [folder for folder in data if target.checkout.is_relative_to(folder)]
        if not ruling:
            data[str(target.checkout)] = "TRUST_FOLDER"

    return Change.of_data(gemini_folder() / "trustedFolders.json", change)
