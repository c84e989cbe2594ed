"""The Code screen, for other screens. The workstation may have opened elsewhere, and not have made it yet."""

from typing import Any

from textual.app import App

from pando.app.workstation.code.screen import CodeScreen


def opened_code_screen(app: App[Any]) -> CodeScreen | None:
    try:
        screen = app.get_screen_stack(str(CodeScreen.NUMBER))[0]
    except KeyError:
        return None
    assert isinstance(screen, CodeScreen)
    return screen


async def loaded_code_screen(app: App[Any]) -> CodeScreen:
    """With its history. One that has to be made is shown."""
    if not opened_code_screen(app):
        await app.switch_mode(str(CodeScreen.NUMBER))
    screen = opened_code_screen(app)
    assert screen
    await screen.has_history.wait()
    return screen
