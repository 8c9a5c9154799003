"""Revisions that the topic has not acknowledged yet.

A row is leased to one publisher at a time and deleted once the broker has it, or has refused it.
A revision is handed out only when no earlier one of its id is left, which keeps them in order.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from finevents.store.database import Database
from finevents.store.encoding import dead_letter_row, fingerprint, stamp
from finevents.store.records import UNPUBLISHED, DeadLetter, Origin, Outgoing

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
_SET_ASIDE = """
    WITH refused AS (DELETE FROM finevents.outbox WHERE position = %(offset)s RETURNING position)
    INSERT INTO finevents.dead_letters (
        topic, partition, "offset", key, value, cause, received_at, fingerprint)
    SELECT %(topic)s, %(partition)s, position, %(key)s::bytea, %(value)s::bytea, %(cause)s,
           %(received_at)s, %(fingerprint)s::uuid
    FROM refused RETURNING id
"""
_TAKE_BACK = """
    WITH letter AS (DELETE FROM finevents.dead_letters WHERE id = %(id)s RETURNING "offset")
    INSERT INTO finevents.outbox
    SELECT position, id, now(), now() FROM letter JOIN finevents.revisions ON position = "offset"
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

    def set_aside(self, row: Outgoing, topic: str, cause: str) -> bool:
        """Makes a dead letter of a refused revision, so that its event's later ones can go.

        False if another publisher has dealt with it.
        """
        origin = Origin(topic, UNPUBLISHED, row.position, row.key, row.value)
        letter = DeadLetter(origin, cause, datetime.now(UTC))
        return bool(self._database.run(_SET_ASIDE, dead_letter_row(fingerprint(origin), letter)))

    def take_back(self, letter: DeadLetter) -> None:
        """Undoes `set_aside`."""
        self._database.run(_TAKE_BACK, {"id": letter.id})

    def backlog(self) -> tuple[int, float]:
        """How many revisions wait, and the age of the oldest in seconds."""
        [(count, age)] = self._database.run(
            "SELECT count(*), extract(epoch FROM now() - min(queued_at)) FROM finevents.outbox"
        )
        return count, float(age or 0)


def outgoing(position: int, event_id: str, message: str, stored_at: datetime) -> Outgoing:
    return Outgoing(position, event_id.encode(), stamp(message, position, stored_at).encode())
