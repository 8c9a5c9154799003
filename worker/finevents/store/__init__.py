"""Everything that touches PostgreSQL. Start at `Store`."""

from finevents.store.records import DeadLetter, Item, Origin, Outgoing, Written
from finevents.store.store import Store

__all__ = ["DeadLetter", "Item", "Origin", "Outgoing", "Store", "Written"]
