"""Messages that could not be read, stored or published. `Store.write` and the outbox add them."""

from collections.abc import Iterator, Sequence

from finevents.store.database import Database
from finevents.store.records import DeadLetter, Origin

_PAGE = 20  # each can be megabytes


class DeadLetters:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, ids: Sequence[int] | None = None) -> Iterator[DeadLetter]:
        """All of them, or those with the given ids, oldest first, a few at a time."""
        # Not those that come meanwhile: a retried one can come back, and be retried for ever.
        [(newest,)] = self._database.run("SELECT max(id) FROM finevents.dead_letters")
        last, wanted = 0, None if ids is None else list(ids)
        while rows := self._database.run(
            """
            SELECT * FROM finevents.dead_letters
            WHERE id > %(last)s AND id <= %(newest)s
              AND (%(ids)s::bigint[] IS NULL OR id = ANY (%(ids)s::bigint[]))
            ORDER BY id LIMIT %(page)s
            """,
            {
                "last": last,
                "newest": newest,
                "ids": wanted,
                "page": _PAGE,
            },
        ):
            for row in rows:
                key, value = (None if raw is None else bytes(raw) for raw in (row.key, row.value))
                origin = Origin(row.topic, row.partition, row.offset, key, value)
                yield DeadLetter(origin, row.cause, row.received_at, row.id)
            last = rows[-1].id

    def count(self) -> int:
        return int(self._database.run("SELECT count(*) FROM finevents.dead_letters")[0][0])

    def resolve(self, ids: Sequence[int]) -> int:
        """Deletes them, once they are stored or given up. Returns how many there were."""
        return len(
            self._database.run(
                "DELETE FROM finevents.dead_letters WHERE id = ANY (%(ids)s::bigint[]) RETURNING 1",
                {"ids": list(ids)},
            )
        )
