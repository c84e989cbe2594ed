"""A workspace's database, with one object for each group of tables."""

from pathlib import Path

from pando.backend.store.agents import Agents
from pando.backend.store.annotations import Annotations
from pando.backend.store.database import StoreDatabase
from pando.backend.store.documents import Documents
from pando.backend.store.fact_store import FactStore
from pando.backend.store.forks import ForkTable
from pando.backend.store.history import History
from pando.backend.store.withheld import WithheldTable


class Store:
    """Only the holder of the workspace's lock may open this."""

    def __init__(self, path: Path) -> None:
        self.database = StoreDatabase(path)
        self.documents = Documents(self.database)
        self.history = History(self.database)
        self.forks = ForkTable(self.database)
        self.facts = FactStore(self.database)
        self.agents = Agents(self.database)
        self.annotations = Annotations(self.database)
        self.withheld = WithheldTable(self.database)
