"""The one object through which a worker uses PostgreSQL."""

from collections.abc import Sequence
from typing import Self

from finevents.catalogue import Catalogue
from finevents.store import schema
from finevents.store.database import DEFAULT_TIMEOUT, Database
from finevents.store.dead_letters import DeadLetters
from finevents.store.outbox import DEFAULT_LEASE, Outbox
from finevents.store.records import DeadLetter, Item, Written
from finevents.store.securities import SharedSecurities
from finevents.store.writer import Writer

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
        self.securities = SharedSecurities(self.database)
        self._catalogue = catalogue or Catalogue.default()
        self._writer = Writer(self.database, self._catalogue, max_event_bytes)

    def check(self) -> None:
        """Raises `SetupError` if the database needs migrating."""
        schema.check(self.database, self._catalogue)

    def write(
        self,
        items: Sequence[Item],
        dead_letters: Sequence[DeadLetter] = (),
        *,
        publish: bool = True,
    ) -> Written:
        """Stores a batch, in the order given, in one durable transaction.

        An item that cannot be stored becomes a dead letter, and the rest are stored. An item
        whose origin is a dead letter resolves it, and counts as having arrived when it did.
        Without `publish`, the new revisions are left in the outbox for the workers.
        """
        return self._writer.write(items, dead_letters, self.outbox.lease if publish else 0)

    def rewrite(self, items: Sequence[Item]) -> Written:
        """Stores what changed in the events of stored items; the workers publish it."""
        return self._writer.write(items, (), 0, reprocess=True)

    def heartbeat(
        self, worker: str, *, lag: int | None, state: str = "running", partitions: int = 0
    ) -> None:
        """Updates the worker's row in `feed_status`, and drops rows silent for a week."""
        self.database.run(
            """
            SET LOCAL synchronous_commit = off;
            INSERT INTO finevents.heartbeats
            VALUES (%(worker)s, now(), %(lag)s, %(state)s, %(partitions)s)
            ON CONFLICT (worker) DO UPDATE SET heartbeat_at = now(), lag = excluded.lag,
                state = excluded.state, partitions = excluded.partitions;
            DELETE FROM finevents.heartbeats WHERE heartbeat_at < now() - interval '7 days'
            """,
            {"worker": worker, "lag": lag, "state": state, "partitions": partitions},
        )

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
