"""Runs stored news through an extractor again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from finevents.messages import Event, News
from finevents.store.encoding import read_news, storable
from finevents.store.records import Item, Written
from finevents.store.store import Store

# Gives each item's events, or the cause if it fails. Such an item keeps the events that it has.
Extract = Callable[[Sequence[News]], Sequence[list[Event] | str]]

_BATCH_ITEMS = 200
_BATCH_BYTES = 600_000
_TO_DO = """
    FROM finevents.news_versions
    WHERE number > %(after)s AND number <= %(last)s
      AND is_current AND NOT withdrawn AND original IS NOT NULL
      AND coalesce(published_at, received_at) >= coalesce(%(since)s::timestamptz, '-infinity')
      AND coalesce(published_at, received_at) < coalesce(%(until)s::timestamptz, 'infinity')
      AND source = coalesce(%(source)s, source)
"""


@dataclass(frozen=True)
class Scope:
    since: datetime | None = None
    until: datetime | None = None
    source: str | None = None


class Reprocessing:
    """One pass over the current version of each item that was stored when it began.

    `name` stands for the scope and all that decides the events. A pass that was cut short is
    taken up by the next one with the same name.
    """

    def __init__(self, store: Store, name: str, scope: Scope, *, restart: bool = False) -> None:
        self._store = store
        self._run = name
        [(after, last)] = store.database.run(
            # Another unfinished pass can no longer vouch for the items that it has been over.
            "DELETE FROM finevents.reprocess_runs WHERE run <> %(run)s;"
            "SELECT (SELECT last_number FROM finevents.reprocess_runs WHERE run = %(run)s),"
            " (SELECT max(number) FROM finevents.news_versions)",
            {"run": self._run},
        )
        self.resumed = bool(after) and not restart
        self._bounds = {
            "after": after if self.resumed else 0,
            "last": last,
            "since": scope.since,
            "until": scope.until,
            "source": scope.source and storable(scope.source),
        }

    def remaining(self) -> int:
        return int(self._store.database.run(f"SELECT count(*) {_TO_DO}", self._bounds)[0][0])

    def run(self, extract: Extract) -> Iterator[tuple[int, Written]]:
        """Yields, for each batch, how many items it had and what it changed."""
        database = self._store.database
        while rows := database.run(
            f"""
            SELECT * FROM (
                SELECT *, sum(size) OVER (ORDER BY number) - size AS before
                FROM (SELECT number, title, text, original, received_at,
                             coalesce(octet_length(text), 0) + coalesce(octet_length(title), 0)
                                 AS size
                      {_TO_DO} ORDER BY number LIMIT {_BATCH_ITEMS}) AS next) AS sized
            WHERE before < {_BATCH_BYTES} ORDER BY number
            """,
            self._bounds,
        ):
            batch = [Item(read_news(r.title, r.text, r.original), (), r.received_at) for r in rows]
            outcomes = list(zip(batch, extract([item.news for item in batch]), strict=True))
            rejected = [(item, cause) for item, cause in outcomes if isinstance(cause, str)]
            items = [replace(i, events=found) for i, found in outcomes if isinstance(found, list)]
            written = Written(rejected=rejected) + self._store.rewrite(items)
            # Saved after the events: doing a batch twice changes nothing.
            self._bounds["after"] = rows[-1].number
            database.run(
                "INSERT INTO finevents.reprocess_runs VALUES (%(run)s, %(after)s)"
                " ON CONFLICT (run) DO UPDATE SET last_number = excluded.last_number",
                {"run": self._run, "after": rows[-1].number},
            )
            yield len(rows), written
        database.run("DELETE FROM finevents.reprocess_runs WHERE run = %(run)s", {"run": self._run})
