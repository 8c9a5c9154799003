"""Revisions that the topic has not acknowledged yet.

A row is leased to one publisher at a time and deleted once the broker has it. A revision is
handed out only when no earlier one of its event is left, which keeps each id in order.
"""

from collections.abc import Sequence
from datetime import datetime

from finevents.store.database import Database
from finevents.store.encoding import stamp
from finevents.store.records import Outgoing

DEFAULT_LEASE = 5.0

# Losing one of these commits in a crash only causes a repeat, so none waits for the disk.
# The table's statistics mostly say "empty" while its pages are full of deleted rows.
_SETTINGS = "SET LOCAL synchronous_commit = off; SET LOCAL enable_seqscan = off;"
_DELETE = "DELETE FROM finevents.outbox WHERE position = ANY (%s)"
_CLAIM = """
    WITH claimed AS (
        UPDATE finevents.outbox SET due_at = now() + %(lease)s * interval '1 second'
        WHERE position = ANY (ARRAY(
            SELECT position FROM finevents.outbox AS waiting
            WHERE due_at <= now() AND NOT EXISTS (
                SELECT FROM finevents.outbox AS earlier
                WHERE earlier.event_id = waiting.event_id AND earlier.position < waiting.position
                OFFSET 0)
            ORDER BY position LIMIT %(limit)s FOR UPDATE SKIP LOCKED))
        RETURNING position)
    SELECT array_agg(position) FROM claimed
"""


class Outbox:
    def __init__(self, database: Database, lease: float = DEFAULT_LEASE) -> None:
        self._database = database
        self.lease = lease

    def claim(self, limit: int = 500) -> list[Outgoing]:
        """Leases what is due, oldest first: what a publisher left, corrections, reprocessing.

        A lease that ran out is due again, also to the publisher that held it.
        """
        [(positions,)] = self._database.run(
            _SETTINGS + _CLAIM,
            {"lease": self.lease, "limit": limit},
        )
        if not positions:
            return []
        # Read apart from the claim: a frozen reader of a long answer would keep its row locks.
        rows = self._database.run(
            "SELECT position, id, message, stored_at FROM finevents.revisions"
            " WHERE position = ANY (%(positions)s) ORDER BY position",
            {"positions": positions},
        )
        return [outgoing(*row) for row in rows]

    def acknowledge(self, positions: Sequence[int]) -> None:
        """Forgets revisions that the broker has acknowledged."""
        if positions:
            with self._database.cursor() as cursor:
                cursor.execute(_SETTINGS + _DELETE, ["{" + ",".join(map(str, positions)) + "}"])

    def backlog(self) -> tuple[int, float]:
        """How many revisions wait, and the age of the oldest in seconds."""
        [(count, age)] = self._database.run(
            "SELECT count(*), extract(epoch FROM now() - min(queued_at)) FROM finevents.outbox"
        )
        return count, float(age or 0)


def outgoing(position: int, event_id: str, message: str, stored_at: datetime) -> Outgoing:
    return Outgoing(position, event_id.encode(), stamp(message, position, stored_at).encode())
