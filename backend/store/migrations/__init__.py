"""The store's tables. Each module `format<N>_<subject>` is one migration, with its SQL in `STATEMENTS`.

They apply in the order of N, then of name. A released one never changes: add a module of the next format.
"""

import importlib
import pkgutil
import sqlite3
from functools import partial, update_wrapper

_MODULES = sorted(
    (int(module.name.partition("_")[0].removeprefix("format")), module.name)
    for module in pkgutil.iter_modules(__path__)
)

FORMAT_VERSION = _MODULES[-1][0]


def migrate(connection: sqlite3.Connection) -> None:
    if _applied(connection) >= {name for _, name in _MODULES}:
        return
    # Imported only when there is work for it, since it would take a tenth of a host's start.
    from sqlite_utils import Database, Migrations

    def apply(version: int, name: str, database: Database) -> None:
        for statement in importlib.import_module(f"{__name__}.{name}").STATEMENTS:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {version}")

    migrations = Migrations("workspace")
    for version, name in _MODULES:
        migrations(name=name)(update_wrapper(partial(apply, version, name), apply))
    migrations.apply(Database(connection, execute_plugins=False))


def _applied(connection: sqlite3.Connection) -> set[str]:
    if not connection.execute("PRAGMA user_version").fetchone()[0]:
        return set()
    return {name for (name,) in connection.execute("SELECT name FROM _sqlite_migrations")}
