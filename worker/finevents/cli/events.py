"""`finevents events`."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Annotated, NoReturn, get_args

import typer

from finevents.cli import options, periods
from finevents.cli.event_output import EventPrinter, Format, FormatOption
from finevents.cli.output import warn
from finevents.errors import SetupError, UnavailableError
from finevents.messages import Event, Status
from finevents.settings import load_settings
from finevents.store import schema, views
from finevents.store.database import Database
from finevents.store.queries import Filter, Queries

app = typer.Typer(add_completion=False)

_ON_A_SCREEN = 50
_RETRY_SECONDS = 1.0


def _several(name: str, summary: str) -> object:
    return typer.Option(f"--{name}", help=f"{summary} Repeat it, or use commas.", metavar="TEXT")


@app.command()
def events(
    types: Annotated[list[str] | None, _several("type", "Such as share_pledge.")] = None,
    symbols: Annotated[list[str] | None, _several("symbol", "600000.SH or 600000.")] = None,
    party: Annotated[
        str | None, typer.Option(help="Any part of a party's name.", metavar="TEXT")
    ] = None,
    statuses: Annotated[list[str] | None, _several("status", "Such as planned.")] = None,
    sources: Annotated[
        list[str] | None, typer.Option("--source", help="May repeat.", metavar="TEXT")
    ] = None,
    since: periods.Since = None,
    until: periods.Until = None,
    novel: Annotated[bool, typer.Option("--novel", help="Only first reports.")] = False,
    min_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="Leave out less confident events.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(help="The events as they stood then.", metavar="TIME")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0, max=10**9, help=f"Only the latest N. A table has {_ON_A_SCREEN}.", metavar="N"
        ),
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Print each new revision as it is stored.")
    ] = False,
    after: Annotated[
        int | None,
        typer.Option(min=0, help="Every revision after this position.", metavar="POSITION"),
    ] = None,
    format: FormatOption = None,
    database_url: options.DatabaseUrl = None,
    timezone: options.Timezone = None,
) -> None:
    """Print the stored events, oldest first, or follow the feed."""
    settings = load_settings(database_url=database_url, timezone=timezone)
    if as_of and (follow or after is not None):
        raise SetupError("--as-of cannot go with --follow or --after")
    if follow and limit and after is not None:
        raise SetupError("--follow starts from --after or with the latest --limit, not both")
    start, end = periods.period(since, until, settings.zone)
    moment = periods.moment("--as-of", as_of, settings.zone)
    with closing(Database(settings.require_database_url())) as database:
        schema.check(database)
        where = Filter(
            types=_among("type", _split(types), views.types(database)),
            symbols=_split(symbols),
            party=party,
            statuses=_among("status", _split(statuses), get_args(Status)),
            sources=sources or (),
            since=start,
            until=end,
            novel=novel,
            min_confidence=min_confidence,
        )
        queries, printer = Queries(database), EventPrinter(format)
        if follow:
            if after is None:
                after = queries.head()
                latest = queries.scan(where, limit=limit or 0)
                printer.write(event for event in latest if (event.position or 0) <= after)
            _follow(queries, where, after, printer)
        elif after is not None:
            printer.write(islice(_revisions(queries, where, after), limit))
        else:
            _print_standing(queries, where, limit, moment, printer)


def _print_standing(
    queries: Queries,
    where: Filter,
    limit: int | None,
    as_of: datetime | None,
    printer: EventPrinter,
) -> None:
    for_a_screen = limit is None and printer.format is Format.table
    printer.write(queries.scan(where, limit=_ON_A_SCREEN if for_a_screen else limit, as_of=as_of))
    if for_a_screen and printer.count == _ON_A_SCREEN:
        warn(f"these are the latest {_ON_A_SCREEN}; --limit shows more")
    elif not printer.count and printer.format is Format.table:
        warn("no events match")


def _revisions(queries: Queries, where: Filter, after: int) -> Iterator[Event]:
    for _, page in queries.catch_up(where, after=after):
        yield from page


def _follow(queries: Queries, where: Filter, after: int, printer: EventPrinter) -> NoReturn:
    """Outlasts an outage, and goes on from the same position."""
    is_down = False
    while True:
        try:
            for position, page in queries.follow(where, after=after):
                if is_down:
                    warn("following again")
                printer.write(page)
                after, is_down = position, False
        except UnavailableError as error:
            if not is_down:
                warn(f"{error}; trying again")
            is_down = True
            time.sleep(_RETRY_SECONDS)


def _split(values: Iterable[str] | None) -> list[str]:
    return [part.strip() for value in values or () for part in value.split(",")]


def _among(flag: str, values: list[str], known: Sequence[str]) -> list[str]:
    """A misspelt value would otherwise look like a quiet market."""
    if unknown := [value for value in values if value not in known]:
        raise SetupError(f"--{flag}: {unknown[0]!r} is not one of {', '.join(known)}")
    return values
