"""The store's tables. Each module `format<N>_<subject>` is one migration, with its SQL in `STATEMENTS`.

They apply in the order of N, then of name. A released one never changes: add a module of the next format.
"""

import importlib
import pkgutil

from sqlite_utils import Database, Migrations

migrations = Migrations("workspace")


def _register(version: int, name: str) -> None:
    @migrations(name=name)
    def migrate(db: Database) -> None:
        for statement in importlib.import_module(f"{__name__}.{name}").STATEMENTS:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version}")


_MODULES = sorted(
    (int(module.name.partition("_")[0].removeprefix("format")), module.name)
    for module in pkgutil.iter_modules(__path__)
)
for _version, _name in _MODULES:
    _register(_version, _name)

FORMAT_VERSION = _MODULES[-1][0]
