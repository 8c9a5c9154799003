"""Reading events, for the command line and the monitor."""

import select as sockets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    and_,
    cast,
    column,
    func,
    or_,
    select,
    table,
    true,
)
from sqlalchemy.dialects.postgresql import ARRAY

from finevents.messages import Event, News
from finevents.store.database import Database
from finevents.store.encoding import read_event, read_news, storable

_PAGE = 1000
_REVISIONS = table(
    "revisions",
    *map(column, ("position", "id", "revision", "action", "type", "status", "confidence")),
    *map(column, ("source", "novel", "published_at", "stored_at", "superseded_at", "message")),
    column("symbols", ARRAY(Text)),
    column("parties", ARRAY(Text)),
    schema="finevents",
).c
_SYMBOLS = table("revision_symbols", column("symbol"), column("position"), schema="finevents")


@dataclass(frozen=True)
class Filter:
    """An event must meet every condition that is given, and any one value of each."""

    types: Sequence[str] = ()
    symbols: Sequence[str] = ()  # 600000.SH, or a bare code
    party: str | None = None  # any part of a name
    statuses: Sequence[str] = ()
    sources: Sequence[str] = ()
    # By published_at, or by stored_at for news without one. `until` is not included.
    since: datetime | None = None
    until: datetime | None = None
    novel: bool = False
    min_confidence: float | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        c = _REVISIONS
        lists = [(c.type, self.types), (c.status, self.statuses), (c.source, self.sources)]
        found = [name.in_(list(map(storable, values))) for name, values in lists if values]
        conditions: list[ColumnElement[bool]] = [*found]
        if self.symbols:
            conditions.append(c.symbols.overlap(self.full_symbols()))
        if self.party:
            names = select(func.finevents.parties_like(storable(self.party))).scalar_subquery()
            conditions.append(c.parties.overlap(cast(names, ARRAY(Text))))
        if self.since or self.until:
            undated = and_(c.published_at.is_(None), *self._during(c.stored_at))
            conditions.append(or_(and_(*self._during(c.published_at)), undated))
        if self.novel:
            conditions.append(c.novel.is_(True))
        if self.min_confidence is not None:
            conditions.append(c.confidence >= self.min_confidence)
        return conditions

    def full_symbols(self) -> list[str]:
        return [full for each in self.symbols for full in _with_exchanges(storable(each))]

    def _during(self, time: ColumnElement[Any]) -> Iterator[ColumnElement[bool]]:
        if self.since:
            yield time >= self.since
        if self.until:
            yield time < self.until


EVERYTHING = Filter()


class Queries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def head(self) -> int:
        """The last position; 0 while there is none. Every earlier one is visible too."""
        return int(self._rows(select(func.max(_REVISIONS.position)))[0][0] or 0)

    def events(
        self, where: Filter = EVERYTHING, *, limit: int = 100, as_of: datetime | None = None
    ) -> list[Event]:
        """The latest `limit` standing events, oldest first."""
        return list(self.scan(where, limit=limit, as_of=as_of))

    def scan(
        self, where: Filter = EVERYTHING, *, limit: int | None = None, as_of: datetime | None = None
    ) -> Iterator[Event]:
        """The standing events of one moment, oldest first, read a page at a time."""
        c = _REVISIONS
        standing: list[ColumnElement[bool]] = [c.superseded_at.is_(None)]
        if as_of:
            standing = [c.stored_at <= as_of, or_(*standing, c.superseded_at > as_of)]
        others = replace(where, symbols=()).conditions()
        found = select(c.position).where(c.action != "withdrawn", *standing, *others)
        if where.symbols:
            found = _latest_of_each(where.full_symbols(), found, limit)
        elif where.party or where.since or where.until:
            # Left to itself, the planner may walk the whole feed backwards to find a rare name.
            found = select(found.offset(0).subquery().c.position)
        latest = found.order_by(found.selected_columns.position.desc()).limit(limit).subquery()
        positions = sorted(self._rows(select(func.array_agg(latest.c.position)))[0][0] or ())
        for start in range(0, len(positions), _PAGE):
            yield from self._read(c.position.in_(positions[start : start + _PAGE]))

    def catch_up(
        self, where: Filter = EVERYTHING, *, after: int
    ) -> Iterator[tuple[int, list[Event]]]:
        """Yields the revisions up to now in pages, each with the position from which to resume.

        An update that takes an event out of the filter is given too, because the reader holds a
        revision that no longer stands. The last page may be empty.
        """
        head = max(self.head(), after)
        for last in [*range(after + _PAGE, head, _PAGE), head]:
            yield last, self.between(where, after, last) if last > after else []
            after = last

    def follow(
        self, where: Filter = EVERYTHING, *, after: int, idle_seconds: float = 5.0
    ) -> Iterator[tuple[int, list[Event]]]:
        """Catches up at once, at every commit of a worker, and after `idle_seconds` without."""
        with self._database.connect() as connection:
            listener: Any = connection.connection.driver_connection
            try:
                connection.exec_driver_sql("LISTEN finevents")
                while True:
                    for position, page in self.catch_up(where, after=after):
                        yield position, page
                        after = position
                    if not listener.notifies:
                        sockets.select([listener], [], [], idle_seconds)
                    listener.poll()
                    listener.notifies.clear()
            finally:
                connection.invalidate()  # in the pool it would gather notifications for ever

    def history(self, event_id: str) -> list[Event]:
        return self._read(_REVISIONS.id == storable(event_id))

    def news_of(self, event_id: str, revision: int | None = None) -> News | None:
        """The version of the item that a revision's spans point into; None once it is pruned."""
        rows = self._database.run(
            """
            SELECT title, text, original
            FROM finevents.revisions AS r
            JOIN finevents.news_versions AS n ON (n.item, n.version) = (r.item, r.news_version)
            WHERE r.id = %(id)s AND action <> 'withdrawn'
              AND revision <= coalesce(%(revision)s, revision)
            ORDER BY revision DESC LIMIT 1
            """,
            {"id": storable(event_id), "revision": revision},
        )
        return read_news(*rows[0]) if rows and rows[0].original else None

    def between(self, where: Filter, after: int, last: int) -> list[Event]:
        """One page of `catch_up`: the revisions after one position, up to and with another."""
        c = _REVISIONS
        span = c.position.between(after + 1, last)
        if not (conditions := where.conditions()):
            return self._read(span)
        revised = select(c.id).where(span, c.revision > 1).correlate(None)
        once_matched = select(c.id).where(c.id.in_(revised), c.position <= last, *conditions)
        matches = or_(and_(*conditions), c.id.in_(once_matched.correlate(None)))
        return self._read(span, matches)

    def _read(self, *conditions: ColumnElement[bool]) -> list[Event]:
        c = _REVISIONS
        query = select(c.message, c.position, c.stored_at).where(*conditions)
        return [read_event(*row) for row in self._rows(query.order_by(c.position))]

    def _rows(self, query: Select[*tuple[Any, ...]]) -> Sequence[Any]:
        with self._database.connect() as connection:
            return connection.execute(query).all()


def _latest_of_each(symbols: list[str], found: Select[Any], limit: int | None) -> Select[Any]:
    """Reads each symbol backwards up to the limit, where `symbols &&` would read its history."""
    wanted = func.unnest(cast(symbols, ARRAY(Text))).table_valued("symbol").render_derived()
    latest = (
        found.join(_SYMBOLS, _SYMBOLS.c.position == _REVISIONS.position)
        .where(_SYMBOLS.c.symbol == wanted.c.symbol)
        .order_by(_SYMBOLS.c.position.desc())
        .limit(limit)
        .lateral()
    )
    return select(latest.c.position).select_from(wanted.join(latest, true())).distinct()


def _with_exchanges(symbol: str) -> list[str]:
    if "." in symbol:
        return [symbol.upper()]
    return [f"{symbol}.{exchange}" for exchange in ("SH", "SZ", "BJ")] + [f"{symbol:0>5}.HK"]
