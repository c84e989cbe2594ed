"""Asking which agent to start, and with what."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.dom import DOMNode
from textual.widgets import Static

from pando.app.workstation.host_link import host_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.started import RecipeEntry, RecipeList, StartedAgentList
from pando.widgets.dialogs import Line, Picker, among
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import Run, plain
from pando.widgets.text_dialogs import ShortWriting

_RECIPES_IN_SIGHT = 6


class StartForm(NamedTuple):
    """Pando chooses a `name` or a `fork` that is None."""

    recipe: str
    prompt: str
    name: str | None
    fork: str | None


class _Recipes(RowList[RecipeEntry]):
    RESTING = "resting"

    def __init__(self, recipes: list[RecipeEntry], moved: Callable[[], None]) -> None:
        super().__init__()
        self._moved = moved
        self.styles.height = min(len(recipes), _RECIPES_IN_SIGHT)
        self.add_rows([_recipe_row(recipe) for recipe in recipes])

    def gutter_at(self, index: int) -> list[Run]:
        return [(" ●", "key") if index == self.cursor else (" ○", "muted")]

    def moved(self) -> None:
        self._moved()


class StartDialog(ShortWriting):
    """It closes once `start` has returned."""

    DEFAULT_CSS = """
    StartDialog {
        TextBox { height: 5; }
        Horizontal { height: 1; }
        Horizontal > Static { width: 6; }
        Horizontal > Line { width: 1fr; }
        #asked { margin-top: 1; }
    }
    """
    BINDINGS = [
        Binding("ctrl+n", "recipe(1)", show=False, priority=True),
        Binding("ctrl+p", "recipe(-1)", show=False, priority=True),
    ]
    AUTO_FOCUS = "TextBox"

    def __init__(
        self, title: str, recipes: list[RecipeEntry], prompt: str, start: Callable[[StartForm], Awaitable[object]]
    ) -> None:
        super().__init__(title, "enter starts · ^n ^p agent · tab field · ^j adds a line · esc cancels", prompt)
        self._start = start
        self._recipes = _Recipes(recipes, self._advise)
        self._name_line, self._fork_line = Line(placeholder="chosen for you"), Line(placeholder="a new one")
        self.area.move_cursor(self.area.document.end)

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._recipes, self.trouble, Static("What should it do?", id="asked"), self.area)
            yield Horizontal(Static("Name"), self._name_line, Static("Fork"), self._fork_line)

    def on_mount(self) -> None:
        self._advise()

    def _advise(self) -> None:
        recipe = self._recipes.target
        advice = _not_installed(recipe).explanation if recipe and not recipe.installed else ""
        self.trouble.display = bool(advice)
        self.trouble.update(plain(advice))

    def action_recipe(self, direction: int) -> None:
        self._recipes.move_cursor((self._recipes.cursor + direction) % self._recipes.count)

    async def send(self) -> bool:
        assert self._recipes.target
        name, fork = (line.value.strip() or None for line in (self._name_line, self._fork_line))
        if self.focused is not self.area and not self.area.text.strip():
            self.set_focus(self.area)
            return False
        await self._start(StartForm(self._recipes.target.name, self.area.text, name, fork))
        return True


async def ask_to_start(
    node: DOMNode, start: Callable[[StartForm], Awaitable[object]], title: str = "Start an agent", prompt: str = ""
) -> None:
    """Await it in an `attempt`. It returns when the dialog has closed."""
    await node.app.push_screen_wait(StartDialog(title, await _recipes_in_order(node), prompt, start))


async def pick_recipe(node: DOMNode, title: str) -> str | None:
    """Await it in an `attempt`. One that is not installed is refused, with what to do."""
    rows = [_recipe_row(recipe) for recipe in await _recipes_in_order(node)]
    recipe: RecipeEntry | None = await node.app.push_screen_wait(Picker(title, "Type to narrow the list", among(rows)))
    if recipe and not recipe.installed:
        raise _not_installed(recipe)
    return recipe.name if recipe else None


async def _recipes_in_order(node: DOMNode) -> list[RecipeEntry]:
    """Those that are installed come first, and of those the one that was last started."""
    recipes = (await host_of(node).ask("agent-recipes", RecipeList)).recipes
    started = (await host_of(node).ask("agent-list", StartedAgentList)).agents
    last = max(reversed(started), key=lambda agent: agent.started_at).recipe if started else ""
    return sorted(recipes, key=lambda recipe: (not recipe.installed, recipe.name != last))


def _recipe_row(recipe: RecipeEntry) -> Row[RecipeEntry]:
    if recipe.installed:
        return Row([(f" {recipe.title}", "")], target=recipe)
    return Row([(f" {recipe.title}", "muted"), ("  not installed", "warning")], target=recipe)


def _not_installed(recipe: RecipeEntry) -> Refusal:
    return Refusal("not-installed", f"{recipe.title} needs `{recipe.command}`, which is not on your PATH.", recipe.hint)
