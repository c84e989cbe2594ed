"""The commands that the person has typed at `$`. Agents' jobs are many, so the table of jobs would soon forget them."""

import msgspec

from pando.backend.model.limits import MAX_REMEMBERED_COMMANDS
from pando.backend.model.replies.jobs import TypedCommand
from pando.backend.store.database import StoreDatabase

TYPED_COMMANDS = "typed-commands"


def typed_commands(database: StoreDatabase) -> list[TypedCommand]:
    """Newest first, each once."""
    return msgspec.convert(database.setting(TYPED_COMMANDS) or [], list[TypedCommand])


def remember_command(database: StoreDatabase, typed: TypedCommand) -> None:
    """As in shells, one that begins with a space is left out."""
    if not typed.command.startswith(" "):
        with database.transaction():
            earlier = [each for each in typed_commands(database) if each.command != typed.command]
            database.set_setting(TYPED_COMMANDS, [typed, *earlier][:MAX_REMEMBERED_COMMANDS])
