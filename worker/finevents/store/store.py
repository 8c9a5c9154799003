"""The one object through which a worker uses PostgreSQL."""

from collections.abc import Sequence
from typing import Self

from finevents.catalogue import Catalogue
from finevents.store.database import DEFAULT_TIMEOUT, Database
from finevents.store.dead_letters import DeadLetters
from finevents.store.outbox import DEFAULT_LEASE, Outbox
from finevents.store.records import DeadLetter, Item, Written

# Under the 1,000,000 bytes that Kafka's clients and brokers accept by default.
MAX_EVENT_BYTES = 900_000


class Store:
    """Safe to share between threads. Nothing connects until the first call.

    Every call blocks, for about `timeout` seconds at most. It raises `UnavailableError` in an
    outage, after which the same call is safe to repeat, or `SetupError`.
    """

    def __init__(
        self,
        url: str,
        catalogue: Catalogue | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        lease: float = DEFAULT_LEASE,
        max_event_bytes: int = MAX_EVENT_BYTES,
    ) -> None:
        self.database = Database(url, timeout=timeout)
        self.outbox = Outbox(self.database, lease)
        self.dead_letters = DeadLetters(self.database)

    def check(self) -> None:
        """Raises `SetupError` if the database needs migrating."""

    def write(self, items: Sequence[Item], dead_letters: Sequence[DeadLetter] = ()) -> Written:
        """Stores a batch, in the order given, in one durable transaction."""
        raise NotImplementedError

    def heartbeat(
        self, worker: str, *, lag: int | None, state: str = "running", partitions: int = 0
    ) -> None:
        """Updates the worker's row in `feed_status`."""

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
